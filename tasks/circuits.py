"""The tasks of the circuit loop."""

from functools import partial

from progsmith.languages.circuits.problem import Source
from progsmith.search.circuits.solver import Solver
from progsmith.search.circuits.state import CircuitState, Tries
from progsmith.tasks.step import step
from progsmith.tasks.workers import Workers


@step
def propose(workers: Workers, solver: Solver, state: CircuitState, batch: list[Source]) -> Tries:
    """Search for a circuit, or for a proof that there is none."""
    jobs = [partial(solver.propose, source, state.histories[source.name]) for source in batch]
    return dict(zip(batch, workers.run(jobs), strict=True))


@step
def verify(workers: Workers, solver: Solver, state: CircuitState, proposals: Tries) -> Tries:
    """Derive each circuit from its grammar, and ask Z3 for a counterexample."""
    jobs = [
        partial(solver.verify, source, state.histories[source.name], proposal)
        for source, proposal in proposals.items()
    ]
    return dict(zip(proposals, workers.run(jobs), strict=True))
