"""The steps that a run of several behaviours adds to the derivation loop."""

import time
from collections.abc import Mapping

from progsmith.jobs.series import behaviour_log
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import Phase, State
from progsmith.store import views
from progsmith.tasks.session import Progress, Session
from progsmith.tasks.step import step

States = Mapping[str, State]


@step
def restore(session: Session, searches: Mapping[str, Search]) -> tuple[States, int]:
    """Read each behaviour's state from the last commit, and count the rounds so far."""
    run = session.writer.run
    grammars = {name: search.problem.grammar for name, search in searches.items()}
    states = behaviour_log.read_states(run, grammars)
    fresh = {name: search.start() for name, search in searches.items()}
    return states or fresh, views.round_totals(run)["rounds"]


@step
def commit(
    session: Session,
    round: int,
    phases: Mapping[str, Phase],
    before: States,
    after: States,
    started: float,
) -> None:
    """Publish the round's rows for every behaviour that took part, with all their states."""
    summary = {
        "round": round,
        "phase": ", ".join(dict.fromkeys(phases.values())),
        "searched": sum(after[name].fits - before[name].fits for name in phases),
        "validation": behaviour_log.mean_score(session.writer.run, after),
        "seconds": time.monotonic() - started,
    }
    rows = behaviour_log.round_rows(round, {name: (before[name], after[name]) for name in phases})
    session.writer.commit({**rows, "rounds": [summary]}, behaviour_log.states_to_arrays(after))


def report(session: Session, round: int, states: States) -> None:
    run = session.writer.run
    counts = {"candidates": sum(len(state.candidates) for state in states.values())}
    done = all(state.phase == Phase.DONE for state in states.values())
    left = 0 if done else max(session.budget.seconds_left(), 0)
    session.report(Progress(run.name, round, counts, behaviour_log.mean_score(run, states), left))
