"""The builder's try at one triplet: build, seed a graph, mutate, and weigh what fits."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.answers import closeness, has_shape
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.program import Program
from progsmith.models.layers import softmax
from progsmith.search.questions.engines.builder.answering import (
    bound_in,
    likeliest_answers,
    plainest_first,
)
from progsmith.search.questions.engines.builder.beam import build
from progsmith.search.questions.engines.builder.bound_question import BoundQuestion
from progsmith.search.questions.engines.builder.contrast import cut_out
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.engines.builder.mutating import ForestGraph
from progsmith.search.questions.engines.engine import Engine
from progsmith.search.questions.graph.graph import Node, mutate_until_fit
from progsmith.search.questions.loop.progress import Attempt

_SEEDS_BUILT = 3
_RIVALS, _ANSWERS_DRAWN_FROM = 3, 7
_CHECKED_ON_ALL_EXAMPLES = 32
_RUN_ON_A_LARGE_INPUT = 32
_MOST_CREDIT = 0.99
_UNABLE = 6.0  # In nats. Such a column may still be needed, to sort by.


class Trial(NamedTuple):
    question_id: int
    question: BoundQuestion
    examples: Interpreter
    turn: int
    """The example that programs are built on, a different one in each round."""
    steps: int
    earlier: Sequence[Program] = ()
    """What fitted in the last try."""
    neighbour: Program | None = None
    excerpt: Any = None
    """What stands for that example's input, if it is too large to build on."""
    teaches_reranker: bool = False

    @property
    def item(self) -> Any:
        return self.examples.items[self.turn] if self.excerpt is None else self.excerpt


class Try:
    def __init__(self, trial: Trial, forest: Forest, engine: Engine) -> None:
        self._trial, self._forest, self._engine = trial, forest, engine
        self._examples, self._answer = trial.examples, trial.examples.answers[trial.turn]
        self._pin = engine.advice.pinned(trial.question.text)
        self._is_right: dict[int, bool] = {}
        self._runs_left = _RUN_ON_A_LARGE_INPUT
        beam = build(forest, engine.settings.builder, is_try=True)
        self._built, self._leaves = forest.allowed(beam.roots), beam.levels[0]
        self._graph = ForestGraph(forest, beam, self._credit, engine.settings.graph.max_size)

    def run(self, rng: np.random.Generator) -> Attempt:
        forest, graph, settings = self._forest, self._graph, self._engine.settings
        steps, stop_reason = self._search(rng)
        roots = forest.allowed(np.union1d(self._built, graph.roots).astype(np.int64))
        near = self._near_misses() if self._pin and graph.roots else roots[:0]
        roots = self._without_twins(np.union1d(roots, near)) if len(near) else roots
        scores = forest.program_scores(roots)
        accuracies = self._accuracies(roots, scores)
        if self._pin:
            is_fit, fits = np.isin(roots, graph.roots), [(self._pin, 1.0)]
        else:
            is_fit = accuracies >= settings.pools.boundary
            kept = plainest_first(forest, roots[is_fit], scores[is_fit])[: settings.fits.keep]
            programs, chance = map(forest.program, roots[is_fit][kept]), softmax(scores) @ is_fit
            fits = self._engine.weigh(programs, scores[is_fit][kept], float(chance))
        accuracy_of = dict(zip(roots.tolist(), accuracies.tolist(), strict=True))
        for node, root in zip(graph.graph.nodes, graph.roots, strict=True):
            node.accuracy, node.visits = accuracy_of.get(root, 0.0), max(node.visits, 1)
        best = self._node_of(fits[0][0]) if fits else graph.most_accurate()
        brevity = settings.builder.brevity
        sides = is_fit, np.isin(roots, near)
        contrast = cut_out(forest, roots, scores, *sides, brevity, rng) if is_fit.any() else None
        if contrast and self._trial.teaches_reranker:
            contrast = contrast._replace(readings=self._readings(fits[0][0], rng))
        ending = steps, stop_reason, best, fits, forest.evaluations
        del self._graph  # It refers back to this, so every value would wait for the collector.
        return Attempt(self._trial.question_id, graph.graph, *ending, self._guess(), contrast)

    def _search(self, rng: np.random.Generator) -> tuple[int, str]:
        if self._pin:
            self._graph.add(self._forest.planted(self._pin), 1, "pinned")
            return 0, "pinned"
        for origin, roots in self._seeds():
            self._graph.add(self._forest.allowed(roots), _SEEDS_BUILT, origin)
        return mutate_until_fit(self._graph, self._trial.steps, rng)

    def _near_misses(self) -> Integers:
        """With only the beam's short rivals, a long pin would teach that longer is better."""
        return np.concatenate([*self._graph.neighbours(self._graph.roots[0])])

    def _without_twins(self, roots: Integers) -> Integers:
        """A program that says what the pin does, in another way and as briefly, is no rival."""
        pin = self._pin or ()

        def is_twin(root: int) -> bool:
            program = self._forest.program(root)
            return (
                len(program) <= len(pin)
                and bound_in(program) == bound_in(pin)
                and self._answers(root)
            )

        return roots.compress([r in self._graph.roots or not is_twin(r) for r in roots.tolist()])

    def _readings(self, right: Program, rng: np.random.Generator) -> list[str]:
        """Return that of the right program, and those of a few likely wrong answers."""
        forest, item = self._forest, self._trial.item
        answers = likeliest_answers(forest, self._built, _ANSWERS_DRAWN_FROM)
        wrong = [(root, weight) for root, weight in answers if weight and not self._answers(root)]
        wrong.sort(key=lambda pair: -np.log(pair[1]) / 2 - rng.gumbel())
        programs = [right, *(forest.program(root) for root, _ in wrong[:_RIVALS])]
        return [*dict.fromkeys(forest.library.reading(program, item) for program in programs)]

    def _node_of(self, program: Program) -> Node:
        """A fit joins the graph if it was not among its seeds."""
        nodes = self._graph.graph.nodes
        if all(node.program != program for node in nodes):
            accuracy = float(np.nan_to_num(self._examples.accuracy(program)))
            origin = "pinned" if self._pin else "predictor"
            nodes.append(Node(program, 0, origin, accuracy=accuracy, visits=1))
        return next(node for node in nodes if node.program == program)

    def _seeds(self) -> Iterator[tuple[str, Integers]]:
        """Other questions' programs are tried only if this one's own do not fit."""
        forest = self._forest
        yield "predictor", self._built
        for program in self._trial.earlier:
            yield "earlier", forest.planted(program)
        if self._graph.has_fit and self._engine.settings.additions:
            return
        yield "answer", self._guided()
        if self._trial.neighbour:
            yield "neighbour", forest.planted(self._trial.neighbour, rebind=True)
        yield "shortest", forest.planted(forest.library.shortest, rebind=True)

    def _guided(self) -> Integers:
        """Build again, holding back the leaves that could not supply the answer's cells."""
        forest, supplies = self._forest, self._forest.library.supplies
        if supplies is None or self._trial.excerpt is not None:
            return self._built[:0]
        verdicts = {at: supplies(forest.value(at), self._answer) for at in self._leaves.tolist()}
        unable = [forest.nodes.heads[at] for at in verdicts if verdicts[at] is False]
        if not unable or not any(verdicts.values()):
            return self._built[:0]
        other = forest.without(unable, _UNABLE)
        roots = build(other, self._engine.settings.builder, is_try=True).roots
        values = [*map(other.value, roots.tolist())]
        worth = [
            forest.library.same_answer(v, self._answer) + closeness(v, self._answer) for v in values
        ]
        best = roots[np.lexsort((-other.program_scores(roots), -np.array(worth)))[:_SEEDS_BUILT]]
        return np.concatenate([roots[:0], *(forest.planted(other.program(at))[:1] for at in best)])

    def _guess(self) -> float | None:
        """Return whether the answer would have been right, had it not been known."""
        if self._pin:
            return None
        built = self._built
        return float(len(built) and self._answers(likeliest_answers(self._forest, built, 1)[0][0]))

    def _answers(self, root: int) -> bool:
        """An excerpt's values are not the answer, so some programs are run on the whole input."""
        forest = self._forest
        if (found := self._is_right.get(at := forest.value_id(root))) is None:
            if self._trial.excerpt is None:
                found = forest.library.same_answer(forest.value(root), self._answer)
            elif found := self._runs_left > 0 and has_shape(forest.value(root), self._answer):
                self._runs_left -= 1
                found = self._examples.accuracy(forest.program(root)) > 0
            self._is_right[at] = found
        return found

    def _sorts_in_vain(self, root: int) -> bool:
        """It would fit any list, so it would learn to sort them all."""
        forest = self._forest
        if not getattr(forest.value(root), "is_ordered", False):
            return False
        below = forest.answering(np.array(forest.arguments(root), np.int64))
        return any(map(self._answers, below.tolist()))

    def _credit(self, roots: Integers) -> Floats:
        """Where none has the answer, a set earns the share of its items that the answer has too."""
        credits = np.zeros(len(roots))
        for at in np.argsort(-self._forest.program_scores(roots), kind="stable").tolist():
            credits[at] = self._answers(int(roots[at]))
        if credits.any() or not self._trial.steps:
            return credits
        values = map(self._forest.value, roots.tolist())
        return _MOST_CREDIT * np.sqrt([closeness(value, self._answer) for value in values])

    def _accuracies(self, roots: Integers, scores: Floats) -> Floats:
        """The likeliest programs that have this example's answer are run on the others."""
        found = [self._answers(root) and not self._sorts_in_vain(root) for root in roots.tolist()]
        accuracies = np.array(found, float)
        if len(self._examples.items) > 1:
            right = [at for at in np.argsort(-scores, kind="stable").tolist() if accuracies[at]]
            accuracies[:] = 0
            for at in right[:_CHECKED_ON_ALL_EXAMPLES]:
                accuracies[at] = self._examples.accuracy(self._forest.program(roots[at]))
        return accuracies
