"""The steps of the derivation loop."""

import time
from dataclasses import dataclass, replace
from functools import partial

from progsmith.jobs.derivation import record as derivation_log
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import Phase, State
from progsmith.store import views
from progsmith.tasks.session import Progress, Session
from progsmith.tasks.step import step

_STEPS_PER_TASK = 5


@dataclass(frozen=True)
class Context:
    """What stays the same in every round."""

    session: Session
    search: Search


@step
def restore(context: Context) -> tuple[State, int]:
    """Read the last commit, and count the rounds so far."""
    run, search = context.session.writer.run, context.search
    state = derivation_log.read_state(run, search.problem.grammar) or search.start()
    return state, views.round_totals(run)["rounds"]


@step
def unfold(context: Context, state: State) -> State:
    """Replace the stand-in networks with the next levels of rules."""
    return _advance(context, state)


@step
def train(context: Context, state: State) -> State:
    """Train the graph's parameters and edge weights until that stops paying."""
    return _advance(context, state)


@step
def prune(context: Context, state: State) -> State:
    """Keep the heaviest children of each rule."""
    return _advance(context, state)


@step
def select(context: Context, state: State) -> State:
    """Split the best graphs by A*, towards one program."""
    return _advance(context, state)


@step
def explore(context: Context, state: State) -> State:
    """Train the programs that a baseline strategy proposes."""
    return _advance(context, state)


@step
def refine(context: Context, state: State) -> State:
    """Score programs that are one change from the best."""
    return _advance(context, state)


@step
def simplify(context: Context, state: State) -> State:
    """Score ever cheaper versions of the best program."""
    return _advance(context, state)


@step
def fine_tune(context: Context, state: State) -> State:
    """Give each program in the table a last, longer training."""
    return _advance(context, state)


@step
def commit(
    context: Context, round: int, phase: Phase, before: State, after: State, started: float
) -> None:
    """Publish the round's edge weights and candidates, with the state that the next starts from."""
    summary = {
        "round": round,
        "phase": str(phase),
        "searched": after.fits - before.fits,
        "validation": after.chosen.score if after.chosen else None,
        "seconds": time.monotonic() - started,
    }
    tables = {**derivation_log.round_rows(round, before, after), "rounds": [summary]}
    context.session.writer.commit(tables, derivation_log.state_to_arrays(after))


def report(context: Context, round: int, state: State) -> None:
    session, score = context.session, state.chosen.score if state.chosen else None
    counts = {"candidates": len(state.candidates)}
    left = 0 if state.phase == Phase.DONE else session.budget.seconds_left()
    session.report(Progress(session.writer.run.name, round, counts, score, max(left, 0)))


def _advance(context: Context, state: State) -> State:
    """Take a few steps within one phase. A spent budget stops it between two batches."""
    phase, search, session = state.phase, context.search, context.session
    if session.workers.is_remote:
        spread = partial(session.workers.run_on, device=session.named_device)
        search = replace(search, spread=spread)
    for _ in range(_STEPS_PER_TASK):
        state = search.step(state, session.budget.check)
        if state.phase != phase:
            break
    return state
