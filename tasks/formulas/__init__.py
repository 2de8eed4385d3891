"""A differentiable language joined to the derivation search. Nothing here imports Prefect."""
