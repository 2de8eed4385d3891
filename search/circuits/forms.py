"""Other ways to write a function, made from its truth table. Each suits some kind of grammar."""

from functools import cache

from progsmith.languages.circuits.logic import (
    AND,
    FALSE,
    TRUE,
    Logic,
    Wire,
    every_row,
    full_columns,
    polynomial,
    set_bits,
)
from progsmith.search.circuits.effort import Effort

_FEW_TERMS = 16


class Forms:
    def __init__(self, logic: Logic, inputs: int, effort: Effort) -> None:
        self.logic, self.inputs, self.effort = logic, inputs, effort
        self.columns, self.ones = full_columns(inputs), every_row(inputs)
        self.table_cost = inputs * (1 + (1 << inputs) // 4096)
        """The steps that one pass over a truth table counts for."""
        self.factored = cache(self._factored)

    def table(self, wire: Wire) -> int:
        return self.logic.table(wire, self.columns, self.ones)

    def terms(self, table: int) -> int:
        self.effort.spend(self.table_cost)
        return polynomial(table, self.inputs).bit_count()

    def xor_of_products(self, table: int) -> Wire:
        """The form with the shallowest `and` gates."""
        logic = self.logic
        self.effort.spend(self.inputs * self.terms(table))
        products = set_bits(polynomial(table, self.inputs))
        return logic.parity(logic.all(map(logic.input, set_bits(each))) for each in products)

    def shallower(self, wire: Wire) -> list[Wire]:
        """Return an `and` gate as an xor of products, if those are few."""
        if self.logic.nodes[wire >> 1][0] != AND:
            return []
        self.effort.spend(len(self.logic.cone(wire)))
        table = self.table(wire)
        return [self.xor_of_products(table)] if self.terms(table) <= _FEW_TERMS else []

    def or_of_products(self, on: int, off: int) -> Wire:
        """An irredundant cover. It exploits the don't-care rows, and needs no `xor`."""
        return self._cover(on, self.ones ^ off, self.inputs)[0]

    def _cover(self, least: int, most: int, below: int) -> tuple[Wire, int]:
        """Minato and Morreale's recursion, on the inputs before `below`."""
        if not least or most == self.ones:
            return (TRUE, most) if least else (FALSE, 0)
        self.effort.spend(self.table_cost)
        at = below - 1
        (least0, least1), (most0, most1) = self._cofactors(least, at), self._cofactors(most, at)
        low, table0 = self._cover(least0 & ~most1, most0, at)
        high, table1 = self._cover(least1 & ~most0, most1, at)
        rest, table = self._cover(least0 & ~table0 | least1 & ~table1, most0 & most1, at)
        logic, column, input = self.logic, self.columns[at], self.logic.input(at)
        wire = logic.any([logic.both(input ^ 1, low), logic.both(input, high), rest])
        return wire, table0 & ~column | table1 & column | table

    def _factored(self, table: int) -> Wire:
        """The form that reads its inputs least often, as far as a greedy choice can tell."""
        logic = self.logic
        if table & 1:
            return self.factored(table ^ self.ones) ^ 1
        if not table:
            return FALSE
        self.effort.spend(self.table_cost * self.inputs)
        cofactors = {at: self._cofactors(table, at) for at in range(self.inputs)}
        cofactors = {at: pair for at, pair in cofactors.items() if pair[0] != pair[1]}
        if len(cofactors) == 1:
            return logic.input(*cofactors)
        for negated in (0, 1):
            if parts := self._split_and(table ^ self.ones * negated, list(cofactors)):
                return logic.both(*map(self.factored, parts)) ^ negated
        if parts := self._split_xor(table):
            return logic.differ(*map(self.factored, parts))
        # Davio's expansion, f = g xor (x and h), on the literal that leaves the fewest terms.
        _, literal, rest, change = min(
            (self.terms(rest) + self.terms(low ^ high), logic.input(at) ^ negated, rest, low ^ high)
            for at, (low, high) in cofactors.items()
            for negated, rest in enumerate((low, high))
        )
        return logic.differ(self.factored(rest), logic.both(literal, self.factored(change)))

    def _split_xor(self, table: int) -> tuple[int, int] | None:
        """Split into an `xor` of two functions that share no input."""
        products = set_bits(polynomial(table, self.inputs))
        self.effort.spend(len(products))
        group, before = products[-1], 0
        while group != before:
            before = group
            for product in products:
                group |= product if product & group else 0
        part = polynomial(sum(1 << each for each in products if each & group), self.inputs)
        return None if part == table else (part, table ^ part)

    def _split_and(self, table: int, support: list[int]) -> tuple[int, int] | None:
        """Split into an `and` of two functions. One reads a single input or a pair."""
        for first in support:
            for group in ({first, second} for second in support if second >= first):
                self.effort.spend(self.table_cost)
                inner = self._project(table, [at for at in support if at not in group])
                if inner == self.ones or inner == table:
                    continue
                outer = self._project(table, sorted(group))
                if inner & outer == table:
                    return inner, outer
        return None

    def _project(self, table: int, away: list[int]) -> int:
        for at in away:
            table = int.__or__(*self._cofactors(table, at))
        return table

    def _cofactors(self, table: int, at: int) -> tuple[int, int]:
        """Return the function with an input held at false, and at true."""
        low, high = table & ~self.columns[at], table & self.columns[at]
        return low | low << (1 << at), high | high >> (1 << at)
