"""The scene modules, built from the attributes and relations in the data.

These plain functions say what each module means. `executor` computes the same on bit masks.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

from progsmith.languages.language import Schema
from progsmith.languages.library import Library
from progsmith.languages.module import Module, Undefined, in_brackets
from progsmith.languages.scenes.scene import Scene

OBJECTS, OBJECT, INTEGER, TRUTH = "objects", "object", "integer", "truth"
Objects = frozenset[int]


class Op(IntEnum):
    """How the executor computes a module."""

    MASK = 1
    FILTER = 2
    LOOK_UP = 3
    QUERY = 4
    UNIQUE = 5
    UNION = 6
    INTERSECT = 7
    COUNT = 8
    EXIST = 9
    EQUAL = 10
    LESS = 11
    GREATER = 12


@dataclass(frozen=True)
class SceneModule(Module):
    op: Op


def scene_library(schema: Schema) -> Library:
    return Library(scene_modules(schema), answer_types(schema))


def answer_types(schema: Schema) -> list[str]:
    return [INTEGER, TRUTH, *map(value_type, schema["attributes"])]


def value_type(attribute: str) -> str:
    return f"{attribute} value"


def scene_modules(schema: Schema) -> Iterator[SceneModule]:
    yield SceneModule("scene", (), OBJECTS, _everything, Op.MASK)
    yield SceneModule("unique", (OBJECTS,), OBJECT, _unique, Op.UNIQUE)
    yield SceneModule("count", (OBJECTS,), INTEGER, partial(_apply, len), Op.COUNT)
    yield SceneModule("exist", (OBJECTS,), TRUTH, partial(_apply, bool), Op.EXIST)
    yield _binary("union", OBJECTS, OBJECTS, operator.or_, Op.UNION)
    yield _binary("intersect", OBJECTS, OBJECTS, operator.and_, Op.INTERSECT)
    yield _binary("equal_integer", INTEGER, TRUTH, operator.eq, Op.EQUAL)
    yield _binary("less_than", INTEGER, TRUTH, operator.lt, Op.LESS)
    yield _binary("greater_than", INTEGER, TRUTH, operator.gt, Op.GREATER)
    for relation in schema["relations"]:
        relate = partial(_relate, relation)
        yield SceneModule(f"relate[{relation}]", (OBJECT,), OBJECTS, relate, Op.LOOK_UP)
    for attribute, values in schema["attributes"].items():
        kind = value_type(attribute)
        same, query = partial(_same, attribute), partial(_query, attribute)
        yield SceneModule(f"same_{attribute}", (OBJECT,), OBJECTS, same, Op.LOOK_UP)
        yield SceneModule(f"query_{attribute}", (OBJECT,), kind, query, Op.QUERY)
        equal = "equal_integer_value" if attribute == "integer" else f"equal_{attribute}"
        yield _binary(equal, kind, TRUTH, operator.eq, Op.EQUAL)
        for value in values:
            name = f"filter_{attribute}{in_brackets(value)}"
            keep = partial(_filter, attribute, value)
            yield SceneModule(name, (OBJECTS,), OBJECTS, keep, Op.FILTER)


def _binary(name: str, takes: str, gives: str, function: Callable[..., Any], op: Op) -> SceneModule:
    return SceneModule(name, (takes, takes), gives, partial(_apply, function), op)


def _apply(function: Callable[..., Any], _: Scene, *arguments: Any) -> Any:
    return function(*arguments)


def _everything(scene: Scene) -> Objects:
    return frozenset(range(len(scene.objects)))


def _unique(_: Scene, objects: Objects) -> int:
    if len(objects) != 1:
        raise Undefined(f"unique needs one object, but got {len(objects)}")
    return min(objects)


def _filter(attribute: str, value: str, scene: Scene, objects: Objects) -> Objects:
    return frozenset(at for at in objects if scene.objects[at].get(attribute) == value)


def _relate(relation: str, scene: Scene, anchor: int) -> Objects:
    if relation not in scene.relations:
        raise Undefined(f"the scene has no relation '{relation}'")
    return frozenset(scene.relations[relation][anchor])


def _query(attribute: str, scene: Scene, anchor: int) -> str:
    if attribute not in scene.objects[anchor]:
        raise Undefined(f"object {anchor} has no {attribute}")
    return scene.objects[anchor][attribute]


def _same(attribute: str, scene: Scene, anchor: int) -> Objects:
    value = _query(attribute, scene, anchor)
    return _filter(attribute, value, scene, _everything(scene)) - {anchor}
