"""A module is a name, a type and a function, declared once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


class Undefined(Exception):
    """A module has no value on this input. The message says why."""


@dataclass(frozen=True)
class Module:
    name: str
    takes: tuple[str, ...]
    gives: str
    function: Callable[..., Any]
    """Called with the input, such as a scene, and then the value of each argument."""
