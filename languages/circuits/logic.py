"""Boolean functions as a shared graph of `and` and `xor` gates, and as truth tables.

A wire is an integer: twice a node's number, plus one if it is negated. A truth table is an integer
with one bit for each row.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce

Wire = int
_Op = Callable[[int, int], int]
FALSE, TRUE = 0, 1
AND, XOR, INPUT = "and", "xor", "input"
MAX_TABLE_INPUTS = 16
"""Past this, a truth table over all rows is too long to work with."""


class Logic:
    """Each node comes after those that it reads, so no walk needs recursion."""

    def __init__(self) -> None:
        self.nodes: list[tuple[str, int, int]] = [("false", 0, 0)]
        self._known: dict[tuple[str, int, int], Wire] = {}

    def input(self, position: int) -> Wire:
        return self._node(INPUT, position, 0)

    def both(self, a: Wire, b: Wire) -> Wire:
        a, b = min(a, b), max(a, b)
        if a == FALSE or a ^ b == 1:
            return FALSE
        return b if a in (TRUE, b) else self._node(AND, a, b)

    def either(self, a: Wire, b: Wire) -> Wire:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def differ(self, a: Wire, b: Wire) -> Wire:
        negated = (a ^ b) & 1
        a, b = min(a, b) & ~1, max(a, b) & ~1
        return negated ^ (FALSE if a == b else b if a == FALSE else self._node(XOR, a, b))

    def choose(self, condition: Wire, then: Wire, otherwise: Wire) -> Wire:
        if then == otherwise:
            return then
        if then ^ otherwise == 1:
            return self.differ(condition, otherwise)
        if TRUE in (then, otherwise):
            return self.choose(condition, then ^ 1, otherwise ^ 1) ^ 1
        return self.either(self.both(condition, then), self.both(condition ^ 1, otherwise))

    def all(self, wires: Iterable[Wire]) -> Wire:
        return reduce(self.both, wires, TRUE)

    def any(self, wires: Iterable[Wire]) -> Wire:
        return reduce(self.either, wires, FALSE)

    def parity(self, wires: Iterable[Wire]) -> Wire:
        return reduce(self.differ, wires, FALSE)

    def cone(self, *wires: Wire) -> list[int]:
        """Return the nodes that these wires depend on, in order."""
        found = {wire >> 1 for wire in wires} - {0}
        pending = list(found)
        while pending:
            kind, *reads = self.nodes[pending.pop()]
            fresh = set() if kind == INPUT else {int(wire) >> 1 for wire in reads} - found
            found |= fresh
            pending += fresh
        return sorted(found)

    def reads(self, wire: Wire) -> set[int]:
        nodes = (self.nodes[node] for node in self.cone(wire))
        return {position for kind, position, _ in nodes if kind == INPUT}

    def table(self, wire: Wire, columns: Sequence[int], ones: int) -> int:
        """Return a wire's truth table, given one for each input. `ones` has a bit for each row."""
        return self._fold(wire, columns, ones, int.__and__, int.__xor__)

    def full_table(self, wire: Wire, inputs: int) -> int:
        """Return a wire's truth table over all rows."""
        return self.table(wire, full_columns(inputs), every_row(inputs))

    def substitute(self, wire: Wire, inputs: Sequence[Wire]) -> Wire:
        return self._fold(wire, inputs, TRUE, self.both, self.differ)

    def _fold(self, wire: Wire, inputs: Sequence[int], true: int, both: _Op, differ: _Op) -> int:
        values = {FALSE: 0, TRUE: true}
        for node in self.cone(wire):
            kind, a, b = self.nodes[node]
            gate = both if kind == AND else differ
            value = inputs[a] if kind == INPUT else gate(values[a], values[b])
            values[2 * node], values[2 * node + 1] = value, value ^ true
        return values[wire]

    def _node(self, kind: str, a: int, b: int) -> Wire:
        if (kind, a, b) not in self._known:
            self._known[kind, a, b] = 2 * len(self.nodes)
            self.nodes.append((kind, a, b))
        return self._known[kind, a, b]


def every_row(inputs: int) -> int:
    return (1 << (1 << inputs)) - 1


@cache
def full_columns(inputs: int) -> tuple[int, ...]:
    """Return each input's truth table over all rows. Input i is bit i of a row's number."""
    if not inputs:
        return ()
    half = 1 << (inputs - 1)
    lower = (column | column << half for column in full_columns(inputs - 1))
    return (*lower, every_row(inputs - 1) << half)


def sample_columns(rows: Sequence[int], inputs: int) -> list[int]:
    """Return each input's truth table over these rows."""
    return [sum((row >> i & 1) << at for at, row in enumerate(rows)) for i in range(inputs)]


def apply(gate: int, arguments: Sequence[int], ones: int) -> int:
    """Return the truth table of a gate, itself given as a truth table over its arguments."""
    if not arguments or not gate:
        return ones * gate
    *rest, last = arguments
    low = apply(gate & every_row(len(rest)), rest, ones)
    return low ^ last & (low ^ apply(gate >> (1 << len(rest)), rest, ones))


def polynomial(table: int, inputs: int) -> int:
    """Return the algebraic normal form: bit m is set if the product of inputs m is a term of it."""
    for i, column in enumerate(full_columns(inputs)):
        table ^= (table & ~column) << (1 << i)
    return table


def set_bits(number: int) -> list[int]:
    return [at for at, digit in enumerate(reversed(f"{number:b}")) if digit == "1"]
