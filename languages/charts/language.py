"""The language of questions about pictures of charts."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, require_known
from progsmith.common.files import require_path
from progsmith.data.answers import normalise
from progsmith.languages.charts import explanation, folder
from progsmith.languages.charts.breakdown import tables
from progsmith.languages.charts.chart import READER
from progsmith.languages.charts.measures import measuring_modules
from progsmith.languages.charts.modules import TRUTH, discriminator_modules, finding_modules
from progsmith.languages.charts.subject import Subject, find_label, labels, subjects
from progsmith.languages.inputs import Inputs
from progsmith.languages.language import Language, Schema, Settings
from progsmith.languages.library import Step
from progsmith.languages.module import Module
from progsmith.models.settings import DiscriminatorSettings

_SIDES = {"compact": 128, "densenet": 256}
"""The pixels along each side of the picture that a network sees."""

_PUBLISHED = {"language.modules": "published", "pools.batch": 4}
_PRESETS = {
    "compact": _PUBLISHED | {"graph.steps": 6, "pools.max_tries": 1},
    "paper": _PUBLISHED
    | {"graph.steps": 1000, "enumeration.size": 0, "discriminator.network": "densenet"},
}


class Charts(Language):
    def find_questions(self, data: Path, split: str) -> Path:
        return folder.questions_file(data)

    def find_inputs(self, questions: Path, named: Collection[str]) -> Inputs:
        return folder.pictures_beside(questions)

    def read_inputs(self, file: Path) -> Inputs:
        return folder.pictures([require_path(file)], file)

    def read_answer(self, written: Any) -> Any:
        """FigureQA writes yes and no as 1 and 0."""
        if (answer := normalise(written)) not in ("yes", "no", 0, 1):
            raise InputError(f"the answer '{written}' is not yes or no")
        return written if isinstance(answer, str) else bool(answer)

    def find_schema(self, inputs: Mapping[str, Any], settings: Settings) -> Schema:
        """The modules are the same whatever the charts hold."""
        library = settings["language.modules"]
        require_known("language.modules", library, ["measuring", "published"])
        network = require_known("discriminator.network", settings["discriminator.network"], _SIDES)
        schema = {"library": library, "annotations": settings["language.annotations"]}
        return schema | ({"side": _SIDES[network]} if library == "published" else {})

    def modules(self, schema: Schema, settings: Settings) -> Iterable[Module]:
        if schema["library"] == "measuring":
            return finding_modules() + measuring_modules()
        network, epochs = settings["discriminator.network"], settings["discriminator.epochs"]
        chosen = DiscriminatorSettings(network=network, epochs=epochs)
        return finding_modules() + discriminator_modules(chosen)

    def answer_types(self, schema: Schema) -> Iterable[str]:
        return [TRUTH]

    def describe(self, value: Any, kind: str, input: Subject) -> str:
        return explanation.describe(value, kind, input)

    def draw(self, file: Path, input: Subject, steps: Sequence[Step], out: Path) -> None:
        explanation.mark(file, input, steps, out)

    def breakdown(
        self, scored: Sequence[tuple[str, str, bool]], published: bool
    ) -> Mapping[str, list[dict[str, Any]]]:
        return tables(scored, published)

    def slow_reader(self, schema: Schema) -> tuple[str, Callable[[bytes], Any]] | None:
        if schema["annotations"]:
            return None
        from progsmith.languages.charts.reader.read import read_file

        return READER, read_file

    def prepare(
        self, inputs: Mapping[str, Any], readings: Mapping[str, Any], schema: Schema
    ) -> Mapping[str, Any]:
        return subjects(inputs, readings, schema)

    def keywords(self, input: Subject) -> Iterable[str]:
        return labels(input.chart).values()

    def kind(self, input: Subject) -> str:
        return input.chart.kind

    def bind(self, input: Subject, phrases: Sequence[str]) -> Subject:
        return replace(input, keywords=tuple(find_label(input.chart, each) for each in phrases))


language = Charts(
    "charts",
    input=Subject,
    presets=_PRESETS,
    options={"modules": "measuring", "annotations": False},
    templates=True,
)


@language.generator
def _generate(folder: Path, size: int, seed: int) -> None:
    from progsmith.languages.charts.generator import generate  # It loads matplotlib.

    generate(folder, size, seed)
