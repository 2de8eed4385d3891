"""A declared language, as the search wants one: an `Adapter` is a `languages.language.Language`."""

import hashlib
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError
from progsmith.common.files import check_size
from progsmith.data.inputs import READERS
from progsmith.data.questions import Triplet, find_questions, input_name, read_examples
from progsmith.languages.blame import blaming, place_of
from progsmith.languages.custom.modules import find_choices, modules_of
from progsmith.languages.custom.values import released
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.language import Data, Grader, Schema
from progsmith.languages.library import Library

if TYPE_CHECKING:
    from progsmith.languages.custom.language import Language


class Adapter:
    def __init__(self, language: "Language") -> None:
        self.name, self._language = language.name, language
        self._readers = language._readers or READERS
        self.PRESETS = {"default": language._settings}
        self.generate = language._generate

    def read(self, path: Path, *, need_answers: bool, split: str = "train") -> Data:
        file = find_questions(path, split)
        if self._language._splitter:
            return self._read_self_contained(file, need_answers)
        files = self._input_files(file)
        only = next(iter(files)) if len(files) == 1 else None
        examples = read_examples(file, need_answers=need_answers, default_input=only)
        aliases = {own.name.casefold(): name for name, own in files.items()}
        aliases |= {name.casefold(): name for name in files}
        examples = [replace(e, input=aliases.get(e.input.casefold(), e.input)) for e in examples]
        inputs = {name: self._read_input(own) for name, own in files.items()}
        contents = {n: hashlib.sha256(own.read_bytes()).hexdigest() for n, own in files.items()}
        return Data(examples, inputs, file, next(iter(files.values())).parent, contents)

    def read_inputs(self, path: Path) -> Mapping[str, Any]:
        if self._language._splitter:
            raise InputError(f"{path}: a question in '{self.name}' holds its own input.")
        return {input_name(path.stem): self._read_input(path)}

    def split(self, question: str) -> tuple[str, Mapping[str, Any]]:
        """Return the text that the models read, and the input that the question holds, if any."""
        if (splitter := self._language._splitter) is None:
            return question, {}
        with blaming("the splitter", splitter):
            text, item = splitter(question)
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"{place_of(splitter)}: the splitter must return (text, input)")
        return " ".join(text.split()), {question: item}

    def schema(self, data: Data) -> Schema:
        families = (own for own in self._language._declarations if own.each is not None)
        return {"choices": {own.name: find_choices(own, data.inputs.values()) for own in families}}

    def library(self, schema: Schema) -> Library:
        choices, declarations = schema["choices"], self._language._declarations
        modules = (m for own in declarations for m in modules_of(own, choices.get(own.name)))
        return Library(modules, self._language._answers)

    def graders(self, schema: Schema, inputs: Mapping[str, Any]) -> Callable[[Triplet], Grader]:
        return partial(Interpreter.of, self.library(schema), inputs)

    def describe(self, value: Any, kind: str, item: Any) -> str:
        value = released(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list | tuple | set | frozenset) and len(value) > 3:
            return f"{len(value)} items"
        if isinstance(value, float):
            return f"{value:.10g}"
        return value if isinstance(value, str) else f"{reprlib.repr(value):.200}"

    def _read_self_contained(self, file: Path, need_answers: bool) -> Data:
        """Each input is named by the question that held it."""
        examples, inputs = [], dict[str, Any]()
        for example in read_examples(file, need_answers=need_answers, default_input="-"):
            text, own = self.split(example.question)
            examples.append(replace(example, question=text, input=example.question))
            inputs |= own
        return Data(examples, inputs, file, file, contents={})

    def _input_files(self, questions: Path) -> dict[str, Path]:
        folder = questions.parent
        folder = folder / "inputs" if (folder / "inputs").is_dir() else folder
        files: dict[str, Path] = {}
        for file in sorted(folder.iterdir()):
            is_input = file.suffix.lower() in self._readers and not file.name.startswith(".")
            if not is_input or file == questions or "questions" in file.stem.lower():
                continue
            if (other := files.setdefault(input_name(file.stem), file)) != file:
                raise InputError(f"{folder}: {other.name} and {file.name} name the same input")
        if not files:
            raise InputError(f"{folder}: no inputs. Expected {', '.join(self._readers)} files.")
        return files

    def _read_input(self, path: Path) -> Any:
        check_size(path)
        if (reader := self._readers.get(path.suffix.lower())) is None:
            raise InputError(f"{path}: '{self.name}' reads only {', '.join(self._readers)} files")
        with blaming(f"reading {path}", reader):
            return reader(path)
