"""The rules of the series language, as they are trained: against a `Reader` of the data.

Every value is computed at all the labelled positions together: the last frame of a sequence, or
each of its frames. So MapPrefixes has nothing left to do, and costs one pass.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from progsmith.common.errors import InputError, require_known
from progsmith.common.settings import setting
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule, Vector
from progsmith.languages.sequences.runtime import OPERATORS, Arithmetic
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import SINGLES, Leaf, TermSettings, leaves_of
from progsmith.languages.sequences.windows import FRAME, OFFERED, Window, parse_windows

_Function = Callable[["Reader"], Any]
_STAND_IN_WINDOWS = 3


@dataclass(frozen=True)
class RuleSettings:
    windows: str = setting(
        "mean_middle_3 mean_middle_5 mean_middle_9 mean_last_5 mean_last_10 mean_all "
        "min_middle_5 max_middle_5 slope_middle_5",
        "The windows. With a label on each frame, middle means around.",
    )
    operators: str = setting("add multiply if min max", "Rules on the values of one frame.")
    sequence_operators: str = setting("add min if", "Rules on the values of whole sequences.")
    fold: bool = setting(True, "Offer Fold.")
    all_features_cost: float = setting(2.0, "Cost of an affine map of every feature. 0 omits it.")
    stand_in_units: int = setting(8, "Hidden units of a stand-in network.", low=1, high=1024)


class Reader(Protocol):
    """The data as a rule sees it. Values have + - *, `sigmoid()` and `relu()`.

    The parameters of an affine map are a row for each output: weights, then a bias.
    """

    def affine(self, parameters: Any, columns: Sequence[int], width: int) -> Any:
        """Map these features, followed inside a fold by its accumulator."""

    def columns(self, columns: Sequence[int]) -> Any:
        """Return these features as they are."""

    def dense(self, parameters: Any, values: Any, width: int) -> Any:
        """Map values that were computed earlier."""

    def window(self, window: Window) -> "Reader":
        """Return a reader of each feature's summary. One window always gives the same object."""

    def fold(self, body: _Function, width: int) -> Any:
        """Run `body` along the frames, each time on the accumulator that it last gave."""


_TRAINABLE = Arithmetic(
    sigmoid=lambda value: value.sigmoid(),
    minimum=lambda left, right: left - (left - right).relu(),
    maximum=lambda left, right: left + (right - left).relu(),
)


def _operator(meaning: Callable[..., Any], _: Any, x: Reader, *arguments: _Function) -> Any:
    return meaning(_TRAINABLE, *arguments, x)


class Kind(NamedTuple):
    """A type: what a function reads, how many numbers it gives, and its fold's accumulator."""

    reads: str
    width: int
    carried: int = 0

    @property
    def symbol(self) -> str:
        return f"{self.reads}{self.width}" + (f"+{self.carried}" if self.carried else "")


@dataclass(frozen=True)
class Affine:
    """The meaning of an affine map of one feature group."""

    group: str
    columns: tuple[int, ...]
    kind: Kind

    def __call__(self, parameters: Any, x: Reader) -> Any:
        return x.affine(parameters, self.columns, self.kind.width)

    def initial(self, rng: np.random.Generator) -> Vector:
        width, carried = self.kind.width, self.kind.carried
        # A little memory gives the accumulator a gradient; much would blow up under Add.
        memory = 0.5 * np.eye(width, carried)
        weights = rng.normal(0, 0.3 / np.sqrt(len(self.columns)), (width, len(self.columns)))
        return np.hstack([weights, memory, np.zeros((width, 1))]).astype(np.float32).ravel()


@dataclass(frozen=True)
class Terms:
    """The meaning of an affine map of some terms that screening offers."""

    leaf: Leaf
    width: int

    def __call__(self, parameters: Any, x: Reader) -> Any:
        offered, leaf = x.window(OFFERED), self.leaf
        if not leaf.columns:
            return offered.columns(leaf.summed)
        own = offered.affine(parameters, leaf.columns, self.width)
        return own + offered.columns(leaf.summed) if leaf.summed else own

    def initial(self, rng: np.random.Generator) -> Vector:
        terms = len(self.leaf.columns)
        weights = rng.normal(0, 0.3 / np.sqrt(terms or 1), (self.width * bool(terms), terms))
        return np.pad(weights, ((0, 0), (0, 1))).astype(np.float32).ravel()


@dataclass(frozen=True)
class Windowed:
    """The meaning of a window: sum up the features, then apply the child."""

    window: Window

    def __call__(self, parameters: Any, x: Reader, child: _Function) -> Any:
        return child(x.window(self.window))


@dataclass(frozen=True)
class StandIn:
    """The meaning of a network with one hidden layer, on one frame or on a few windows."""

    kind: Kind
    units: int
    inputs: tuple[tuple[Window | None, int], ...]
    """Each window that it reads, or None for the frame at hand, and the number of its features."""

    def __call__(self, parameters: Any, x: Reader) -> Any:
        hidden, end = None, 0
        for window, features in self.inputs:
            start, end = end, end + self.units * (features + self.kind.carried + 1)
            reader = x.window(window) if window else x
            part = reader.affine(parameters[start:end], range(features), self.units)
            hidden = part if hidden is None else hidden + part
        assert hidden is not None
        return x.dense(parameters[end:], hidden.relu(), self.kind.width)

    def initial(self, rng: np.random.Generator) -> Vector:
        inputs = sum(features + self.kind.carried + 1 for _, features in self.inputs)
        first = rng.normal(0, 1 / np.sqrt(inputs), self.units * inputs)
        second = rng.normal(0, 0.3 / np.sqrt(self.units), self.kind.width * (self.units + 1))
        return np.concatenate([first, second]).astype(np.float32)


def windows_of(settings: RuleSettings, schema: SeriesSchema) -> list[Window]:
    windows = parse_windows(settings.windows)
    if timed := [window.name for window in windows if window.milliseconds]:
        raise InputError(f"The window '{timed[0]}' is for poses. Sequences count in frames.")
    if schema.per_frame:
        windows = [w._replace(anchor="around") if w.anchor == "middle" else w for w in windows]
    return list(dict.fromkeys(windows))


def sequence_grammar(
    settings: RuleSettings,
    schema: SeriesSchema,
    windows: Sequence[Window],
    terms: TermSettings | None = None,
    term_cost: float = 1.0,
) -> DifferentiableGrammar:
    width, features = schema.width, len(schema.names)
    groups = {name: (tuple(columns), 1.0, 1) for name, columns in schema.groups.items()}
    if settings.all_features_cost and all(len(c) < features for c, *_ in groups.values()):
        name = "all"
        while name in groups:
            name += "_"
        # Without groups, each rule reads one term, and so this counts as one for each feature.
        parts = features if terms and len(groups) == features else 1
        groups[name] = tuple(range(features)), max(settings.all_features_cost, parts), parts

    def operators(kind: Kind, names: Sequence[str]) -> Iterator[Rule]:
        for name in names:
            count, meaning = OPERATORS[require_known("operator", name, OPERATORS)]
            first = kind._replace(width=1) if name == "if" else kind
            arguments = first.symbol, *[kind.symbol] * (count - 1)
            yield Rule(name, kind.symbol, arguments, partial(_operator, meaning))

    def of_terms(kind: Kind) -> Iterator[Rule]:
        """Those with no parameters are the ready-made sums."""
        for leaf in leaves_of(terms.sizes, width) if terms else ():
            size, meaning = len(leaf.ranks), Terms(leaf, kind.width)
            cost = 1 + (size - 1) * term_cost if leaf.columns else size * term_cost
            yield Rule(leaf.name, kind.symbol, (), meaning, cost, meaning.initial, size)

    def rules(kind: Kind) -> Iterator[Rule]:
        symbol, frame = kind.symbol, (Kind("frame", kind.width).symbol,)
        if kind.reads == "frame":
            for group, (columns, cost, parts) in groups.items():
                affine = Affine(group, columns, kind)
                yield Rule(f"affine:{group}", symbol, (), affine, cost, affine.initial, parts)
            yield from operators(kind, _words(settings.operators))
        elif kind.reads == "sequence":
            yield from (rule for rule in of_terms(kind) if rule.size)
            for window in windows:
                yield Rule(window.name, symbol, frame, Windowed(window))
            if settings.fold:
                step = (Kind("frame", kind.width, kind.width).symbol,)
                yield Rule("fold", symbol, step, lambda _, x, body: x.fold(body, kind.width))
            yield from operators(kind, _words(settings.sequence_operators))
        else:
            sequence = (Kind("sequence", kind.width).symbol,)
            yield Rule("map", symbol, frame, lambda _, x, child: child(x.window(FRAME)))
            yield Rule("map_prefixes", symbol, sequence, lambda _, x, child: child(x))
            yield from operators(kind, ["if"])

    def stand_in(kind: Kind) -> Rule:
        means = [window for window in windows if window.statistic == "mean"]
        spaced = means[:: -max(len(means) // (_STAND_IN_WINDOWS - 1), 1)][: _STAND_IN_WINDOWS - 1]
        seen = [None] if kind.reads == "frame" else [FRAME, *spaced]
        inputs: list[tuple[Window | None, int]] = [(window, features) for window in seen]
        if terms and kind.reads == "sequence":
            inputs = [*(inputs if windows or settings.fold else []), (OFFERED, SINGLES)]
        network = StandIn(kind, settings.stand_in_units, tuple(inputs))
        return Rule("stand-in", kind.symbol, (), network, 0.0, network.initial)

    widths = sorted({1, width})
    kinds = [Kind(reads, w) for reads in ("frame", "sequence", "series") for w in widths]
    kinds += [Kind("frame", w, carried) for carried in widths for w in widths if w <= carried]
    start = Kind("series" if schema.per_frame else "sequence", width)
    return DifferentiableGrammar(
        start.symbol,
        (rule for kind in kinds for rule in rules(kind)),
        map(stand_in, kinds),
        (rule for rule in of_terms(start) if not rule.size),
    )


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()
