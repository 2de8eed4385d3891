"""The programs that have been built for one question, with the value of each on one input."""

import copy
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import ROOT, Library
from progsmith.languages.program import Program
from progsmith.models.scores import Scores
from progsmith.search.questions.engines.builder import scoring
from progsmith.search.questions.engines.builder.bound_question import BoundQuestion
from progsmith.search.questions.engines.builder.candidates import Grammar, best_steps
from progsmith.search.questions.engines.builder.scoring import NONE, Heads, Nodes
from progsmith.search.questions.engines.builder.values import IDLE, UNDEFINED, Values

_BINDINGS_KEPT = 8


class Forest:
    """Each step is scored before it is run, so that only the likely ones are."""

    def __init__(
        self,
        question: BoundQuestion,
        scores: Scores,
        values: Values,
        rejected: Sequence[Program] = (),
    ) -> None:
        self.library = library = values.library
        self.question, self.values, self._rejected = question, values, rejected
        self.heads = question.heads(library)
        self.symbols: list[int] = [*range(len(library)), *question.bound]
        """What each head is in a program."""
        self.arity = np.array(library.arity, np.int64)
        self.scores = _looking_ahead(scores, self.heads, library)
        best_ties = _best_ties(self.scores, self.heads)
        self._grammar = Grammar(self.heads.modules, best_ties, self.arity, library.accepts)
        self._functions = [*map(values.function_id, self.symbols)]
        self._empty()

    def _empty(self) -> None:
        self.nodes = scoring.empty_nodes(4096, self.library.slots, len(self.question.words))
        self.count = 0
        self._value_at: dict[int, int] = {NONE: NONE}
        """For each node that has run, its value's id."""
        self._makeups: dict[int, int] = {NONE: 0}
        """For each node that has run, a hash of its heads that ignores their arrangement."""
        self._by_step: dict[tuple[int, ...], int] = {}

    def without(self, heads: Sequence[int], penalty: float) -> "Forest":
        """Return an empty forest in which these heads score less. It has run what this one has."""
        forest, ties = copy.copy(self), self.scores.ties.copy()
        ties[list(heads)] -= penalty
        forest.scores = self.scores._replace(ties=ties)
        forest._empty()
        return forest

    @property
    def evaluations(self) -> int:
        return len(self._by_step)

    def value(self, node: int) -> Any:
        return unwrapped(self.values.by_id[self._value_at[node]])

    def value_id(self, node: int) -> int:
        return self._value_at[node]

    def module(self, node: int) -> int:
        return int(self.heads.modules[self.nodes.heads[node]])

    def arguments(self, node: int) -> list[int]:
        return [child for child in self.nodes.arguments[node].tolist() if child != NONE]

    def program(self, node: int) -> Program:
        head = self.symbols[self.nodes.heads[node]]
        return sum(map(self.program, self.arguments(node)), (head,))

    def size(self, node: int) -> int:
        """Count its modules that take arguments."""
        arguments = self.arguments(node)
        return bool(arguments) + sum(map(self.size, arguments))

    def idle_steps(self, node: int) -> int:
        return bool(self.nodes.traits[node, -1]) + sum(map(self.idle_steps, self.arguments(node)))

    def can_answer(self, head: int) -> bool:
        return bool(self.library.accepts[ROOT, 0, self.heads.modules[head]])

    def answering(self, nodes: Integers) -> Integers:
        """Return those that are whole programs."""
        modules = self.heads.modules[self.nodes.heads[nodes]]
        return nodes.compress(self.library.accepts[ROOT, 0, modules])

    def allowed(self, roots: Integers) -> Integers:
        """Leave out the programs that a user has rejected."""
        if not self._rejected:
            return roots
        return roots[[self.program(root) not in self._rejected for root in roots.tolist()]]

    def program_scores(self, roots: Integers) -> Floats:
        no_pulls, totals = np.zeros((2, len(roots)))
        scoring.score_programs(self.scores, self.scores, self.nodes, roots, no_pulls, totals)
        return totals

    def best_steps(
        self, heads: Integers, levels: list[Integers], most: int, floor: float = -np.inf
    ) -> Integers:
        """Return steps whose arguments' sizes, which are their levels, add up to the last."""
        return best_steps(self.scores, self._grammar, self.nodes, heads, levels, most, floor)

    def grow(
        self,
        steps: Integers,
        most: int | None = None,
        alike: int | None = None,
        floor: float = -np.inf,
    ) -> Integers:
        """Run steps, each a head and its arguments, best first, until `most` have a value.

        With `alike`, only so many may have one value, and a step must change something, or explain
        another word and not merely repeat its argument, as `and(x, x)` does. Of `and(x, y)` and
        `and(y, x)`, only the better is kept.
        """
        if not len(steps):
            return steps[:, 0]
        first = self._scored(steps)
        scores = self.nodes.scores[first : self.count]
        order = (-scores).argsort(kind="stable")[: np.count_nonzero(scores > floor)]
        kept, fresh, traits, seen = list[int](), list[int](), list[list[int]](), Counter[int]()
        values, value_at, by_step = self.values, self._value_at, self._by_step
        results, functions, idle_trait = values.results, self._functions, values.trait_rows[IDLE]
        makeups, made = self._makeups, set[tuple[int, int]]()
        for node, step in zip((order + first).tolist(), steps[order].tolist(), strict=True):
            head, *arguments = step
            given = [value_at[child] for child in arguments]
            if (value := results.get(call := (functions[head], *given))) is None:
                value = values.run(call)
            if value == UNDEFINED:
                continue
            is_idle = value in given
            makeup = makeups[node] = hash((head, 0)) ** 2 + sum(
                [makeups[child] for child in arguments]
            )
            if alike is not None:
                if seen[value] >= alike or (value, makeup) in made:
                    continue
                if is_idle and self._is_padding(node, arguments[given.index(value)]):
                    continue
                seen[value] += 1
                made.add((value, makeup))
            kept.append(by_step.setdefault(tuple(step), node))
            if kept[-1] == node:
                value_at[node] = value
                fresh.append(node)
                traits.append([*values.traits[value], idle_trait * is_idle])
            if len(kept) == most:
                break
        if fresh:
            which, rows = np.array(fresh), np.array(traits)
            modules = self.heads.modules[self.nodes.heads[which], None]
            self.nodes.traits[which] = rows
            self.nodes.scores[which] += self.scores.traits[modules, -1, rows].sum(1)
        return np.array(kept, np.int64)

    def steps(self, heads: Sequence[int], *arguments: Sequence[int]) -> Integers:
        """Return every step that takes one of the heads, and one of each argument's nodes."""
        padding = [[NONE]] * (self.library.slots - len(arguments))
        steps = np.array([*itertools.product(heads, *arguments, *padding)], np.int64)
        return steps.reshape(-1, 1 + self.library.slots)

    def planted(self, program: Program, rebind: bool = False) -> Integers:
        """Return a program's best nodes: one for each place where its values are mentioned.

        With `rebind`, its values give way to any that this question mentions.
        """
        built: list[list[int]] = []
        for symbol in reversed(program):
            arguments = [built.pop() for _ in range(self.library.arity[symbol])]
            steps = self.steps([*self._heads_for(symbol, rebind)], *arguments)
            built.append(self.grow(steps, _BINDINGS_KEPT).tolist())
        return np.array(built[0], np.int64)

    def _heads_for(self, symbol: int, rebind: bool) -> Iterator[int]:
        if not self.library.modules[symbol].bind:
            yield symbol
            return
        for head in range(len(self.library), len(self.symbols)):
            if int(self.symbols[head]) == int(symbol) if rebind else self.symbols[head] == symbol:
                yield head

    def _scored(self, steps: Integers) -> int:
        """Add a node for each step, and return the first."""
        first, self.count = self.count, self.count + len(steps)
        if self.count > len(self.nodes.heads):
            longer = (np.resize(old, (2 * self.count, *old.shape[1:])) for old in self.nodes)
            self.nodes = Nodes._make(longer)
        self.nodes.heads[first : self.count] = steps[:, 0]
        self.nodes.arguments[first : self.count] = steps[:, 1:]
        self.nodes.traits[first : self.count] = 0
        scratch = np.zeros(len(steps)), np.empty(self.nodes.used.shape[1] + 1)
        scoring.score_steps(self.scores, self.scores, self.heads, self.nodes, first, *scratch)
        return first

    def _is_padding(self, node: int, argument: int) -> bool:
        """Judge a step that has its argument's value. A repeat only counts a score twice."""
        used = self.nodes.used
        if used[node].tobytes() == used[argument].tobytes():
            return True
        (head, *below), part = self.program(node), self.program(argument)
        is_repeat = head == part[0] or len(below) > len(part)
        return is_repeat and set(below) <= set(part)


def _best_ties(scores: Scores, heads: Heads) -> Floats:
    ties = scores.ties[: len(heads.modules), : heads.covers.shape[1] + 1]
    best: Floats = ties.max(1).astype(float)
    return best


def _looking_ahead(scores: Scores, heads: Heads, library: Library) -> Scores:
    """Move into each head's own score what its likeliest parent would add for it.

    No program's score changes, but a part's score now says more about the programs that hold it.
    """
    links = scores.links[..., : len(heads.modules)]
    parents = _best_ties(scores, heads)[: len(library), None, None]
    parents[ROOT] = 0
    parents[library.bound] = 0
    outlook = np.where(library.accepts[..., heads.modules], links + parents, -np.inf).max((0, 1))
    outlook = np.nan_to_num(outlook, neginf=0).astype(np.float32)
    ties = scores.ties[: len(outlook)] + outlook[:, None]
    return scores._replace(ties=ties, links=links - outlook)
