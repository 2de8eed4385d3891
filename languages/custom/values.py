"""Wrap any value of a user's module so that it can be compared, and looked up by its content."""

import contextlib
import math
from collections.abc import Hashable, Mapping, Set
from typing import Any

import cloudpickle
import numpy as np

_BY_IDENTITY: Any = object.__hash__


class Keyed:
    """A value that is told from others by its `key`, and so needs no wrapping."""

    key: Hashable

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keyed) and type(other) is type(self) and self.key == other.key


_PLAIN = (bool, int, str, frozenset)


class Hashed:
    __slots__ = ("content", "hash", "value")

    def __init__(self, value: Any) -> None:
        self.value, self.content = value, content_of(value)
        self.hash = hash(self.content)

    def __hash__(self) -> int:
        return self.hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Hashed) and self.hash == other.hash and self.content == other.content
        )

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Hashed, (self.value,)  # Another process hashes text in another way.


def hashed(value: Any) -> Any:
    """Return None for no value, which a number that is not finite also is."""
    if isinstance(value, Keyed) or type(value) in _PLAIN:
        return value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, _PLAIN) else Hashed(value)


def unwrapped(wrapped: Any) -> Any:
    return wrapped.value if isinstance(wrapped, Hashed) else wrapped


def content_of(value: Any) -> Hashable:
    if hasattr(value, "detach"):  # A torch tensor.
        value = value.detach().cpu().numpy()
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, value.dtype.str, value.tobytes()
    if isinstance(value, list | tuple):
        return tuple(map(content_of, value))
    if isinstance(value, Set):
        return frozenset(value)
    if isinstance(value, Hashable) and type(value).__hash__ is not _BY_IDENTITY:
        with contextlib.suppress(TypeError):
            hash(value)
            return value
    if isinstance(value, Mapping):
        return tuple((key, content_of(inner)) for key, inner in value.items())
    return bytes(cloudpickle.dumps(value))
