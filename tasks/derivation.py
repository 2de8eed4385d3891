"""The tasks of the derivation loop: one for each phase."""

from dataclasses import replace
from functools import partial

from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import DerivationState, Phase
from progsmith.tasks.session import Session
from progsmith.tasks.step import step

_STEPS_PER_TASK = 5
_DESCRIPTIONS = {
    Phase.UNFOLD: "Replace the stand-in networks with the next levels of rules.",
    Phase.TRAIN: "Train the graph's parameters and edge weights until that stops paying.",
    Phase.PRUNE: "Keep the heaviest children of each rule.",
    Phase.SELECT: "Split the best graphs by A*, towards one program.",
    Phase.EXPLORE: "Train the programs that a baseline strategy proposes.",
    Phase.REFINE: "Score programs that are one change from the best.",
    Phase.SIMPLIFY: "Score ever cheaper versions of the best program.",
    Phase.FINE_TUNE: "Give each program in the table a last, longer training.",
}


def _advance(session: Session, search: Search, state: DerivationState) -> DerivationState:
    """Take a few steps within one phase. A spent budget stops it between two batches."""
    phase = state.phase
    if session.workers.is_remote:
        spread = partial(session.workers.run_on, device=session.named_device)
        search = replace(search, spread=spread)
    for _ in range(_STEPS_PER_TASK):
        state = search.step(state, session.budget.check)
        if state.phase != phase:
            break
    return state


PHASE_TASKS = {
    phase: step(_advance, phase.replace("-", " "), text) for phase, text in _DESCRIPTIONS.items()
}
