"""What the question search needs from a language."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from progsmith.common.arrays import Floats
from progsmith.languages.library import Library
from progsmith.languages.program import Packed
from progsmith.languages.questions import Example, Triplet

Schema = dict[str, Any]
"""What a language found in the training inputs, as JSON. The modules follow from it."""

Grader = Callable[[Packed], Floats]
"""Gives each well-typed program's accuracy on one triplet, or NaN if it runs on no input."""


@dataclass(frozen=True)
class Data:
    examples: list[Example]
    inputs: Mapping[str, Any]
    examples_file: Path
    inputs_file: Path


class Language(Protocol):
    def read(self, path: Path, *, need_answers: bool, split: str = "train") -> Data:
        """Read a data folder. `split` chooses where the folder holds several."""

    def read_inputs(self, path: Path) -> Mapping[str, Any]:
        """Read one file of inputs, by name. An input's `repr` must show all of its content."""

    def schema(self, data: Data) -> Schema: ...

    def library(self, schema: Schema) -> Library: ...

    def graders(self, schema: Schema, inputs: Mapping[str, Any]) -> Callable[[Triplet], Grader]:
        """Prepare the inputs for fast execution."""

    def describe(self, value: Any, kind: str, item: Any) -> str:
        """Put a step's value, of type `kind`, into words."""

    def generate(self, folder: Path, size: int, seed: int) -> None:
        """Write sample data."""
