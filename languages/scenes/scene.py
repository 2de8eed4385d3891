"""A scene, and the reader of CLEVR's scenes format."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.files import read_json
from progsmith.data.answers import normalise
from progsmith.data.questions import input_name, origin_of
from progsmith.languages.inputs import Inputs
from progsmith.languages.language import Schema

MAX_OBJECTS = 63
MAX_VALUES = 64
"""An attribute with more values than this is taken for an identifier, and gets no modules."""


@dataclass(frozen=True, slots=True)
class Scene:
    objects: tuple[dict[str, str], ...]
    """Each object's attributes."""
    relations: dict[str, tuple[tuple[int, ...], ...]]
    """relations["left"][i] lists the objects to the left of object i."""


def read_scenes(path: Path) -> Inputs:
    """Read a file of scenes, or of one scene, by `image_index`."""
    content = read_json(path)
    if isinstance(content, dict):
        content = [content] if "objects" in content else content.get("scenes")
    if not isinstance(content, list) or not content:
        raise InputError(f"{path}: expected a list under 'scenes', or one scene with 'objects'")
    scenes: dict[str, Scene] = {}
    origins = {}
    for position, record in enumerate(content):
        if not isinstance(record, dict):
            raise InputError(f"{path}, scene {position}: expected an object in braces")
        name = input_name(record.get("image_index", position))
        try:
            if name in scenes:
                raise InputError("two scenes have this image_index")
            scenes[name], origins[name] = _scene(record), origin_of(record)
        except InputError as error:
            raise InputError(f"{path}, scene {name}: {error}") from None
    return Inputs(scenes, path, origins=origins)


def find_schema(scenes: Iterable[Scene]) -> Schema:
    """List the attributes, with their values, and the relations."""
    values: dict[str, set[str]] = {}
    relations: set[str] = set()
    for scene in scenes:
        relations.update(scene.relations)
        for thing in scene.objects:
            for attribute, value in thing.items():
                values.setdefault(attribute, set()).add(value)
    kept = sorted(name for name, found in values.items() if len(found) <= MAX_VALUES)
    return {
        "attributes": {name: sorted(values[name]) for name in kept},
        "relations": sorted(relations),
    }


def _scene(record: dict[str, Any]) -> Scene:
    objects = record.get("objects")
    # CLEVR's files have the first key, and its README describes the second.
    relations = record.get("relationships") or record.get("relations") or {}
    if not isinstance(objects, list) or not all(isinstance(thing, dict) for thing in objects):
        raise InputError("'objects' must be a list of objects in braces")
    if len(objects) > MAX_OBJECTS:
        raise InputError(f"{len(objects)} objects; the limit is {MAX_OBJECTS}")
    if not isinstance(relations, dict):
        raise InputError("'relationships' must map each relation to its lists")
    return Scene(
        tuple(_attributes(thing) for thing in objects),
        {_name(name): _related(name, relations[name], len(objects)) for name in sorted(relations)},
    )


def _attributes(thing: dict[str, Any]) -> dict[str, str]:
    """Keep text, truth values and integers. Decimals and lists are geometry, and go unread."""
    kept = ((k, v) for k, v in thing.items() if isinstance(v, str | int) and str(v).strip())
    return dict(sorted((_name(name), _value(value)) for name, value in kept))


def _related(name: str, lists: Any, size: int) -> tuple[tuple[int, ...], ...]:
    if not isinstance(lists, list) or len(lists) != size:
        raise InputError(f"relation '{name}' must have one list for each of the {size} objects")
    spelt = {text: at for at in range(size) for text in (f"{at}", f"{at}.0")}
    for position, others in enumerate(lists):
        if not isinstance(others, list) or not all(str(other) in spelt for other in others):
            raise InputError(
                f"relation '{name}' of object {position} must list numbers from 0 to {size - 1}"
            )
    return tuple(tuple(sorted({spelt[str(other)] for other in others})) for others in lists)


@functools.lru_cache(maxsize=4096)
def _name(text: str) -> str:
    return re.sub(r"\W+", "_", text.strip().casefold())


@functools.lru_cache(maxsize=4096, typed=True)
def _value(written: str | int) -> str:
    answer = normalise(written)
    return answer if isinstance(answer, str) else str(written).strip()
