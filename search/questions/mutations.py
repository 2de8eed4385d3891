"""The three ways in which one program leads to another."""

from collections.abc import Iterator, Sequence

from progsmith.languages.library import Library
from progsmith.languages.program import EMPTY, Program


def mutations(
    library: Library, program: Program, position: int, modules: Sequence[int]
) -> Iterator[tuple[str, Program]]:
    """Yield each mutation at one position, by name, with the program that it makes."""
    end = library.end(program, position)
    before, subtree, after = program[:position], program[position:end], program[end:]
    head = subtree[0]
    for module in modules:
        arity = library.arity[module]
        for slot in range(arity):
            left, right = (EMPTY,) * slot, (EMPTY,) * (arity - slot - 1)
            yield "insert", (*before, module, *left, *subtree, *right, *after)
        if arity == library.arity[head] and module != head:
            yield "swap", (*before, module, *subtree[1:], *after)
    child = position + 1
    while child < end:
        next_child = library.end(program, child)
        yield "delete", (*before, *program[child:next_child], *after)
        child = next_child
