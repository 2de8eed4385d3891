"""A grammar is rules, each with a type, a cost and a differentiable meaning."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


def no_parameters(rng: np.random.Generator) -> Vector:
    return np.zeros(0, np.float32)


@dataclass(frozen=True)
class Rule:
    """One way to expand the non-terminal `symbol`.

    `meaning(parameters, inputs, *arguments)` gets each argument as a function of the inputs, so
    that a rule such as Fold may call it many times, or on other inputs.
    """

    name: str
    symbol: str
    arguments: tuple[str, ...]
    meaning: Callable[..., Any]
    cost: float = 1.0
    initial: Callable[[np.random.Generator], Vector] = no_parameters
    parts: int = 1
    """How many rules it counts as: a ready-made sum counts each of its terms."""
    size: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", len(self.initial(np.random.default_rng(0))))


@dataclass(frozen=True, eq=False)
class Term:
    """A whole program. A term without parameters has not been trained."""

    rule: Rule
    arguments: tuple["Term", ...] = ()
    parameters: Vector | None = None

    def walk(self, place: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], "Term"]]:
        """Yield each subterm in prefix order, with the argument positions that lead to it."""
        yield place, self
        for position, argument in enumerate(self.arguments):
            yield from argument.walk((*place, position))

    def replaced(self, place: tuple[int, ...], subterm: "Term") -> "Term":
        if not place:
            return subterm
        arguments = list(self.arguments)
        arguments[place[0]] = arguments[place[0]].replaced(place[1:], subterm)
        return Term(self.rule, tuple(arguments), self.parameters)

    @property
    def derivation(self) -> tuple[str, ...]:
        """The rules' names in prefix order, which fix the program's shape."""
        return tuple(term.rule.name for _, term in self.walk())

    @property
    def rules(self) -> int:
        return sum(term.rule.parts for _, term in self.walk())

    @property
    def depth(self) -> int:
        return 1 + max((argument.depth for argument in self.arguments), default=0)


class DifferentiableGrammar:
    """Rules by the symbol that they expand.

    `stand_ins` has, for each symbol, a small network to use where that symbol is not yet
    unfolded. A grammar without them must be unfolded to its full depth at once.

    `ready_made` rules are whole programs that need no training. A search scores them first, and
    may add to one, but no graph unfolds to them.
    """

    def __init__(
        self,
        start: str,
        rules: Iterable[Rule],
        stand_ins: Iterable[Rule] = (),
        ready_made: Iterable[Rule] = (),
    ) -> None:
        self.start = start
        self.ready_made: Mapping[str, Rule] = {rule.name: rule for rule in ready_made}
        self.stand_ins: Mapping[str, Rule] = {rule.symbol: rule for rule in stand_ins}
        self.rules: dict[str, dict[str, Rule]] = {}
        for rule in rules:
            self.rules.setdefault(rule.symbol, {})[rule.name] = rule
        self.options = cache(self._options)
        self.cheapest = cache(self._cheapest)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the caches behind when it is sent to a worker."""
        return DifferentiableGrammar, (self.start, *self._kinds_of_rule)

    @property
    def _kinds_of_rule(self) -> tuple[list[Rule], ...]:
        rules = [rule for by_name in self.rules.values() for rule in by_name.values()]
        return rules, [*self.stand_ins.values()], [*self.ready_made.values()]

    def rule(self, symbol: str, name: str) -> Rule:
        return self.ready_made.get(name) or self.rules[symbol][name]

    def with_each(self, change: Callable[[Rule], Rule]) -> "DifferentiableGrammar":
        return type(self)(self.start, *(map(change, rules) for rules in self._kinds_of_rule))

    def _options(self, symbol: str, depth: int) -> tuple[Rule, ...]:
        """Return the rules for `symbol` that can end in a program of at most `depth` levels."""
        if depth < 1:
            return ()
        return tuple(
            rule
            for rule in self.rules.get(symbol, {}).values()
            if all(self.options(argument, depth - 1) for argument in rule.arguments)
        )

    def _cheapest(self, symbol: str, depth: int) -> float:
        """Return the least cost of a program for `symbol` of at most `depth` levels."""
        costs = (self.least_cost(rule, depth) for rule in self.options(symbol, depth))
        return min(costs, default=math.inf)

    def least_cost(self, rule: Rule, depth: int) -> float:
        """Return the least cost of a program of at most `depth` levels that starts with `rule`."""
        return rule.cost + sum(self.cheapest(argument, depth - 1) for argument in rule.arguments)

    def term(self, derivation: Iterable[str]) -> Term:
        """Return the untrained program whose rules, in prefix order, have these names."""
        names = iter(derivation)

        def build(symbol: str) -> Term:
            rule = self.rule(symbol, next(names))
            return Term(rule, tuple(build(argument) for argument in rule.arguments))

        return build(self.start)
