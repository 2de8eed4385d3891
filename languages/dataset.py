"""The questions of a run: those to learn from, and those to validate on."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from progsmith.common.addresses import without_password
from progsmith.common.errors import InputError
from progsmith.data.questions import Example, Triplet, group, read_examples
from progsmith.languages.inputs import Inputs
from progsmith.languages.language import Language

_UNNAMED = "\0"


@dataclass(frozen=True)
class Data:
    examples: list[Example]
    file: Path
    inputs: Inputs

    def fault(self, example: Example) -> str | None:
        """Say why an example has no input to run a program on."""
        if example.input in self.inputs.faults or example.input in self.inputs:
            return self.inputs.faults.get(example.input)
        return f"{self.file}, {example.place}: input {example.input} is not in {self.inputs.path}"

    def require_inputs(self) -> None:
        for example in self.examples:
            if example.input not in self.inputs and example.input not in self.inputs.faults:
                raise InputError(self.fault(example))


@dataclass(frozen=True)
class Dataset:
    triplets: list[Triplet]
    inputs: Inputs
    """Those of the triplets."""
    valid: Data

    @classmethod
    def split(cls, data: Data, held_out: Sequence[bool], by_input: bool = False) -> "Dataset":
        """Group the examples that are not held out. One whose input cannot be used is left out."""
        sides = list(zip(data.examples, held_out, strict=True))
        training = [
            example for example, is_held in sides if not is_held and not data.fault(example)
        ]
        if not training:
            raise InputError(f"No question is left to learn from. {data.fault(data.examples[0])}")
        valid = replace(data, examples=[example for example, is_held in sides if is_held])
        return cls(group(training, by_input), data.inputs, valid)


def read_data(language: Language, path: Path, *, need_answers: bool, split: str = "train") -> Data:
    """Read a data folder, or a questions file with the inputs that go with it."""
    file = language.find_questions(path, split)
    examples = read_examples(
        file,
        need_answers=need_answers,
        default_input=_UNNAMED,
        word_problems=language._splitter is not None,
    )
    examples = [_with_answer_read(language, example, file) for example in examples]
    if language._splitter:
        return _self_contained(language, examples, file)

    named = {example.input for example in examples} - {_UNNAMED}
    inputs = language.find_inputs(file, named)
    names = [*dict.fromkeys([*inputs, *inputs.faults])]
    spellings = {source.name.casefold(): name for name, source in inputs.files.items()}
    spellings |= {name.casefold(): name for name in names}
    spellings |= {_UNNAMED: names[0]} if len(names) == 1 else {}
    for at, example in enumerate(examples):
        if example.input in inputs:
            _require_same_origin(example, file, inputs)
            continue
        written = without_password(example.input)
        name = written if written in inputs else spellings.get(written.casefold(), written)
        if name == _UNNAMED:
            raise InputError(f"{file}, {example.place}: 'input' is missing")
        examples[at] = replace(example, input=name)
    return Data(examples, file, inputs)


def held_out(data: Data, share: float) -> list[bool]:
    """Choose by the text alone, so that appended questions move no other. The first trains."""
    questions = [example.question for example in data.examples]
    return [zlib.crc32(q.encode()) < share * 2**32 and q != questions[0] for q in questions]


def _with_answer_read(language: Language, example: Example, file: Path) -> Example:
    if example.answer is None:
        return example
    try:
        answer = language.read_answer(example.answer)
    except InputError as error:
        raise InputError(f"{file}, {example.place}: {error}") from None
    if answer is example.answer:
        return example
    return replace(example, answer=answer, written=example.answer)


def _require_same_origin(example: Example, file: Path, inputs: Inputs) -> None:
    theirs = inputs.origins.get(example.input)
    if not (example.origin and theirs) or example.origin == theirs:
        return
    if Path(example.origin).stem != Path(theirs).stem:  # The folder and the format may differ.
        raise InputError(
            f"{file}, {example.place}: it is about {example.origin}, but input {example.input} of "
            f"{inputs.path} is {theirs}. The two files are of different splits."
        )


def _self_contained(language: Language, examples: list[Example], file: Path) -> Data:
    """Each input is named by the question that held it."""
    inputs = Inputs({}, file, fingerprints={})
    for at, example in enumerate(examples):
        text, held = language._split(example.question)
        examples[at] = replace(example, question=text, input=example.question)
        inputs.update(held)
    return Data(examples, file, inputs)
