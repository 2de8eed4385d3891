"""Read a user's function or torch module: its name, what it takes and what it gives."""

import inspect
import numbers
import re
import types
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from progsmith.common.errors import InputError
from progsmith.data.answers import SETS, Result
from progsmith.languages.module import Bind
from progsmith.languages.user_faults import locating_faults, place_of

Each = Iterable[Any] | Callable[[Any], Iterable[Any]]


@dataclass(frozen=True)
class Declaration:
    name: str
    code: Any
    parameters: tuple[str | None, ...]
    """The type of each positional parameter, or None for one that gets the input."""
    gives: str
    classes: tuple[type, ...]
    """What a result may be."""
    each: Each | None = None
    keyword: str | None = None
    """The parameter that gets a choice from `each` or `bind`."""
    batched: bool = False
    labels: tuple[Any, ...] = ()
    """The answers among which a torch module chooses."""
    copies: int = 0
    bind: Bind | None = None
    synonyms: tuple[str, ...] = ()

    @property
    def takes(self) -> tuple[str, ...]:
        return tuple(filter(None, self.parameters))

    @cached_property
    def inputs_at(self) -> list[int]:
        """The positions of the parameters that get the input."""
        return [at for at, kind in enumerate(self.parameters) if kind is None]

    def can_give(self, value: Any) -> bool:
        classes = self.classes
        if isinstance(value, bool):
            return bool in classes or object in classes
        return isinstance(value, classes) or (float in classes and isinstance(value, numbers.Real))

    def fault(self, cause: str) -> str:
        return f"{place_of(self.code)}: module '{self.name}' {cause}"


def declare(
    code: Any,
    input: str,
    *,
    name: str | None = None,
    each: Each | None = None,
    batched: bool = False,
    takes: Iterable[Any] | None = None,
    gives: Any = None,
    copies: int = 0,
    bind: Bind | None = None,
    synonyms: Iterable[str] = (),
) -> Declaration:
    name = name or getattr(code, "__name__", "").lower()
    try:
        if not re.fullmatch(r"[^\W_]\w*", name):
            raise InputError("needs a name of letters, digits and _. Give it one with name=")
        if bind and (each is not None or batched):
            raise InputError("has bind=, so it can have neither each= nor batched=")
        keyword, labels, has_choices = None, (), each is not None or bind is not None
        if isinstance(code, type):
            labels = _labels(code, takes, gives, has_choices or batched)
        else:
            takes, gives, keyword = _signature(code, batched, has_choices)
        parameters = tuple(None if kind_of(t) == input else _wanted_kind(t) for t in takes or ())
        if copies < 0 or (copies and not labels):
            raise InputError("can have copies= only as a torch module, and no fewer than 0")
        if not kind_of(gives) or "|" in kind_of(gives) or kind_of(gives) == input:
            raise InputError("must give one type, which is not the input's. Use typing.NewType")
    except InputError as error:
        raise InputError(f"{place_of(code)}: module '{name}' {error}") from None
    each = each if each is None or callable(each) else list(each)
    kind, classes = kind_of(gives), _classes_of(gives)
    phrases = (synonyms,) if isinstance(synonyms, str) else tuple(synonyms)
    return Declaration(
        name, code, parameters, kind, classes, each, keyword, batched, labels, copies, bind, phrases
    )


def _signature(code: Any, batched: bool, has_choices: bool) -> tuple[list[Any], Any, str | None]:
    with locating_faults("has a type hint that", code):
        hints, parameters = typing.get_type_hints(code), inspect.signature(code).parameters.values()
    required = [p for p in parameters if p.default is p.empty]
    keywords = [p.name for p in required if p.kind is p.KEYWORD_ONLY]
    if len(keywords) != has_choices:
        raise InputError("needs one keyword-only parameter for each= or bind=, and otherwise none")
    names = [*(p.name for p in required if p.name not in keywords), "return"]
    if untyped := [name for name in names if name not in hints]:
        raise InputError(f"needs a type for '{untyped[0]}', as in: def count(rows: Rows) -> int")
    *takes, gives = (_entry(hints[name], name) if batched else hints[name] for name in names)
    if not takes and batched:
        raise InputError("is batched, so it needs a parameter")
    return takes, gives, keywords[0] if keywords else None


def _entry(annotation: Any, name: str) -> Any:
    if len(arguments := typing.get_args(annotation)) != 1:
        raise InputError(f"is batched, so the type of '{name}' must be written list[...]")
    return arguments[0]


def _labels(code: type, takes: Any, gives: Any, has_other_options: bool) -> tuple[Any, ...]:
    labels = (False, True) if gives is bool else _literals(gives)
    if not hasattr(code, "state_dict") or not takes or len(labels) < 2 or has_other_options:
        raise InputError(
            "is a class, so it must be a torch module, declared as in "
            '@language.module(takes=[Point], gives=bool) or with gives=Literal["a", "b"]'
        )
    return labels


def kind_of(annotation: Any) -> str:
    """Return a type's name, with "|" between the members of a union. None is left out."""
    return "|".join(dict.fromkeys(map(_name, _members(annotation))))


def answer_kinds(annotation: Any) -> list[str]:
    if not all(
        issubclass(given, (int, float, str, *SETS, Result)) for given in _classes_of(annotation)
    ):
        raise InputError(f"An answer is a bool, int, float, str or set, not {kind_of(annotation)}.")
    return kind_of(annotation).split("|")


def _wanted_kind(annotation: Any) -> str:
    """Like `kind_of`, for a parameter. As in Python's own typing, an int will do for a float."""
    kinds = kind_of(annotation).split("|")
    return "|".join([*kinds, "int"] if "float" in kinds and "int" not in kinds else kinds)


def _classes_of(annotation: Any) -> tuple[type, ...]:
    """Return the classes that a value of this type may have."""
    found: list[type] = []
    for member in _members(annotation):
        if isinstance(member, typing.NewType):
            found += _classes_of(member.__supertype__)
        elif labels := _literals(member):
            found += map(type, labels)
        else:
            origin = typing.get_origin(member) or member
            found.append(origin if isinstance(origin, type) and origin is not Any else object)
    return tuple(found)


def _literals(annotation: Any) -> tuple[Any, ...]:
    return typing.get_args(annotation) if typing.get_origin(annotation) is typing.Literal else ()


def _members(annotation: Any) -> list[Any]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    members = typing.get_args(annotation) if is_union else [annotation]
    return [member for member in members if member not in (None, type(None))]


def _name(member: Any) -> str:
    if labels := _literals(member):
        return type(labels[0]).__name__
    if isinstance(member, typing.NewType | type):
        return str(member.__name__)
    return str(member).replace("typing.", "").replace(" | ", " or ")
