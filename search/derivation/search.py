"""The search as a step function over plain state."""

from collections.abc import Callable
from dataclasses import dataclass, field

from progsmith.common.errors import InputError, require_known
from progsmith.common.seeds import stream
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.differentiable.problem import DerivationProblem
from progsmith.search.derivation import phases, refining
from progsmith.search.derivation.baselines import BASELINES
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.settings import SearchSettings
from progsmith.search.derivation.state import DerivationState, EncodedState, Phase
from progsmith.search.derivation.trainer import Spread, Trainer
from progsmith.search.derivation.workbench import Workbench

_PHASES: dict[Phase, Callable[[Workbench], None]] = {
    Phase.UNFOLD: phases.unfold,
    Phase.TRAIN: phases.train,
    Phase.PRUNE: phases.prune,
    Phase.SELECT: phases.select,
    Phase.REFINE: refining.refine,
    Phase.SIMPLIFY: phases.simplify,
    Phase.FINE_TUNE: phases.fine_tune,
}
STRATEGIES = ("derivation", *BASELINES)
_STEPS_PER_ROUND = 5
_CLOSING_SHARES = {Phase.SIMPLIFY: 0.8, Phase.REFINE: 0.85, Phase.FINE_TUNE: 0.95}


def check_search(grammar: DifferentiableGrammar, settings: SearchSettings, strategy: str) -> None:
    """Refuse a search that could not begin. This needs no data."""
    require_known("strategy", strategy, STRATEGIES)
    for part, depth in (("program", settings.program.depth), ("graph", settings.graph_depth)):
        if not grammar.options(grammar.start, depth):
            raise InputError(f"No program is as shallow as {part}.depth={depth}. Raise it.")
    if strategy.endswith("-near") and not grammar.stand_ins:
        raise InputError(f"Strategy '{strategy}' needs a grammar with stand-ins.")


@dataclass(frozen=True)
class Search:
    problem: DerivationProblem
    settings: SearchSettings
    strategy: str = "derivation"
    seed: int = 0
    schedule: Schedule = field(default_factory=Schedule)
    spread: Spread | None = None

    def __post_init__(self) -> None:
        check_search(self.problem.grammar, self.settings, self.strategy)

    def start(self) -> DerivationState:
        has_ready_made = self.problem.grammar.ready_made
        return DerivationState(Phase.SCREEN if has_ready_made else self._first_phase)

    @property
    def _first_phase(self) -> Phase:
        return Phase.EXPLORE if self.strategy in BASELINES else Phase.UNFOLD

    def step(
        self, state: DerivationState, before_batch: Callable[[], None] = lambda: None
    ) -> DerivationState:
        """Return the next state, which depends on this one and the seed alone.

        `before_batch` may raise to abandon the step. The given state is never changed.
        """
        following = state.copy()
        following.steps += 1
        following.weighed = []
        rng = stream(self.seed, "derivation", state.steps)
        trainer = Trainer(self.problem, self.schedule, before_batch, self.spread)
        bench = Workbench(trainer, self.settings, following, rng)
        if state.phase == Phase.SCREEN:
            phases.screen(bench, self._first_phase)
        elif state.phase != Phase.EXPLORE:
            _PHASES[state.phase](bench)
        elif state.fits < self.settings.baseline.programs:
            BASELINES[self.strategy](bench)
        else:
            bench.finish("tried as many programs as allowed")
        return following

    def advance(
        self, state: DerivationState, before_batch: Callable[[], None] = lambda: None
    ) -> DerivationState:
        """Take a few steps within one phase."""
        phase = state.phase
        for _ in range(_STEPS_PER_ROUND):
            state = self.step(state, before_batch)
            if state.phase != phase:
                break
        return state

    def share_done(self, state: DerivationState) -> float:
        """Estimate it from the attempts, splits and programs that the settings allow."""
        settings, counters = self.settings, state.counters
        if state.stop_reason or state.phase == Phase.DONE:
            return _CLOSING_SHARES.get(state.phase, 1.0)
        if self.strategy in BASELINES:
            share = state.fits / settings.baseline.programs
        else:
            splits = min(counters.get("splits", 0) / (settings.select.max_splits + 1), 1)
            within = 0.5 + splits / 2 if splits else 0.25
            share = (counters.get("attempts", 0) + within) / max(settings.graph.attempts, 1)
        return min(share, 1) * _CLOSING_SHARES[Phase.SIMPLIFY]

    def run(self) -> DerivationState:
        """Step to the end."""
        state = self.start()
        while state.phase != Phase.DONE:
            state = self.step(state)
        return state


def advance_encoded(state: EncodedState, search: Search) -> EncodedState:
    """For a worker, which must build the graphs again on its own copy of the grammar."""
    return search.advance(DerivationState.decode(search.problem.grammar, *state)).encode()
