"""A way to declare modules before there is a language."""

from collections.abc import Callable
from typing import Any, TypeVar

_C = TypeVar("_C", bound=Callable[..., Any])


class Declarations(list[tuple[Callable[..., Any], dict[str, Any]]]):
    """Functions in order, each with its options for `Language.module`."""

    def __call__(self, **options: Any) -> Callable[[_C], _C]:
        def add(function: _C) -> _C:
            self.append((function, options))
            return function

        return add
