"""What the question search needs from a language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from progsmith.common.arrays import Floats
from progsmith.common.settings import setting
from progsmith.data.questions import Example, Triplet
from progsmith.languages.library import Library, Step
from progsmith.languages.program import Packed
from progsmith.languages.templates import Posed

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
    contents: Mapping[str, str] | None = None
    """What tells whether the inputs have changed, where their `repr` would not."""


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


@dataclass(frozen=True)
class LanguageSettings:
    modules: str = setting(
        "measuring", "For charts: `measuring`, or `published` with discriminators."
    )
    annotations: bool = setting(
        False, "For charts: take elements from annotations.json, not pixels."
    )


Decipher = Callable[[Callable[[bytes], Any], str, Sequence[Path]], list[Any]]
"""Applies a slow function to the content of each file, on the workers, unless an earlier result
is kept. The text names the function and its version, and the results are JSON."""


@runtime_checkable
class Templated(Protocol):
    """What a language adds when its questions are a few templates with keywords in them.

    A triplet is then one template on one kind of input, and has many examples.
    """

    PRESETS: Mapping[str, Mapping[str, Any]]
    """Changes to the search's presets, "default" included."""

    def options(self, settings: LanguageSettings, side: int) -> Schema:
        """Check the settings, and return them as part of the schema. Networks see `side` pixels."""

    def pose(
        self, data: Data, schema: Schema, templates: Sequence[str], decipher: Decipher
    ) -> list[Posed]:
        """Pose each example, as one of these templates or as a new one."""

    def tables(self, scored: Sequence[tuple[Posed, bool]]) -> dict[str, list[dict[str, Any]]]:
        """Break an accuracy down, given whether each example was answered rightly."""

    def mark(self, input: Any, item: Any, steps: Sequence[Step], out: Path) -> None:
        """Save a picture of an input that shows each step on its posed item."""
