"""What every strategy does within a step: fit a graph, rank it, and record whole programs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Term
from progsmith.languages.differentiable.graph import Edge, Graph
from progsmith.languages.differentiable.problem import Confusable, Refitted
from progsmith.search.derivation.divergence import cut_diverging
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.settings import SearchSettings
from progsmith.search.derivation.state import Candidate, DerivationState, EdgeWeight, Phase
from progsmith.search.derivation.trainer import Trainer

_OVERSIZE = 1000.0
"""Added to the penalty for each rule too many, so that any program that fits comes first."""


@dataclass(frozen=True)
class Workbench:
    """One step's own copy of the state, and its own random stream."""

    trainer: Trainer
    settings: SearchSettings
    state: DerivationState
    rng: np.random.Generator

    @property
    def grammar(self) -> DifferentiableGrammar:
        return self.trainer.problem.grammar

    @property
    def schedule(self) -> Schedule:
        return self.trainer.schedule

    @property
    def depth(self) -> int:
        return self.settings.program.depth

    def fit(self, network: Network, epochs: int, rate: float) -> Network:
        return self.fit_all([(network, epochs)], rate)[0]

    def fit_all(self, wanted: Iterable[tuple[Network, int]], rate: float) -> list[Network]:
        """Train each network for its epochs. These fits can run side by side."""
        fits = [self.trainer.plan(network, epochs, rate, self.rng) for network, epochs in wanted]
        done = zip(fits, self.trainer.run_all(fits), strict=True)
        return [self._recover_and_record(network, len(fit.epochs), rate) for fit, network in done]

    def fit_program(self, program: Term) -> Network:
        return self.fit_programs([program])[0]

    def fit_programs(self, programs: Iterable[Term], epochs: int | None = None) -> list[Network]:
        settings = self.settings.program
        networks = (Network.of_term(self.grammar, program, self.rng) for program in programs)
        return self.fit_all(((each, epochs or settings.epochs) for each in networks), settings.rate)

    def split(self, network: Network, edge: Edge, names: Iterable[str]) -> list[Network]:
        """Fit one graph for each of these rules on an edge. Return them best first."""
        program, split_epochs = self.settings.program, self.schedule.split_epochs
        graphs = (network.graph.keeping({edge: [name]}) for name in names)
        wanted = (
            (network.moved_to(graph, self.rng), program.epochs if graph.whole else split_epochs)
            for graph in graphs
        )
        return self.ranked(self.fit_all(wanted, program.rate))

    def loss(self, network: Network) -> float:
        """Return s = g + h: the weighted cost of the rules decided so far, plus 1 - quality."""
        return self.settings.program.cost_weight * network.graph.decided_cost + 1 - network.quality

    def penalty(self, network: Network) -> float:
        excess = max(network.graph.fewest_rules - self.settings.program.max_rules, 0)
        return self.loss(network) + _OVERSIZE * excess

    def ranked(self, networks: Iterable[Network]) -> list[Network]:
        """Return those that have not diverged, best first."""
        return sorted((network for network in networks if not network.diverged), key=self.penalty)

    def chosen_program(self) -> Term | None:
        chosen = self.state.chosen
        return self.state.best[chosen.rules][1].strongest(self.depth) if chosen else None

    def report_weights(self, network: Network, kept: Graph) -> None:
        self.state.weighed = [
            EdgeWeight(edge.node, edge.parent_rule, name, weight, name in kept.kept.get(edge, ()))
            for edge in network.graph.kept
            for name, weight in network.weights(edge).items()
        ]

    def finish(self, reason: str) -> None:
        """End the strategy's own part. The phases that follow are the same for all."""
        self.state.queue = []
        self.state.stop_reason = reason
        self.state.phase = Phase.SIMPLIFY if self.schedule.simplify else self.after_simplify

    @property
    def after_simplify(self) -> Phase:
        return Phase.REFINE if self.settings.program.refinements else Phase.FINE_TUNE

    def _recover_and_record(self, network: Network, epochs: int, rate: float) -> Network:
        """Cut whichever branches diverged, and train again. The result has diverged if all do."""
        self.state.fits += 1
        self.state.largest = max(self.state.largest, network.graph.size, key=lambda s: s.rules)
        while network.diverged:
            self.state.cuts += 1
            rest = cut_diverging(self.trainer, network, self.rng)
            if rest is None:
                return network
            network = self.trainer.fit(rest, epochs, rate, self.rng)
        if network.graph.whole:
            self._record(network)
        return network

    def _record(self, network: Network) -> None:
        state, problem, program = self.state, self.trainer.problem, network.strongest(self.depth)
        text, score = problem.spell(program)
        candidate = Candidate(text, program.derivation, score, self.penalty(network), program.rules)
        holder = state.best.get(candidate.rules)
        if holder is None or candidate.penalty < state.candidates[holder[0]].penalty:
            state.best[candidate.rules] = len(state.candidates), network
            if isinstance(problem, Confusable):
                state.confusions[str(candidate.rules)] = problem.confusion(program)
            if isinstance(problem, Refitted):
                state.fold_programs[str(candidate.rules)] = problem.fold_programs(program)
        state.candidates.append(candidate)
