"""A program is an immutable tree of modules, written flat, with each parent before its children.

Flat tuples hash and slice quickly, and pack into arrays for compiled code.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Program = tuple[int, ...]
"""Positions in a `Library`, in prefix order."""

EMPTY = 0
"""An argument that nothing fills yet. It also pads packed programs."""

Packed = NDArray[np.int16]
"""One program to a row."""


class Bound(int):
    """A module with the value that a question has bound it to. As a number, it is the module."""

    choice: Any

    def __new__(cls, module: int, choice: Any) -> Self:
        bound = super().__new__(cls, module)
        bound.choice = choice
        return bound

    def __reduce__(self) -> tuple[type, tuple[int, Any]]:
        return Bound, (int(self), self.choice)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bound) and (int(self), self.choice) == (int(other), other.choice)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((int(self), self.choice))


def pack(programs: Sequence[Program]) -> Packed:
    packed = np.zeros((len(programs), max(map(len, programs), default=1)), np.int16)
    for row, program in zip(packed, programs, strict=True):
        row[: len(program)] = program
    return packed


def unpack(row: Packed) -> Program:
    """Return the program in a row. It must have no empty argument."""
    return tuple(row[row != EMPTY].tolist())
