"""Fit a given circuit into a grammar, by regrouping its gates and padding its paths.

This needs no truth tables, so it serves any number of inputs. It proves nothing when it fails.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import count, product

from progsmith.languages.circuits.grammar import Derivation, Grammar, Rule
from progsmith.languages.circuits.logic import AND, FALSE, INPUT, XOR, Logic, Wire, apply
from progsmith.search.circuits.effort import Effort

Ways = tuple[dict[str, Derivation], dict[str, Derivation]]
"""The smallest known derivation from each symbol: of a function, and of its negation."""
_Recipe = tuple[Rule, tuple[int, ...], int]
"""A rule, the source of each argument, and whether it gives the negation of what is wanted."""

# A source is x, y or false, or a negation of one. These are their truth tables over x and y.
_SOURCES = (0b1010, 0b0101, 0b1100, 0b0011, 0b0000, 0b1111)
_X, _BOTH, _DIFFER, _NEVER = 0b1010, 0b1000, 0b0110, 0b0000
_MAX_GROUP = 4096


class Fitter:
    def __init__(self, logic: Logic, grammar: Grammar, effort: Effort) -> None:
        self.logic, self.grammar, self.effort = logic, grammar, effort
        self._recipes = {table: self._find_recipes(table) for table in (_X, _BOTH, _DIFFER, _NEVER)}
        self._paddings: dict[str, list[_Recipe]] = defaultdict(list)
        for recipe in self._recipes[_X]:
            for argument in dict.fromkeys(recipe[0].arguments):
                self._paddings[argument].append(recipe)
        self._leaves: dict[int, Ways] = defaultdict(lambda: ({}, {}))
        for rule in grammar.used:
            if not rule.arguments:
                leaf = self._leaves[rule.meaning >> 1][rule.meaning & 1]
                leaf.setdefault(rule.symbol, Derivation.of(rule))
        self._false: Ways = ({}, {})
        self._false = self._find_constants()
        self._known: dict[Wire, Ways] = {FALSE: self._false}
        self.alternatives: Callable[[Wire], Iterable[Wire]] = lambda _: ()
        """Other forms of an inner gate, which are fitted as they stand."""

    def fit(self, wire: Wire) -> Derivation | None:
        return self._ways(wire, self.alternatives)[0].get(self.grammar.start)

    def _ways(self, wire: Wire, alternatives: Callable[[Wire], Iterable[Wire]]) -> Ways:
        if wire & 1:
            return _negated(self._ways(wire ^ 1, alternatives))
        if wire not in self._known:
            kind = self.logic.nodes[wire >> 1][0]
            ways = self._pad(self._leaves[wire >> 1])
            if kind != INPUT:
                parts = [self._ways(part, alternatives) for part in self._operands(wire)]
                ways = _best_of(ways, self._gather(kind, parts))
                self._known[wire] = ways
                for other in alternatives(wire):
                    ways = _best_of(ways, self._ways(other, lambda _: ()))
            self._known[wire] = ways
        return self._known[wire]

    def _operands(self, wire: Wire) -> list[Wire]:
        """Return what a whole cluster of and gates, or of xor gates, reads."""
        kind = self.logic.nodes[wire >> 1][0]
        found: dict[Wire, int] = defaultdict(int)
        pending, opened = [wire], 0
        while pending:
            part = pending.pop()
            inner, a, b = self.logic.nodes[part >> 1]
            if inner == kind and not part & 1 and opened < _MAX_GROUP:
                pending += [b, a]
                opened += 1
            else:
                found[part] += 1
        self.effort.spend(opened)
        return [part for part, times in found.items() if kind == AND or times % 2]

    def _gather(self, kind: str, parts: list[Ways]) -> Ways:
        """As Huffman would: join the two parts that may lie deepest, until one is left."""
        order, distance = count(), self.grammar.distance

        def entry(ways: Ways) -> tuple[int, int, Ways]:
            room = max([distance[symbol] for side in ways for symbol in side], default=-1)
            return -room, next(order), ways

        heap = sorted(map(entry, parts))
        while len(heap) > 1:
            x, y = heapq.heappop(heap)[2], heapq.heappop(heap)[2]
            heapq.heappush(heap, entry(self._xor(x, y) if kind == XOR else self._and(x, y)))
        return heap[0][2] if heap else self._false

    def _and(self, x: Ways, y: Ways) -> Ways:
        return self._pad(self._cook(self._recipes[_BOTH], x, y))

    def _xor(self, x: Ways, y: Ways) -> Ways:
        ways = self._pad(self._cook(self._recipes[_DIFFER], x, y))
        if any(ways):
            return ways
        neither = self._and(_negated(x), _negated(y))
        return self._and(_negated(self._and(x, y)), _negated(neither))

    def _cook(self, recipes: Sequence[_Recipe], x: Ways, y: Ways) -> Ways:
        self.effort.spend(len(recipes))
        sources = (*x, *y, *self._false)
        ways: Ways = ({}, {})
        for rule, picks, negated in recipes:
            size, parts = rule.size, []
            for argument, pick in zip(rule.arguments, picks, strict=True):
                if (part := sources[pick].get(argument)) is None:
                    break
                size += part.size
                parts.append(part)
            else:
                if (held := ways[negated].get(rule.symbol)) is None or size < held.size:
                    ways[negated][rule.symbol] = Derivation(size, rule, tuple(parts))
        return ways

    def _pad(self, ways: Ways) -> Ways:
        """Carry a function up to every symbol that can wrap it, as in (and x x) or (not x)."""
        ways = (dict(ways[0]), dict(ways[1]))
        changed = dict.fromkeys([*ways[0], *ways[1]])
        while changed:
            symbol = max(changed, key=self.grammar.distance.__getitem__)
            del changed[symbol]
            cooked = self._cook(self._paddings[symbol], ways, ways)
            for side, offers in zip(ways, cooked, strict=True):
                for parent, offer in offers.items():
                    if parent not in side or offer.size < side[parent].size:
                        side[parent], changed[parent] = offer, None
        return ways

    def _find_constants(self) -> Ways:
        """Constants that the grammar lacks can be made, as in (xor x x)."""
        false = self._leaves[FALSE]
        unlike = {
            (*plain, "", *negated): (plain, negated) for plain, negated in self._leaves.values()
        }
        for leaf in unlike.values():
            padded = self._pad(leaf)
            false = _best_of(false, self._cook(self._recipes[_NEVER], padded, padded))
        self._false = self._pad(false)
        return self._pad(self._false)

    def _find_recipes(self, wanted: int) -> list[_Recipe]:
        return [
            (rule, picks, negated)
            for rule in self.grammar.used
            if rule.arguments
            for picks, negated in _sources(rule.meaning, len(rule.arguments), wanted)
            # Swapping two arguments of one symbol gives nothing new in a symmetric gate.
            if not (rule.is_symmetric and picks[0] > picks[1])
        ]


@cache
def _sources(gate: int, arity: int, wanted: int) -> list[tuple[tuple[int, ...], int]]:
    allowed = {_X: (0, 1, 4, 5), _NEVER: (0, 1)}.get(wanted, range(6))
    return [
        (picks, int(table != wanted))
        for picks in product(allowed, repeat=arity)
        if (table := apply(gate, [_SOURCES[pick] for pick in picks], 15)) in (wanted, wanted ^ 15)
    ]


def _negated(ways: Ways) -> Ways:
    return ways[1], ways[0]


def _best_of(first: Ways, second: Ways) -> Ways:
    plain, negated = (
        a
        | {symbol: way for symbol, way in b.items() if symbol not in a or way.size < a[symbol].size}
        for a, b in zip(first, second, strict=True)
    )
    return plain, negated
