"""A module is a name, a type and a function, declared once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

UNTRAINED = 0
"""The network of a module that a search has yet to train. Frozen ones count from 1."""


Call = tuple[Any, ...]
"""An input, and then the value of each argument."""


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

    @property
    def weights(self) -> Mapping[str, Any]:
        """Only a `Trainable` module has any."""
        return {}

    def can_take(self, kind: str) -> bool:
        return any(kind in wanted.split("|") for wanted in self.takes)

    def on_each(self, calls: Sequence[Call]) -> list[Any]:
        """Return the result of each call, or None where it has none."""
        results = []
        for call in calls:
            try:
                results.append(self.function(*call))
            except Undefined:
                results.append(None)
        return results


@runtime_checkable
class Trainable(Protocol):
    """A module with weights. It never changes: training returns a new one."""

    def can_give(self, answer: Any) -> bool: ...

    def with_weights(self, weights: dict[str, Any]) -> Module: ...

    def trained(self, calls: Sequence[Call], answers: Sequence[Any], seed: int) -> Module: ...


def in_brackets(text: str) -> str:
    """Spell a value for a module's name, so that a program that holds it parses back."""
    return f"[{text.replace('%', '%25').replace(']', '%5D')}]"
