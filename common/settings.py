"""Settings are frozen dataclasses, one beside each part. This fills them from users' text."""

import dataclasses
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from progsmith.common.errors import InputError, require_known, suggest
from progsmith.common.files import read_toml

_S = TypeVar("_S")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def setting(default: _S, meaning: str, low: float = 0, high: float = 1e9) -> _S:
    """Declare a field with its meaning and, for a number, its range."""
    return dataclasses.field(default=default, metadata={"meaning": meaning, "range": (low, high)})


def flatten(settings: Any) -> dict[str, Any]:
    """Return each setting's value under its dotted name, from dataclasses or nested mappings."""
    items = settings if isinstance(settings, Mapping) else vars(settings)
    flat: dict[str, Any] = {}
    for name, value in items.items():
        if isinstance(value, Mapping) or dataclasses.is_dataclass(value):
            flat |= {f"{name}.{inner}": leaf for inner, leaf in flatten(value).items()}
        else:
            flat[name] = value
    return flat


def configure(
    defaults: _S,
    changes: Mapping[str, Any],
    presets: Mapping[str, Mapping[str, Any]] | None = None,
) -> _S:
    """Apply the preset that `changes` names, if any, and then the other changes."""
    presets = {"default": {}, **(presets or {})}
    changes = {name.strip().lower(): value for name, value in flatten(changes).items()}
    preset = require_known("preset", str(changes.pop("preset", "default")).lower(), presets)
    known = flatten(defaults)
    for name, value in {**presets[preset], **changes}.items():
        if name not in known:
            same_ending = [full for full in known if full.endswith(f".{name}")]
            hint = suggest(name, same_ending or [*known, "preset"])
            raise InputError(f"Unknown setting '{name}'. {hint}")
        defaults = _replace(defaults, name.split("."), name, value)
    return defaults


def gather(
    config: str | os.PathLike[str] | None,
    settings: Mapping[str, Any] | None,
    flags: Mapping[str, Any],
) -> dict[str, Any]:
    """Merge a file, then settings, then the flags that stand for settings and were given."""
    given = {name: value for name, value in flags.items() if value is not None}
    sources = map(flatten, (read_toml(Path(config)) if config else {}, settings or {}, given))
    return {name.strip().lower(): value for source in sources for name, value in source.items()}


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """Split each `KEY=VALUE`."""
    changes = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write it as --set {assignment}=VALUE")
        changes[name] = value.strip()
    return changes


def _replace(part: Any, path: list[str], name: str, value: Any) -> Any:
    head, *rest = path
    if isinstance(part, Mapping):
        key = ".".join(path)
        return {**part, key: _convert(name, value, type(part[key]), -1e300, 1e300)}
    current = getattr(part, head)
    if rest:
        return dataclasses.replace(part, **{head: _replace(current, rest, name, value)})
    field = next(field for field in dataclasses.fields(part) if field.name == head)
    low, high = field.metadata.get("range", (-math.inf, math.inf))
    return dataclasses.replace(part, **{head: _convert(name, value, type(current), low, high)})


def _convert(name: str, value: Any, kind: type, low: float, high: float) -> Any:
    if kind is str:
        return str(value)
    if kind is bool:
        if str(value).lower() not in _BOOLEANS:
            raise InputError(f"Setting '{name}' must be true or false, not '{value}'.")
        return _BOOLEANS[str(value).lower()]
    try:
        number = kind(str(value))
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        noun = "a whole number" if kind is int else "a number"
        span = f"from {low:,.10g} to {high:,.10g}"
        raise InputError(f"Setting '{name}' must be {noun} {span}, not '{value}'.")
    return number
