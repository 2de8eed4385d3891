"""The scene language: this module is a `Language`."""

from typing import Any

from progsmith.languages.language import Data, Schema
from progsmith.languages.scenes.executor import SceneTables as graders
from progsmith.languages.scenes.folder import read
from progsmith.languages.scenes.generator import generate
from progsmith.languages.scenes.modules import OBJECT, OBJECTS, TRUTH
from progsmith.languages.scenes.modules import scene_library as library
from progsmith.languages.scenes.scene import Scene, find_schema
from progsmith.languages.scenes.scene import read_scenes as read_inputs

__all__ = ["describe", "generate", "graders", "library", "read", "read_inputs", "schema"]


def schema(data: Data) -> Schema:
    return find_schema(data.inputs.values())


def describe(value: Any, kind: str, item: Scene) -> str:
    if kind == OBJECT:
        return f"#{value} ({', '.join(item.objects[value].values())})"
    if kind == OBJECTS:
        return "{" + ", ".join(f"#{position}" for position in sorted(value)) + "}"
    if kind == TRUTH:
        return "yes" if value else "no"
    return str(value)
