"""What the search makes of a Python type annotation."""

import numbers
import types
import typing
from typing import Any

ANSWER_CLASSES = (bool, int, float, str)


def kind_of(annotation: Any) -> str:
    """Return a type's name, with "|" between the members of a union. None is left out."""
    return "|".join(dict.fromkeys(map(_name, _members(annotation))))


def wanted_kind(annotation: Any) -> str:
    """Like `kind_of`, for a parameter. As in Python's own typing, an int will do for a float."""
    kinds = kind_of(annotation).split("|")
    return "|".join([*kinds, "int"] if "float" in kinds and "int" not in kinds else kinds)


def classes_of(annotation: Any) -> tuple[type, ...]:
    """Return the classes that a value of this type may have."""
    found: list[type] = []
    for member in _members(annotation):
        if isinstance(member, typing.NewType):
            found += classes_of(member.__supertype__)
        elif labels := labels_of(member):
            found += map(type, labels)
        else:
            origin = typing.get_origin(member) or member
            found.append(origin if isinstance(origin, type) and origin is not Any else object)
    return tuple(found)


def labels_of(annotation: Any) -> tuple[Any, ...]:
    return typing.get_args(annotation) if typing.get_origin(annotation) is typing.Literal else ()


def is_of(value: Any, classes: tuple[type, ...]) -> bool:
    if isinstance(value, bool):
        return bool in classes or object in classes
    return isinstance(value, classes) or (float in classes and isinstance(value, numbers.Real))


def _members(annotation: Any) -> list[Any]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    members = typing.get_args(annotation) if is_union else [annotation]
    return [member for member in members if member not in (None, type(None))]


def _name(member: Any) -> str:
    if labels := labels_of(member):
        return type(labels[0]).__name__
    if isinstance(member, typing.NewType | type):
        return str(member.__name__)
    return str(member).replace("typing.", "").replace(" | ", " or ")
