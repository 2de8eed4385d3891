"""The builder's try at one triplet: build, seed a graph, mutate, and weigh what fits."""

from collections.abc import Iterator, Sequence

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.seeds import stream
from progsmith.data.answers import SETS, items_of, normalise
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Attempt, Given, Trial, trust_in
from progsmith.search.questions.building.beam import build
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.building.contrast import chances, cut_out
from progsmith.search.questions.building.forest import Forest
from progsmith.search.questions.building.mutating import ForestGraph
from progsmith.search.questions.building.reading import reading_of
from progsmith.search.questions.building.voting import plainest_first, vote
from progsmith.search.questions.graph import Node
from progsmith.search.questions.settings import QuestionSettings

_SEEDS_BUILT = 3
_CHECKED_ON_ALL_EXAMPLES = 32
_LARGEST_CREDITED = 1000
_MOST_CREDIT = 0.99


def build_all(
    trials: Sequence[Trial], builder: Builder, settings: QuestionSettings, seed: int, round: int
) -> list[Attempt]:
    """Programs are built on one example of a triplet, a different one in each round."""
    examples = [trial.examples for trial in trials if trial.examples]
    turns = [round % len(own.items) for own in examples]
    asked = [
        (reading_of(t.question), e.items[at])
        for t, e, at in zip(trials, examples, turns, strict=True)
    ]
    attempts = []
    for trial, forest, turn in zip(trials, builder.forests(asked), turns, strict=True):
        rng = stream(seed, "search", round, trial.question_id)
        one = BuildingTry(trial, forest, turn, builder, settings)
        one.search(rng)
        attempts.append(one.conclude(rng))
    return attempts


class BuildingTry:
    def __init__(
        self, trial: Trial, forest: Forest, turn: int, builder: Builder, settings: QuestionSettings
    ) -> None:
        assert trial.examples
        self._trial, self._examples = trial, trial.examples
        self._answer = trial.examples.answers[turn]
        self._forest, self._builder, self._settings = forest, builder, settings
        self._pin = builder.advice.pinned(trial.question)
        self._is_right: dict[int, bool] = {}
        beam = build(forest, builder.settings, is_try=True)
        self._built = builder.allowed(forest, beam.roots)
        self._graph = ForestGraph(forest, beam, self._credit, settings.graph.max_size)
        self._steps, self._stop_reason = 0, "pinned" if self._pin else "perfect"

    def search(self, rng: np.random.Generator) -> None:
        graph = self._graph
        if self._pin:
            graph.add(self._forest.planted(self._pin), 1, "pinned")
            return
        for origin, roots in self._seeds():
            graph.add(self._builder.allowed(self._forest, roots), _SEEDS_BUILT, origin)
        while not graph.has_fit:
            if self._steps >= self._trial.steps or not graph.step(rng):
                self._stop_reason = "budget" if self._steps >= self._trial.steps else "exhausted"
                return
            self._steps += 1

    def conclude(self, rng: np.random.Generator) -> Attempt:
        forest, graph = self._forest, self._graph
        roots = self._builder.allowed(forest, np.union1d(self._built, graph.roots).astype(np.int64))
        scores = forest.program_scores(roots)
        accuracies = self._accuracies(roots, scores)
        if self._pin:
            is_fit, fits = np.isin(roots, graph.roots), [(self._pin, 1.0)]
        else:
            is_fit = accuracies >= self._settings.pools.boundary
            fits = self._weigh(roots, scores, is_fit)
        accuracy_of = dict(zip(roots.tolist(), accuracies.tolist(), strict=True))
        for node, root in zip(graph.graph.nodes, graph.roots, strict=True):
            node.accuracy, node.visits = accuracy_of.get(root, 0.0), max(node.visits, 1)
        best = self._node_of(fits[0][0]) if fits else graph.most_accurate()
        contrast = cut_out(forest, roots, scores, is_fit, rng) if is_fit.any() else None
        ending = self._steps, self._stop_reason, best, fits, forest.evaluations
        return Attempt(self._trial.question_id, graph.graph, *ending, contrast, self._guess())

    def _node_of(self, program: Program) -> Node:
        """A fit joins the graph if it was not among its seeds."""
        nodes = self._graph.graph.nodes
        if all(node.program != program for node in nodes):
            accuracy = float(np.nan_to_num(self._examples.accuracy(program)))
            nodes.append(
                Node(program, 0, "pinned" if self._pin else "predictor", None, accuracy, 1)
            )
        return next(node for node in nodes if node.program == program)

    def _seeds(self) -> Iterator[tuple[str, Integers]]:
        """Other questions' programs are tried only if this one's own do not fit."""
        forest = self._forest
        yield "predictor", self._built
        for origin, program in self._trial.earlier:
            yield origin, forest.planted(program)
        if self._graph.has_fit and not self._settings.neighbour.always:
            return
        for origin, seeds in self._trial.seeds:
            for program in seeds.programs if isinstance(seeds, Given) else ():
                yield origin, forest.planted(program, rebind=True)

    def _guess(self) -> float | None:
        """Return whether the answer would have been right, had it not been known."""
        if self._pin:
            return None
        return float(len(self._built) and self._answers(vote(self._forest, self._built)[0]))

    def _answers(self, root: int) -> bool:
        forest = self._forest
        if (found := self._is_right.get(at := forest.value_id(root))) is None:
            found = forest.library.same_answer(forest.value(root), self._answer)
            self._is_right[at] = found
        return found

    def _credit(self, roots: Integers) -> Floats:
        """Where none has the answer, a set earns the share of its items that the answer has too."""
        credits = np.array([*map(self._answers, roots.tolist())], float)
        if credits.any() or not self._trial.steps:
            return credits
        wanted = frozenset(items_of(self._answer))
        for at, root in enumerate(roots.tolist()):
            value = self._forest.value(root)
            if isinstance(value, SETS) and 0 < len(value) <= _LARGEST_CREDITED:
                given = frozenset(items_of(normalise(value)))
                credits[at] = _MOST_CREDIT * (len(given & wanted) / len(given | wanted)) ** 0.5
        return credits

    def _accuracies(self, roots: Integers, scores: Floats) -> Floats:
        """The likeliest programs that have this example's answer are run on the others."""
        accuracies = np.array([*map(self._answers, roots.tolist())], float)
        if len(self._examples.items) > 1:
            right = [at for at in np.argsort(-scores, kind="stable").tolist() if accuracies[at]]
            accuracies[:] = 0
            for at in right[:_CHECKED_ON_ALL_EXAMPLES]:
                accuracies[at] = self._examples.accuracy(self._forest.program(roots[at]))
        return accuracies

    def _weigh(self, roots: Integers, scores: Floats, is_fit: Flags) -> list[tuple[Program, float]]:
        """Share the trust among the likeliest fits."""
        if not is_fit.any():
            return []
        trust = trust_in(float(chances(scores) @ is_fit), self._settings)
        roots, scores = roots[is_fit], scores[is_fit]
        kept = plainest_first(self._forest, roots, scores)[: self._settings.fits.keep]
        weights: dict[Program, float] = {}
        for root, chance in zip(roots[kept].tolist(), chances(scores[kept]).tolist(), strict=True):
            program = self._forest.program(root)
            weights[program] = weights.get(program, 0.0) + trust * chance
        return [*weights.items()]
