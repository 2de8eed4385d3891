"""The builder's try at one triplet: build, seed a graph, mutate, and weigh the programs that fit."""

from collections.abc import Iterator, Sequence

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.seeds import stream
from progsmith.data.answers import SETS, items_of, normalise
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Attempt, Given, Trial, trust_in
from progsmith.search.questions.building.beam import build
from progsmith.search.questions.building.builder import Builder, vote
from progsmith.search.questions.building.contrast import chances, cut_out
from progsmith.search.questions.building.forest import Forest
from progsmith.search.questions.building.mutating import ForestGraph
from progsmith.search.questions.building.reading import reading_of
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
        one = BuildingTry(trial, forest, turn, builder, settings)
        one.search(stream(seed, "search", round, trial.question_id))
        attempts.append(one.conclude())
    return attempts


class BuildingTry:
    def __init__(
        self, trial: Trial, forest: Forest, turn: int, builder: Builder, settings: QuestionSettings
    ) -> None:
        assert trial.examples
        self._trial, self._examples, self._answer = (
            trial,
            trial.examples,
            trial.examples.answers[turn],
        )
        self._forest, self._builder, self._settings = forest, builder, settings
        self._pin = builder.advice.pinned(trial.question)
        self._is_right: dict[int, bool] = {}
        self._accuracies: dict[int, float] = {}
        beam = build(forest, builder.settings)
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

    def conclude(self) -> Attempt:
        forest, settings, graph = self._forest, self._settings, self._graph
        roots = self._builder.allowed(forest, np.union1d(self._built, graph.roots).astype(np.int64))
        scores = forest.program_scores(roots)
        accuracies = self._accuracy(roots, scores)
        fit = accuracies >= settings.pools.boundary
        if self._pin:
            fit = np.isin(roots, forest.planted(self._pin))
        fits = [(self._pin, 1.0)] if self._pin else self._weigh(roots[fit], chances(scores)[fit])
        nodes = graph.graph.nodes
        for node, root in zip(nodes, graph.roots, strict=True):
            node.accuracy, node.visits = self._accuracies.get(root, 0.0), max(node.visits, 1)
        best = max(nodes, key=lambda node: node.accuracy or 0, default=Node((), 0, "predictor"))
        if fits and not (best := next((n for n in nodes if n.program == fits[0][0]), None)):
            accuracy = np.nan_to_num(self._examples.accuracy(fits[0][0]))
            nodes.append(
                best := Node(
                    fits[0][0], 0, "pinned" if self._pin else "predictor", None, float(accuracy), 1
                )
            )
        contrast = (
            cut_out(forest.nodes, roots, scores, fit * 1.0, forest.new_traits)
            if fit.any()
            else None
        )
        ending = self._steps, self._stop_reason, best, fits, forest.evaluations
        return Attempt(self._trial.question_id, graph.graph, *ending, contrast, self._guess())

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
        if not len(self._built):
            return 0.0
        root, _ = vote(self._forest, self._built, chances(self._forest.program_scores(self._built)))
        return float(self._answers(root))

    def _answers(self, root: int) -> bool:
        forest = self._forest
        if (found := self._is_right.get(at := forest.value_id(root))) is None:
            found = forest.library.same_answer(unwrapped(forest.value(root)), self._answer)
            self._is_right[at] = found
        return found

    def _credit(self, roots: Integers) -> Floats:
        """Where none has the answer, a set earns the share of its items that the answer has too."""
        credits = np.array([*map(self._answers, roots.tolist())], float)
        if credits.any() or not self._trial.steps:
            return credits
        wanted = frozenset(items_of(self._answer))
        for at, root in enumerate(roots.tolist()):
            value = unwrapped(self._forest.value(root))
            if isinstance(value, SETS) and 0 < len(value) <= _LARGEST_CREDITED:
                given = frozenset(items_of(normalise(value)))
                credits[at] = _MOST_CREDIT * (len(given & wanted) / len(given | wanted)) ** 0.5
        return credits

    def _accuracy(self, roots: Integers, scores: Floats) -> Floats:
        """The likeliest programs that have this example's answer are run on the others."""
        accuracies = np.array([*map(self._answers, roots.tolist())], float)
        if len(self._examples.items) > 1:
            right = [at for at in np.argsort(-scores, kind="stable").tolist() if accuracies[at]]
            accuracies[:] = 0
            for at in right[:_CHECKED_ON_ALL_EXAMPLES]:
                accuracies[at] = self._examples.accuracy(self._forest.program(roots[at]))
        self._accuracies = dict(zip(roots.tolist(), accuracies.tolist(), strict=True))
        return accuracies

    def _weigh(self, fitting: Integers, chances: Floats) -> list[tuple[Program, float]]:
        """Share the trust among the likeliest fits."""
        weights: dict[Program, float] = {}
        for at in np.argsort(-chances, kind="stable")[: self._settings.fits.keep].tolist():
            program = self._forest.program(fitting[at])
            weights[program] = weights.get(program, 0.0) + float(chances[at]) + 1e-300
        scale = trust_in(float(chances.sum()), self._settings) / (sum(weights.values()) or 1)
        return [(program, scale * weight) for program, weight in weights.items()]
