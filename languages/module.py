"""A module is a name, a type and a function, declared once."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from typing import Any, Protocol, Self

import numpy as np

from progsmith.common.arrays import Arrays, Integers
from progsmith.common.errors import InputError
from progsmith.data.answers import Answer
from progsmith.languages.mentions import Mention, Question, checked
from progsmith.languages.user_faults import locating_faults

Call = tuple[Any, ...]
"""An input, and then the value of each argument."""

Bind = Callable[[Any, Question], Iterable[Mention]]
"""Finds, in an input and a question about it, the values that a module may be bound to."""


class Undefined(Exception):
    """A module has no value on this input. The message says why."""


class Crashed(Undefined):
    """A module has no value because its code raised an error."""


class Network(Protocol):
    """What a trainable module answers with. It never changes: training returns a new one."""

    @property
    def epochs(self) -> int: ...

    def can_give(self, answer: Answer) -> bool: ...

    def encode(self, features: Sequence[Any], memo: dict[Any, Any] | None = None) -> Arrays:
        """Stack what the module's function gave. `memo` may keep work for later calls."""

    def trained(
        self,
        data: Arrays,
        answers: Sequence[Answer],
        rows: Integers,
        seed: int,
        device: str,
        epochs: int = 1,
    ) -> Self:
        """Return it after more epochs on these rows of the data."""

    def answers(self, data: Arrays, rows: Integers, device: str) -> Sequence[Any]: ...

    def frozen(self) -> Self:
        """Return it without what only further training needs."""

    def to_arrays(self) -> Arrays: ...

    def with_arrays(self, arrays: Arrays) -> Self: ...


@dataclass(frozen=True)
class Module:
    """Only its fields are public. Its methods are for the search."""

    name: str
    takes: tuple[str, ...]
    """The type of each argument. "a|b" takes either."""
    gives: str
    function: Callable[..., Any]
    """Called with the input, such as a scene, and then the value of each argument."""
    _: KW_ONLY
    batched: Callable[[Sequence[Call]], list[Any]] | None = None
    """The function on many calls at once, with None for each that has no value."""
    network: Network | None = None
    """Makes it trainable. The function then gives the features that the network answers from."""
    copies: int = 0
    """With 0, all questions train the one network. Else so many may each train a copy of it."""
    bind: Bind | None = None
    """Makes it a module for each mention. The function then gets the keyword `choice` too."""
    synonyms: tuple[str, ...] = ()
    """Phrases that start out as meaning it, as its name does."""

    @cached_property
    def call(self) -> Callable[..., Any]:
        """Gives its value for one input and arguments, or raises `Undefined`."""
        return self._answer if self.network else self.function

    def mentions(self, item: Any, question: Question) -> list[Mention]:
        assert self.bind
        with locating_faults(f"bind= of module '{self.name}'", self.bind):
            return [checked(found, question) for found in self.bind(item, question)]

    def bound_to(self, choice: Any) -> "Module":
        function = partial(self.function, choice=choice)
        return Module(self.name + as_written(choice), self.takes, self.gives, function)

    def can_take(self, kind: str) -> bool:
        return any(kind in wanted.split("|") for wanted in self.takes)

    def on_each(self, calls: Sequence[Call]) -> list[Any]:
        """Return the value of each call, or None where it has none."""
        if self.network is None:
            return self.features(calls)
        values = [None] * len(calls) if self.copies else self.features(calls)
        if ran := [at for at, features in enumerate(values) if features is not None]:
            for at, answer in zip(ran, self.answers([values[at] for at in ran]), strict=True):
                values[at] = answer
        return values

    def answers(self, features: Sequence[Any], device: str = "cpu") -> Sequence[Any]:
        """Return what the network makes of each thing that the function gave."""
        assert self.network
        return self.network.answers(self.network.encode(features), np.arange(len(features)), device)

    def features(self, calls: Sequence[Call]) -> list[Any]:
        """Return what the function gives for each call, or None."""
        if self.batched:
            return self.batched(calls)
        results = []
        for call in calls:
            try:
                results.append(self.function(*call))
            except Undefined:
                results.append(None)
        return results

    def forgiving(self) -> "Module":
        """Return the module with an error in its code taken for a lack of value."""
        return replace(self, function=partial(_forgive, self.function), batched=None)

    def _answer(self, *call: Any) -> Any:
        if self.copies:
            raise Undefined(f"{self.name} has not been trained")
        return self.answers([self.function(*call)])[0]


def _forgive(function: Callable[..., Any], /, *call: Any, **choice: Any) -> Any:
    try:
        return function(*call, **choice)
    except InputError as error:
        raise Crashed(str(error)) from None


def as_written(choice: Any) -> str:
    """Spell what a module is bound to, as in column["Attendance"]."""
    return json.dumps(choice if isinstance(choice, tuple) else [choice], ensure_ascii=False)


def read_choice(written: str) -> Any:
    """Invert `as_written`. Raises `ValueError`."""
    parts = json.loads(written)
    if not parts or not all(isinstance(part, str | int | float) for part in parts):
        raise ValueError(written)
    return tuple(parts) if parts[1:] else parts[0]


def in_brackets(text: str) -> str:
    """Spell a value for a module's name, so that a program that holds it parses back."""
    return f"[{text.replace('%', '%25').replace(']', '%5D')}]"
