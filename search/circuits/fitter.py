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

Derivations = tuple[dict[str, Derivation], dict[str, Derivation]]
"""The smallest known derivation from each symbol: of a function, and of its negation."""
_RuleUse = tuple[Rule, tuple[int, ...], int]
"""A way to compute a function with one rule: the rule, the source of each of its arguments, and
whether it gives the function's negation."""

# A source is x, y or false, or a negation of one. These are their truth tables over x and y.
_SOURCES = (0b1010, 0b0101, 0b1100, 0b0011, 0b0000, 0b1111)
_X, _BOTH, _DIFFER, _NEVER = 0b1010, 0b1000, 0b0110, 0b0000
_MAX_GROUP = 4096


class Fitter:
    def __init__(self, logic: Logic, grammar: Grammar, effort: Effort) -> None:
        self.logic, self.grammar, self.effort = logic, grammar, effort
        self._uses = {table: self._find_uses(table) for table in (_X, _BOTH, _DIFFER, _NEVER)}
        self._paddings: dict[str, list[_RuleUse]] = defaultdict(list)
        for use in self._uses[_X]:
            for argument in dict.fromkeys(use[0].arguments):
                self._paddings[argument].append(use)
        self._leaves: dict[int, Derivations] = defaultdict(lambda: ({}, {}))
        for rule in grammar.used:
            if not rule.arguments:
                leaf = self._leaves[rule.meaning >> 1][rule.meaning & 1]
                leaf.setdefault(rule.symbol, Derivation.of(rule))
        self._false: Derivations = ({}, {})
        self._false = self._find_constants()
        self._known: dict[Wire, Derivations] = {FALSE: self._false}
        self.alternatives: Callable[[Wire], Iterable[Wire]] = lambda _: ()
        """Other forms of an inner gate, which are fitted with no alternatives of their own."""

    def fit(self, wire: Wire) -> Derivation | None:
        return self._derive(wire, self.alternatives)[0].get(self.grammar.start)

    def _derive(self, wire: Wire, alternatives: Callable[[Wire], Iterable[Wire]]) -> Derivations:
        if wire & 1:
            return _negated(self._derive(wire ^ 1, alternatives))
        if wire not in self._known:
            kind = self.logic.nodes[wire >> 1][0]
            derived = self._pad(self._leaves[wire >> 1])
            if kind != INPUT:
                parts = [self._derive(part, alternatives) for part in self._operands(wire)]
                derived = _best_of(derived, self._regroup(kind, parts))
                self._known[wire] = derived
                for other in alternatives(wire):
                    derived = _best_of(derived, self._derive(other, lambda _: ()))
            self._known[wire] = derived
        return self._known[wire]

    def _operands(self, wire: Wire) -> list[Wire]:
        """Return the inputs of the connected cluster of `and` gates, or `xor` gates, at a wire."""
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

    def _regroup(self, kind: str, parts: list[Derivations]) -> Derivations:
        """As in Huffman coding, join the two parts that may lie deepest until one is left."""
        order, distance = count(), self.grammar.distance

        def entry(derived: Derivations) -> tuple[int, int, Derivations]:
            room = max([distance[symbol] for side in derived for symbol in side], default=-1)
            return -room, next(order), derived

        heap = sorted(map(entry, parts))
        while len(heap) > 1:
            x, y = heapq.heappop(heap)[2], heapq.heappop(heap)[2]
            heapq.heappush(heap, entry(self._xor(x, y) if kind == XOR else self._and(x, y)))
        return heap[0][2] if heap else self._false

    def _and(self, x: Derivations, y: Derivations) -> Derivations:
        return self._pad(self._apply(self._uses[_BOTH], x, y))

    def _xor(self, x: Derivations, y: Derivations) -> Derivations:
        derived = self._pad(self._apply(self._uses[_DIFFER], x, y))
        if any(derived):
            return derived
        neither = self._and(_negated(x), _negated(y))
        return self._and(_negated(self._and(x, y)), _negated(neither))

    def _apply(self, uses: Sequence[_RuleUse], x: Derivations, y: Derivations) -> Derivations:
        self.effort.spend(len(uses))
        sources = (*x, *y, *self._false)
        derived: Derivations = ({}, {})
        for rule, picks, negated in uses:
            size, parts = rule.size, []
            for argument, pick in zip(rule.arguments, picks, strict=True):
                if (part := sources[pick].get(argument)) is None:
                    break
                size += part.size
                parts.append(part)
            else:
                if (held := derived[negated].get(rule.symbol)) is None or size < held.size:
                    derived[negated][rule.symbol] = Derivation(size, rule, tuple(parts))
        return derived

    def _pad(self, derived: Derivations) -> Derivations:
        """Carry a function up to every symbol that can wrap it, as in (and x x) or (not x)."""
        derived = (dict(derived[0]), dict(derived[1]))
        changed = dict.fromkeys([*derived[0], *derived[1]])
        while changed:
            symbol = max(changed, key=self.grammar.distance.__getitem__)
            del changed[symbol]
            wrapped = self._apply(self._paddings[symbol], derived, derived)
            for side, offers in zip(derived, wrapped, strict=True):
                for parent, offer in offers.items():
                    if parent not in side or offer.size < side[parent].size:
                        side[parent], changed[parent] = offer, None
        return derived

    def _find_constants(self) -> Derivations:
        """Constants that the grammar lacks can be made, as in (xor x x)."""
        false = self._leaves[FALSE]
        distinct = {
            (*plain, "", *negated): (plain, negated) for plain, negated in self._leaves.values()
        }
        for leaf in distinct.values():
            padded = self._pad(leaf)
            false = _best_of(false, self._apply(self._uses[_NEVER], padded, padded))
        self._false = self._pad(false)
        return self._pad(self._false)

    def _find_uses(self, wanted: int) -> list[_RuleUse]:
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


def _negated(derived: Derivations) -> Derivations:
    return derived[1], derived[0]


def _best_of(first: Derivations, second: Derivations) -> Derivations:
    def smaller(held: dict[str, Derivation], new: dict[str, Derivation]) -> dict[str, Derivation]:
        return held | {s: new[s] for s in new if s not in held or new[s].size < held[s].size}

    return smaller(first[0], second[0]), smaller(first[1], second[1])
