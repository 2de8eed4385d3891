"""Find a row of inputs on which a wire is true."""

import math
import time

from progsmith.languages.circuits.logic import INPUT, MAX_TABLE_INPUTS, Logic, Wire
from progsmith.languages.circuits.smt import decide


def satisfying_row(logic: Logic, wire: Wire, inputs: int, deadline: float = math.inf) -> int | None:
    if inputs <= MAX_TABLE_INPUTS:
        table = logic.full_table(wire, inputs)
        return (table & -table).bit_length() - 1 if table else None

    def name(wire: Wire) -> str:
        plain = f"n{wire >> 1}" if wire >> 1 else "false"
        return f"(not {plain})" if wire & 1 else plain

    lines = []
    for node in logic.cone(wire):
        kind, a, b = logic.nodes[node]
        gate = f"v{a}" if kind == INPUT else f"({kind} {name(a)} {name(b)})"
        lines.append(f"(define-fun n{node} () Bool {gate})")
    return decide(
        "\n".join([*lines, f"(assert {name(wire)})"]), inputs, deadline - time.monotonic()
    )
