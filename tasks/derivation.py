"""The tasks of the derivation loop, one for each phase, and where their work is done."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import TypeVar

from progsmith.search.derivation.search import Search, advance_encoded
from progsmith.search.derivation.state import DerivationState, Phase, States
from progsmith.tasks.session import Session
from progsmith.tasks.step import step

_R = TypeVar("_R")

_DESCRIPTIONS = {
    Phase.SCREEN: "Score the sums of the terms that screening chose.",
    Phase.UNFOLD: "Replace the stand-in networks with the next levels of rules.",
    Phase.TRAIN: "Train the graph's parameters and edge weights until that stops paying.",
    Phase.PRUNE: "Keep the heaviest children of each rule.",
    Phase.SELECT: "Split the best graphs by A*, towards one program.",
    Phase.EXPLORE: "Train the programs that a baseline strategy proposes.",
    Phase.REFINE: "Score programs that are one change from the best.",
    Phase.SIMPLIFY: "Score ever cheaper versions of the best program.",
    Phase.FINE_TUNE: "Give each program in the table a last, longer training.",
}


def _call(work: Callable[[], DerivationState]) -> DerivationState:
    return work()


_TASKS = {
    phase: step(_call, phase.replace("-", " "), text) for phase, text in _DESCRIPTIONS.items()
}


class PhaseRunner:
    """Runs the targets' searches wherever that is quickest. The place changes no result.

    On a cluster or a GPU, or where fits are slow, each step's fits go to the workers. Other fits
    are quicker than a message. Then each of several targets has its whole phases run by one
    worker, and a single target needs none.
    """

    def __init__(
        self, session: Session, searches: Mapping[str, Search], slow_fits: bool, device: str
    ) -> None:
        workers = session.workers
        self._session, self._searches = session, dict(searches)
        self._side_by_side = len(searches) > 1 and (workers.is_remote or workers.count > 1)
        self._spreads_fits = workers.is_remote or slow_fits or device != "cpu"
        for target, search in searches.items():
            if self._spreads_fits:
                self._searches[target] = replace(
                    search, spread=partial(workers.run_on, device=device)
                )
                workers.send_ahead(search.problem, workers.count if device == "cpu" else 0)
            elif self._side_by_side:
                workers.send_ahead(search, 1)

    def advance(self, target: str, state: DerivationState) -> DerivationState:
        """Take a few steps of a target's phase, as a task with the phase's name."""
        return _TASKS[state.phase](partial(self._advance, self._searches[target], state))

    def share_done(self, states: States) -> float:
        return fmean(self._searches[target].share_done(state) for target, state in states.items())

    def for_each(self, targets: Sequence[str], work: Callable[[str], _R]) -> dict[str, _R]:
        """Side by side, each target has a thread that waits for its workers."""
        if not self._side_by_side:
            return {target: work(target) for target in targets}
        with ThreadPoolExecutor(len(targets)) as threads:
            # Prefect finds the flow run in the context.
            futures = {name: threads.submit(copy_context().run, work, name) for name in targets}
            try:
                while wait(futures.values(), timeout=0.1).not_done:
                    pass  # A wait with no end would hold back Ctrl-C on Windows.
            except BaseException:  # Only this thread hears that the flow is cancelled.
                self._session.budget.interrupted = True
                raise
        return {target: future.result() for target, future in futures.items()}

    def _advance(self, search: Search, state: DerivationState) -> DerivationState:
        if self._spreads_fits or not self._side_by_side:
            return search.advance(state, self._session.budget.check)
        [result] = self._session.workers.run_on(search, [partial(advance_encoded, state.encode())])
        return DerivationState.decode(search.problem.grammar, *result)
