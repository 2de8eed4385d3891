"""A module is a name, a type and a function, declared once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

UNTRAINED = 0
"""The network of a module that a search has yet to train. Frozen ones count from 1."""


class Undefined(Exception):
    """A module has no value on this input. The message says why."""


@dataclass(frozen=True)
class Module:
    name: str
    takes: tuple[str, ...]
    """The type of each argument. "a|b" takes either."""
    gives: str
    function: Callable[..., Any]
    """Called with the input, such as a scene, and then the value of each argument."""
    network: int | None = field(default=None, kw_only=True)
    """Set where the function gives a `Sight`, from which the network of this number answers."""
