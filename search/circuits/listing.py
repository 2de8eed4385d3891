"""Every function that a symbol of a finite grammar derives, each with its smallest derivation."""

from collections.abc import Iterator
from functools import cache, cached_property

from progsmith.languages.circuits.grammar import Derivation, Grammar, Rule
from progsmith.languages.circuits.logic import apply
from progsmith.search.circuits.effort import Effort
from progsmith.search.circuits.forms import Forms

_ENTRY_BYTES = 300

_Found = dict[int, Derivation]
_Entries = list[tuple[int, Derivation]]
_NO_ARGUMENT: _Entries = [(0, Derivation(0, Rule("", "", (), 0)))]
"""Stands for an argument that a rule does not have."""


class Listing:
    """Functions by truth table, smallest derivation first."""

    def __init__(self, found: _Found, rows: int, effort: Effort) -> None:
        self.found = dict(sorted(found.items(), key=lambda item: item[1].size))
        self.entries = list(self.found.items())
        self._rows, self._effort = rows, effort

    def matching(self, on: int, off: int) -> Iterator[tuple[int, Derivation]]:
        """Yield the functions that are true on the rows of `on`, and false on those of `off`."""
        if (on | off).bit_count() == self._rows:
            yield from [(on, self.found[on])] if on in self.found else []
        elif len(self.entries) < 32 or not on | off:
            self._effort.spend(8)
            yield from (entry for entry in self.entries if entry[0] & (on | off) == on)
        else:
            left = self._index_of(on, off)
            while left:
                lowest = left & -left
                yield self.entries[lowest.bit_length() - 1]
                left ^= lowest

    def _index_of(self, on: int, off: int) -> int:
        left, rows, steps = (1 << len(self.entries)) - 1, on | off, 0
        while rows and left:
            # Rows from both ends in turn, since adjacent rows rule out the same functions.
            row = (rows if steps % 2 else rows & -rows).bit_length() - 1
            left &= self._true_on[row] if on >> row & 1 else ~self._true_on[row]
            rows ^= 1 << row
            steps += 1
        self._effort.spend(steps * (1 + len(self.entries) // 8192))
        return left

    @cached_property
    def _true_on(self) -> list[int]:
        """For each row, the entries that are true on it."""
        rows, cells = self._rows, self._rows * len(self.entries)
        self._effort.spend(cells // 64, 2 * cells)
        digits = "".join([f"{table:0{rows}b}" for table in reversed(self.found)])
        return [int(digits[rows - 1 - row :: rows], 2) for row in range(rows)]


class Lister:
    def __init__(self, grammar: Grammar, forms: Forms, max_pairs: int) -> None:
        self.grammar, self.forms, self.effort = grammar, forms, forms.effort
        self.max_pairs = max_pairs
        """The most pairs of arguments to try for one listing."""
        self._listings: dict[tuple[str, int | None], Listing] = {}
        self.reads = cache(self._reads)

    def listed(self, symbol: str) -> Listing | None:
        return self._listings.get((symbol, None))

    def listing(self, symbol: str, input: int | None = None) -> Listing | None:
        """Return the functions, or None if that would take more than `max_pairs`.

        Given an input, return at least those that depend on it, which may be far fewer.
        """
        if whole := self.listed(symbol):
            return whole
        if (symbol, input) not in self._listings:
            self.effort.spend(len(self.grammar.rules[symbol]))
            plan = self._plan(symbol, input)
            if plan is None or sum(len(a) * len(b) for _, a, b in plan) > self.max_pairs:
                return None
            found: _Found = {}
            for rule, first, second in plan:
                self._add(found, rule, first, second)
            self._listings[symbol, input] = Listing(found, 1 << self.forms.inputs, self.effort)
        return self._listings[symbol, input]

    def _plan(self, symbol: str, input: int | None) -> list[tuple[Rule, _Entries, _Entries]] | None:
        plan = []
        for rule in self.grammar.rules[symbol]:
            if not rule.arguments and (input is None or input in self._rule_reads(rule)):
                plan.append((rule, _NO_ARGUMENT, _NO_ARGUMENT))
            for reader in self.positions_reading(rule, input):
                sides = []
                for at, argument in enumerate(rule.arguments):
                    if (side := self.listing(argument, input if at == reader else None)) is None:
                        return None
                    sides.append(side.entries)
                plan.append((rule, sides[0], sides[1] if sides[1:] else _NO_ARGUMENT))
        return plan

    def positions_reading(self, rule: Rule, input: int | None) -> list[int]:
        """Return the arguments through which the rule can depend on `input`, up to symmetry."""
        positions = range(len(rule.arguments))[: 1 if input is None or rule.is_symmetric else 2]
        return [at for at in positions if input is None or input in self.reads(rule.arguments[at])]

    def _add(self, found: _Found, rule: Rule, first: _Entries, second: _Entries) -> None:
        ones, arity = self.forms.ones, len(rule.arguments)
        weight = 1 + ones.bit_length() // 4096
        for at, (a, left) in enumerate(first):
            others = second[at:] if rule.is_symmetric and first is second else second
            before = len(found)
            if arity:
                low, high = (apply(rule.meaning, [a, b][:arity], ones) for b in (0, ones))
            else:
                low = high = self.forms.table(rule.meaning)
            change, base = low ^ high, rule.size + left.size
            for b, right in others:
                held = found.get(table := low ^ b & change)
                if held is None or base + right.size < held.size:
                    found[table] = Derivation(base + right.size, rule, (left, right)[:arity])
            grown = (len(found) - before) * (_ENTRY_BYTES + ones.bit_length() // 8)
            self.effort.spend(4 + weight * len(others), grown)

    def _reads(self, symbol: str) -> set[int]:
        return set().union(*map(self._rule_reads, self.grammar.rules[symbol]))

    def _rule_reads(self, rule: Rule) -> set[int]:
        if rule.arguments:
            return set().union(*map(self.reads, rule.arguments))
        return self.forms.logic.reads(rule.meaning)
