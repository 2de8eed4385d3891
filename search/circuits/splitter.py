"""A complete search of a finite grammar: list small symbols, and split the goal at large ones.

Symbols near the leaves derive few functions, which are all listed. At a gate higher up, picking one
argument from a listing leaves a smaller goal for the other.
"""

import math
from collections.abc import Iterator
from functools import cache

from progsmith.languages.circuits.grammar import Derivation, Grammar, Rule
from progsmith.search.circuits.forms import Forms
from progsmith.search.circuits.listing import Lister, Listing

_FIRST_MAX_PAIRS = 4000


class Splitter:
    def __init__(self, grammar: Grammar, forms: Forms) -> None:
        self.grammar, self.forms, self.effort = grammar, forms, forms.effort
        self._lister = Lister(grammar, forms, _FIRST_MAX_PAIRS)
        self._failed: dict[tuple[str, int, int], float] = {}
        """Goals that have no derivation smaller than some size."""
        self._skips = 0
        self._least = cache(self._least_size)

    @staticmethod
    def suits(grammar: Grammar) -> bool:
        finite = grammar.height is not None and grammar.height <= 200
        return finite and all(len(rule.arguments) <= 2 for rule in grammar.used)

    def improve(self, on: int, off: int, below: float = math.inf) -> Iterator[Derivation]:
        """Yield ever smaller derivations. When this ends, there is none smaller."""
        while True:
            self._skips = 0
            if found := self._find(self.grammar.start, on, off, below):
                yield found
                below = found.size
            elif self._skips:
                self._lister.max_pairs *= 4
            else:
                return

    def _find(self, symbol: str, on: int, off: int, below: float) -> Derivation | None:
        self.effort.spend(8)
        if below <= max(self._least(symbol), self._failed.get((symbol, on, off), 0)):
            return None
        if listing := self._lister.listed(symbol):
            _, smallest = next(listing.matching(on, off), (0, None))
            return smallest if smallest and smallest.size < below else None
        skips, needed = self._skips, self._needed(on, off)
        for rule in self.grammar.rules[symbol] if needed <= self._lister.reads(symbol) else ():
            if found := self._by_rule(rule, on, off, below, needed):
                return found
        if skips == self._skips:
            self.effort.spend(0, 200 + (on | off).bit_length() // 4)
            self._failed[symbol, on, off] = below
        return None

    def _by_rule(
        self, rule: Rule, on: int, off: int, below: float, needed: set[int]
    ) -> Derivation | None:
        if not rule.arguments:
            fits = self.forms.table(rule.meaning) & (on | off) == on
            return Derivation.of(rule) if fits else None
        if len(rule.arguments) == 1:
            # Seen as a gate that ignores a second argument, which is false.
            only = self._other_argument(rule, 1, 0, on, off, below - rule.size)
            return only and Derivation.of(rule, only)
        sides = self._sides(rule, needed)
        if sides is None:
            self._skips += 1
        for at, listing in sides or ():
            least = rule.size + self._least(rule.arguments[1 - at])
            for table, part in listing.matching(*_forced_rows(rule, at, on, off)):
                if least + part.size >= below:
                    break
                room = below - rule.size - part.size
                if other := self._other_argument(rule, at, table, on, off, room):
                    return Derivation.of(rule, *((other, part) if at else (part, other)))
        return None

    def _sides(self, rule: Rule, needed: set[int]) -> list[tuple[int, Listing]] | None:
        """Return listings such that any solution takes an argument from one of them."""
        lister = self._lister
        whole = [(at, lister.listing(argument)) for at, argument in enumerate(rule.arguments)]
        options = [[(at, listing)] for at, listing in whole if listing]
        for input in [] if options else sorted(needed):
            positions = lister.positions_reading(rule, input)
            parts = [(at, lister.listing(rule.arguments[at], input)) for at in positions]
            if all(listing for _, listing in parts):
                options.append([(at, listing) for at, listing in parts if listing])
        return min(options, key=lambda o: sum(len(each.entries) for _, each in o), default=None)

    def _other_argument(
        self, rule: Rule, at: int, table: int, on: int, off: int, below: float
    ) -> Derivation | None:
        """Find the other argument, given that the one at `at` has this truth table."""
        other_on = other_off = 0
        for value, rows in enumerate((~table, table)):
            low, high = _outputs(rule, at, value)
            if low == high and rows & (off if low else on):
                return None
            if low != high:
                other_on |= rows & (on if high else off)
                other_off |= rows & (off if high else on)
        return self._find(rule.arguments[1 - at], other_on, other_off, below)

    def _needed(self, on: int, off: int) -> set[int]:
        """Return the inputs that every solution depends on."""
        self.effort.spend(2 * self.forms.inputs)
        return {
            at
            for at, column in enumerate(self.forms.columns)
            if (on & column) >> (1 << at) & off or (off & column) >> (1 << at) & on
        }

    def _least_size(self, symbol: str) -> int:
        rules = self.grammar.rules[symbol]
        return min(rule.size + sum(map(self._least, rule.arguments)) for rule in rules)


def _forced_rows(rule: Rule, at: int, on: int, off: int) -> list[int]:
    """Return where an argument must be true and false, whatever the other one is."""
    outputs = (_outputs(rule, at, value) for value in (0, 1))
    return [0 if low != high else off if low else on for low, high in outputs]


def _outputs(rule: Rule, at: int, value: int) -> tuple[int, int]:
    """Return the gate's output with one argument fixed, as the other is false and true."""
    return rule.meaning >> (value << at) & 1, rule.meaning >> (value << at | 2 >> at) & 1
