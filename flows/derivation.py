"""The derivation loop: unfold, train and prune, and again; then select and fine-tune.

A run has one search for each of its targets. In a round, they all take their next phase.
"""

import math
from collections.abc import Mapping
from functools import partial

from progsmith.flows.run import run_flow
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import DerivationState, Phase, States
from progsmith.store.record import Record
from progsmith.tasks.derivation import PhaseRunner
from progsmith.tasks.rounds import commit, restore
from progsmith.tasks.session import Session

_Record = Record[States, Mapping[str, Phase]]


def learn_derivation(
    session: Session,
    searches: Mapping[str, Search],
    record: _Record,
    name: str,
    slow_fits: bool,
    device: str,
) -> str:
    """Run the loop as a Prefect flow of this name, and return why it stopped."""
    runner = PhaseRunner(session, searches, slow_fits, device)
    first = {target: search.start() for target, search in searches.items()}
    return run_flow(name, session, lambda: _loop(session, runner, record, first))


def _loop(session: Session, runner: PhaseRunner, record: _Record, first: States) -> str:
    committed = restore(record) or first
    while unfinished := _unfinished(committed):
        round = session.begin_round()
        done = runner.for_each(unfinished, partial(_next_phase, runner, committed))
        phases = {target: phase for target, (phase, _) in done.items()}
        states = {**committed, **{target: state for target, (_, state) in done.items()}}
        score = commit(session, round, record, committed, states, phases).summary["validation"]
        counts = {"candidates": sum(len(state.candidates) for state in states.values())}
        left = math.inf if _unfinished(states) else 0
        session.report(round.number, counts, score, left, share=runner.share_done(states))
        committed = states
    return "; ".join(dict.fromkeys(state.stop_reason or "done" for state in committed.values()))


def _next_phase(runner: PhaseRunner, states: States, target: str) -> tuple[Phase, DerivationState]:
    """Unfolding is too quick for a round of its own, so the phase after it joins it."""
    state = states[target]
    if state.phase == Phase.UNFOLD:
        state = runner.advance(target, state)
    return state.phase, runner.advance(target, state)


def _unfinished(states: States) -> list[str]:
    return [target for target, state in states.items() if state.phase != Phase.DONE]
