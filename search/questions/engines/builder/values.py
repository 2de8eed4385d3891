"""The values that modules have given on one input. Questions about that input share them."""

from collections.abc import Callable, Mapping, Sized
from functools import partial
from typing import Any

from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import NEEDLESS, Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Bound
from progsmith.search.questions.engines.builder.scoring import NONE, TRAITS

GENERAL_TRAITS = IDLE, EMPTY_VALUE = "changes nothing", "empty"
UNDEFINED = -2


class Values:
    """Equal values of one type have one id, so a module runs only once on them."""

    def __init__(self, library: Library, item: Any, trait_rows: Mapping[str, int]) -> None:
        self.library, self.item, self.trait_rows = library, item, trait_rows
        self.by_id: list[Any] = []
        self.traits: list[list[int]] = []
        self.new_traits: set[str] = set()
        """Those that `trait_rows` lacks."""
        self.results: dict[tuple[int, ...], int] = {}
        """The id that each call gave. A call is a function's id, and then its arguments' ids."""
        self._ids: dict[tuple[str, Any], int] = {}
        self._symbols: dict[int, int] = {}
        self._functions: list[tuple[Callable[..., Any], str]] = []

    def function_id(self, symbol: int) -> int:
        at = self._symbols.setdefault(symbol, len(self._functions))
        if at == len(self._functions):
            module = self.library.modules[symbol]
            choice = {"choice": symbol.choice} if isinstance(symbol, Bound) else {}
            self._functions.append((partial(module.call, self.item, **choice), module.gives))
        return at

    def run(self, call: tuple[int, ...]) -> int:
        function, kind = self._functions[call[0]]
        try:
            value = function(*[self.by_id[at] for at in call[1:] if at != NONE])
        except Undefined:
            self.results[call] = UNDEFINED
            return UNDEFINED
        at = self._ids.setdefault(key := (kind, value), len(self.by_id))
        if at == len(self.by_id):
            if NEEDLESS in (labels := self.library.traits(unwrapped(value), kind, self.item)):
                at = self._ids[key] = UNDEFINED
            else:
                self.by_id.append(value)
                self.traits.append(self._rows_of([_general_trait(unwrapped(value)), *labels]))
        self.results[call] = at
        return at

    def _rows_of(self, labels: list[str]) -> list[int]:
        rows = [0] * (TRAITS - 1)
        for at, name in enumerate([*filter(None, labels)][: len(rows)]):
            rows[at] = self.trait_rows.get(name, 0)
            if not rows[at]:
                self.new_traits.add(name)
        return rows


def _general_trait(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        if value in (0, 1):
            return "one" if value else "zero"
        return "negative" if value < 0 else "whole" if value == int(value) else "fraction"
    if isinstance(value, Sized) and not isinstance(value, str):
        return (EMPTY_VALUE, "single", "pair")[len(value)] if len(value) < 3 else "several"
    return ""
