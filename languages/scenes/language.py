"""The language of questions about scenes."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.files import require_path
from progsmith.languages.inputs import Inputs
from progsmith.languages.interpreter import Graders
from progsmith.languages.language import Language, Schema, Settings
from progsmith.languages.module import Module
from progsmith.languages.scenes import folder
from progsmith.languages.scenes.executor import SceneTables
from progsmith.languages.scenes.generator import generate
from progsmith.languages.scenes.modules import OBJECT, OBJECTS, answer_types, scene_modules
from progsmith.languages.scenes.scene import Scene, find_schema, read_scenes


class Scenes(Language):
    def find_questions(self, data: Path, split: str) -> Path:
        return folder.questions_file(data, split)

    def find_inputs(self, questions: Path, named: Collection[str]) -> Inputs:
        return self.read_inputs(folder.scenes_file(questions))

    def read_inputs(self, file: Path) -> Inputs:
        return read_scenes(require_path(file))

    def find_schema(self, inputs: Mapping[str, Any], settings: Settings) -> Schema:
        added = super().find_schema(inputs, settings)
        return find_schema(inputs.values()) | (added if added["choices"] else {})

    def modules(self, schema: Schema, settings: Settings) -> Iterable[Module]:
        built_in, added = [*scene_modules(schema)], [*super().modules(schema, settings)]
        if taken := {module.name for module in built_in} & {module.name for module in added}:
            raise InputError(f"Language '{self.name}': two modules are named '{min(taken)}'")
        return [*built_in, *added]

    def answer_types(self, schema: Schema) -> Iterable[str]:
        return [*answer_types(schema), *super().answer_types(schema)]

    def fast_grader(self, schema: Schema, inputs: Mapping[str, Any]) -> Graders | None:
        """The executor knows no module that a user has added."""
        return None if [*super().modules(schema, {})] else SceneTables(schema, inputs)

    def describe(self, value: Any, kind: str, input: Scene) -> str:
        if kind == OBJECT:
            return f"#{value} ({', '.join(input.objects[value].values())})"
        if kind == OBJECTS:
            return "{" + ", ".join(f"#{position}" for position in sorted(value)) + "}"
        return super().describe(value, kind, input)


language = Scenes("scenes", input=Scene)
language.generator(generate)
