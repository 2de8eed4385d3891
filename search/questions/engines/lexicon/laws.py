"""What holds of the modules on sample inputs: laws that make programs equivalent, and bans.

Two filters may come in either order, and intersecting with the red things is filtering for red.
Left apart, they would fill every shortlist, and split the probability of one reading.

A second identical filter, or an intersection with everything, fits whatever the program without
it fits. Unless banned, such idle parts crowd out right programs and teach the models junk.
"""

import bisect
import contextlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import Library
from progsmith.languages.module import Module, Undefined
from progsmith.languages.program import EMPTY, Program

_ENOUGH_EVIDENCE = 20
"""The informative samples that a law or a ban needs, with no sample against it."""

_PASSES, _RETRIES, _FEW_VALUES = 3, 3, 2
_ITEMS = 250
_MOST_TRIES_OF_LAWS, _MOST_TRIES_OF_BANS = 100_000, 200_000
_EQUATIONS = {
    (1, 1): "{f}({g}(x)) = {g}({f}(x))",
    (2, 2): "{f}(x, y) = {f}(y, x)",
    (2, 1): "{f}({g}(x), y) = {g}({f}(x, y))",
    (2, 0): "{f}({g}, y) = y",
}

_Law = Callable[["Samples"], tuple[Any, Any, bool]]
"""Draws arguments. Returns both sides of an equation, and whether agreeing would be evidence."""


def _are_informative(*values: Any) -> bool:
    """Nearly any equation holds on empty values, or where two of its parts are the same."""
    return len(set(values)) == len(values) and all(map(_size, values))


class Samples:
    """Values of each type, found by running modules, on which other modules can be tried."""

    def __init__(self, library: Library, item: Any, rng: np.random.Generator) -> None:
        self.item, self._rng = item, rng
        self._values = defaultdict[str, _Values](_Values)
        for module in library.modules * _PASSES:
            self._add_result(module, evenly=False)
            # A type may be hard to reach, as through a module that needs a set of one.
            for _ in range(_RETRIES if module.takes else 0):
                if len(self._values[module.gives]) < _FEW_VALUES:
                    self._add_result(module, evenly=True)

    def arguments(self, module: Module, evenly: bool = False) -> list[Any]:
        return [self._pick(kind, evenly) for kind in module.takes]

    def result(self, module: Module, evenly: bool = False) -> Any:
        return module.call(self.item, *self.arguments(module, evenly))

    def _add_result(self, module: Module, evenly: bool) -> None:
        with contextlib.suppress(Undefined):
            self._values[module.gives].add(self.result(module, evenly))

    def _pick(self, kind: str, evenly: bool) -> Any:
        found = [self._values[one] for one in kind.split("|") if self._values[one]]
        if not found:
            raise Undefined(f"no value of type {kind}")
        return found[int(self._rng.random() * len(found))].pick(self._rng, evenly)


class _Values:
    def __init__(self) -> None:
        self._seen: set[Any] = set()
        self._values: list[Any] = []
        self._cumulative_weights = [0]
        self._largest: Any = None

    def __len__(self) -> int:
        return len(self._values)

    def add(self, value: Any) -> None:
        if value in self._seen:
            return
        if _size(value) > _size(self._largest):
            self._largest = value
        self._seen.add(value)
        self._values.append(value)
        self._cumulative_weights.append(self._cumulative_weights[-1] + 1 + _size(value))

    def pick(self, rng: np.random.Generator, evenly: bool) -> Any:
        """Large sets show the most effects, so pick by size, and the largest half the time."""
        if evenly:
            return self._values[int(rng.random() * len(self))]
        if self._largest is not None and rng.random() < 0.5:
            return self._largest
        weights = self._cumulative_weights
        return self._values[bisect.bisect(weights, rng.random() * weights[-1]) - 1]


def _size(value: Any) -> int:
    value = unwrapped(value)
    if not hasattr(value, "__len__") or isinstance(value, str) or getattr(value, "ndim", 1) == 0:
        return 1
    return len(value)


@dataclass(frozen=True)
class Symmetry:
    arity: Sequence[int]
    commutes: Flags
    """[f, g], where the one of `_EQUATIONS` for their arities holds."""

    @classmethod
    def found(cls, library: Library, items: Sequence[Any]) -> "Symmetry":
        """Try to refute each law. With no inputs, none is taken to hold."""
        laws = dict(_laws(library)) if items else {}
        evidence, rng, effort = dict.fromkeys(laws, 0), np.random.default_rng(0), 0
        for item in items[:_ITEMS]:
            if (effort := effort + len(evidence)) > _MOST_TRIES_OF_LAWS:
                break
            samples = Samples(library, item, rng)
            for pair in list(evidence):
                with contextlib.suppress(Undefined):
                    left, right, is_informative = laws[pair](samples)
                    evidence[pair] += is_informative and left is not None
                    if left != right:
                        del evidence[pair]
        commutes = np.zeros((len(library), len(library)), bool)
        for (first, second), count in evidence.items():
            commutes[first, second] = commutes[second, first] = count >= _ENOUGH_EVIDENCE
        return cls(library.arity, commutes)

    def simplified(self, program: Program) -> Program:
        """Drop each module of two arguments that only passes one through the other's chain."""
        trees: list[Program] = []
        for module in reversed(program):
            arguments = [trees.pop() for _ in range(self.arity[module])]
            tree = sum(arguments, (module,))
            if len(arguments) == 2 and module in (partners := self._partners[module]):
                for chain, other in arguments, arguments[::-1]:
                    if module not in chain and partners.issuperset(chain):
                        tree = chain[:-1] + other
                        break
            trees.append(tree)
        return trees[0]

    def canonical(self, program: Program) -> Program:
        """Return one form for all equivalent programs."""
        trees: list[Program] = []
        for module in reversed(self.simplified(program)):
            arguments = [trees.pop() for _ in range(self.arity[module])]
            partners = self._partners[module]
            if len(arguments) == 1:
                below, at = arguments[0], 0
                while below[at] < module and below[at] in partners and self.arity[below[at]] == 1:
                    at += 1
                trees.append((*below[:at], module, *below[at:]))
            else:
                trees.append(sum(sorted(arguments) if module in partners else arguments, (module,)))
        return trees[0]

    def merged(self, scores: dict[Program, float]) -> dict[Program, float]:
        """Give the best of each equivalent set, simplified, its total log-weight. Best first."""
        leaders: dict[Program, Program] = {}
        totals: dict[Program, float] = {}
        for program in sorted(scores, key=lambda program: -scores[program]):
            if (leader := leaders.get(form := self.canonical(program))) is not None:
                totals[leader] = float(np.logaddexp(totals[leader], scores[program]))
            else:
                leaders[form] = self.simplified(program)
                totals[leaders[form]] = scores[program]
        return dict(sorted(totals.items(), key=lambda entry: -entry[1]))

    def spell_laws(self, names: Sequence[str]) -> Iterator[str]:
        for pair in np.argwhere(np.triu(self.commutes)).tolist():
            outer, inner = sorted(pair, key=lambda module: -self.arity[module])
            law = _EQUATIONS[self.arity[outer], self.arity[inner]]
            yield law.format(f=names[outer], g=names[inner])

    @cached_property
    def _partners(self) -> list[set[int]]:
        return [set(np.flatnonzero(row).tolist()) for row in self.commutes]


def idle_links(library: Library, items: Sequence[Any]) -> Flags:
    """Mark each [parent, argument position, child] whose result always equals an argument."""
    suspects = library.accepts.copy()
    suspects[[not module.can_take(module.gives) for module in library.modules]] = False
    evidence = np.zeros(suspects.shape, int)
    rng, effort = np.random.default_rng(0), 0
    for item in items:
        if (effort := effort + suspects.sum() + len(library)) > _MOST_TRIES_OF_BANS:
            break
        samples = Samples(library, item, rng)
        for parent, slot, child in np.argwhere(suspects).tolist():
            module = library.modules[parent]
            try:
                arguments = samples.arguments(module)
                arguments[slot] = samples.result(library.modules[child])
                result = module.call(item, *arguments)
            except Undefined:
                continue
            evidence[parent, slot, child] += _are_informative(*arguments)
            suspects[parent, slot, child] = result in arguments
    return suspects & (evidence >= _ENOUGH_EVIDENCE)


def spell_bans(library: Library, allowed: Flags) -> Iterator[str]:
    """Write each well-typed link that is not allowed as a program, with `_` for any argument."""
    for parent, slot, child in np.argwhere(library.accepts & ~allowed).tolist():
        before, after = slot, library.arity[child] + library.arity[parent] - slot - 1
        yield library.format((parent, *[EMPTY] * before, child, *[EMPTY] * after))


def _laws(library: Library) -> Iterator[tuple[tuple[int, int], _Law]]:
    modules = list(enumerate(library.modules))
    for at, module in modules:
        if len(module.takes) == 2 and len(set(module.takes)) == 1:
            yield (at, at), partial(_either_way_round, module)
    # These give what they take, so one can stand in for its own argument.
    closed = [(at, m) for at, m in modules if all(m.gives in t.split("|") for t in m.takes)]
    for (at, f), (other, g) in itertools.permutations(closed, 2):
        arities = len(f.takes), len(g.takes)
        if f.gives == g.gives and (
            arities in ((2, 0), (2, 1)) or (arities == (1, 1) and at < other)
        ):
            yield (at, other), partial(_inside_or_outside, f, g)


def _either_way_round(module: Module, samples: Samples) -> tuple[Any, Any, bool]:
    f, (x, y) = partial(module.call, samples.item), samples.arguments(module)
    left, right = _value(lambda: f(x, y)), _value(lambda: f(y, x))
    return left, right, _are_informative(x, y) and _are_informative(left)


def _inside_or_outside(outer: Module, inner: Module, samples: Samples) -> tuple[Any, Any, bool]:
    f, g = (partial(module.call, samples.item) for module in (outer, inner))
    x, *rest = samples.arguments(outer)
    if not inner.takes:
        return _value(lambda: f(g(), *rest)), rest[0], _are_informative(*rest)
    f_first, g_first = _value(lambda: f(x, *rest)), _value(lambda: g(x))
    left = None if g_first is None else _value(lambda: f(g_first, *rest))
    right = None if f_first is None else _value(lambda: g(f_first))
    # The order can only matter where each module does something.
    return left, right, _are_informative(x, f_first) and _are_informative(x, g_first)


def _value(side: Callable[[], Any]) -> Any:
    with contextlib.suppress(Undefined):
        return side()
    return None
