"""A circuit as a Verilog module, gate for gate."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from progsmith.languages.circuits.problem import Problem
from progsmith.languages.circuits.syntax import Term, room_to_recurse

_PRIMITIVES = ("and", "or", "xor", "not")


class Names:
    """Makes unique Verilog identifiers."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, name: str) -> str:
        word = re.sub(r"\W", "_", name.strip("|"), flags=re.ASCII) or "_"
        while word in self._taken:
            word += "_"
        self._taken.add(word)
        # Any name but these might be a keyword, so it is escaped. It is still the same name.
        plain = re.fullmatch(r"[a-z]\d*|[a-z_]*[A-Z]\w*|gate\d+|out", word)
        return word if plain else f"\\{word} "


@room_to_recurse()
def module(problem: Problem, name: str, circuit: Term) -> str:
    """Gates are primitives, so that the padding which evens out the timing is written out."""
    names, numbers = Names(["out"]), count()
    ports = {input: names.new(input) for input in problem.unknown.inputs}
    lines: list[str] = []

    def net(term: Term) -> str:
        if isinstance(term, str) and term in ports:
            return ports[term]
        if isinstance(term, str) or len(term) == 1:
            return f"1'b{problem.wire(term)}"
        head, reads = str(term[0]), [net(part) for part in term[1:]]
        output = names.new(f"gate{next(numbers)}")
        if head in _PRIMITIVES:
            primitive = head if len(reads) > 1 or head == "not" else "buf"
            lines.append(f"wire {output}; {primitive} ({output}, {', '.join(reads)});")
        else:
            table, rows = problem.gate(head, len(reads)), 1 << len(reads)
            lines.append(f"wire {output} = {rows}'b{table:0{rows}b} >> {_bus(reads)};")
        return output

    bits = [net(bit) for bit in problem.bits(circuit)]
    output, value = _integer(problem.numbers, bits) if problem.is_integer else ("out", bits[0])
    listed = [*(f"input wire {port}" for port in ports.values()), f"output wire {output}"]
    body = "".join(f"  {line}\n" for line in [*lines, f"assign out = {value};"])
    return f"module {name} ({', '.join(listed)});\n{body}endmodule\n"


def _integer(numbers: Sequence[int], bits: Sequence[str]) -> tuple[str, str]:
    """Return the declaration and the value of an output, given its value for each row of bits."""
    if list(numbers) == list(range(len(numbers))):
        return f"[{len(bits) - 1}:0] out", _bus(bits)
    width = max(map(abs, numbers)).bit_length() + 1
    cases = (
        f"{_bus(bits)} == {row} ? {'-' * (number < 0)}{width}'sd{abs(number)} : "
        for row, number in enumerate(numbers)
    )
    return f"signed [{width - 1}:0] out", f"{''.join(cases)}0"


def _bus(nets: Sequence[str]) -> str:
    return f"{{{', '.join(reversed(nets))}}}"
