"""The steps of the circuit loop."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from progsmith.jobs.circuits import record as circuit_log
from progsmith.languages.circuits.problem import Source
from progsmith.search.circuits.solver import Solver, Try
from progsmith.search.circuits.state import State
from progsmith.tasks.session import Progress, Session
from progsmith.tasks.step import step

Tries = Mapping[Source, Try]


@dataclass(frozen=True)
class Context:
    """What stays the same in every round."""

    session: Session
    solver: Solver


@step
def restore(context: Context) -> tuple[list[Source], State]:
    """Read the problems, and what the committed rounds have found."""
    run = context.session.writer.run
    return circuit_log.read_sources(run), circuit_log.read_state(run)


def sample(context: Context, sources: list[Source], state: State) -> list[Source]:
    """Take the open problems that have had the fewest tries."""
    solver = context.solver
    most = solver.settings.tries if context.session.budget.is_open_ended else math.inf
    waiting = [
        source
        for source in sources
        if state.histories[source.name].tries < most
        and not (source.name in state.latest and solver.is_last(state.latest[source.name]))
    ]
    waiting.sort(key=lambda source: state.histories[source.name].tries)
    return waiting[: solver.settings.batch]


@step
def propose(context: Context, state: State, batch: list[Source]) -> Tries:
    """Search for a circuit, or for a proof that there is none."""
    jobs = [partial(context.solver.propose, s, state.histories[s.name]) for s in batch]
    return dict(zip(batch, context.session.workers.run(jobs), strict=True))


@step
def verify(context: Context, state: State, proposals: Tries) -> Tries:
    """Derive each circuit from its grammar, and ask Z3 for a counterexample."""
    jobs = [
        partial(context.solver.verify, source, state.histories[source.name], proposal)
        for source, proposal in proposals.items()
    ]
    return dict(zip(proposals, context.session.workers.run(jobs), strict=True))


@step
def commit(context: Context, before: State, tries: Tries, started: float) -> State:
    """Publish the round's tries, candidates and counterexamples."""
    after = before.after({source.name: result for source, result in tries.items()})
    summary = {
        "round": after.rounds,
        **after.pools,
        "searched": len(tries),
        "seconds": time.monotonic() - started,
    }
    context.session.writer.commit({**circuit_log.round_rows(before, tries), "rounds": [summary]})
    return after


def report(context: Context, state: State) -> None:
    session, pools = context.session, state.pools
    left = session.budget.seconds_left() if pools["unmet"] + pools["unsolved"] else 0
    session.report(Progress(session.writer.run.name, state.rounds, pools, None, max(left, 0)))
