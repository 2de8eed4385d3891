"""Choose terms from a pool: for what each adds to the others, in a sum or as a factor."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.sequences.terms.fitting import (
    Fit,
    Goal,
    Judge,
    Values,
    standardised,
    weighed,
)
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.terms.offer import GATES, SINGLES, TRAINED

_LEADERS, _STATISTICS, _PAIRS = 2, 3, 2
"""The singles are the sums' first terms, the first among statistics, and the best pairs."""
_FEW = 3
"""With swaps, sums up to this size, and the largest, have each term chosen a second time."""


class Pick(NamedTuple):
    at: int
    measure: Measure
    values: Values


class Candidates(NamedTuple):
    values: Values
    pick: Callable[[int, Judge], Pick]
    """Gives a term, which it may first move to where it gains more."""
    statistics: int
    """The first so many have no shape. A shape can mimic an `if`, and so hide its parts."""
    anchors: Sequence[int]
    """Plain terms that are tried as factors, even if they are useless alone."""


class Stepwise:
    def __init__(self, values: Values, goal: Goal, decay: float) -> None:
        """More `decay` favours terms that agree with those chosen, which few examples need."""
        self.values, self.squares, self._goal, self._decay = values, values**2, goal, decay
        self._latest: dict[bytes, Floats] = {}

    def fit(self, terms: Sequence[Values]) -> Fit:
        """It begins from the latest weights of the terms that it has seen."""
        keys = [b"", *(term.tobytes() for term in terms)]
        none = np.zeros(len(self._goal.targets))
        start = np.transpose([self._latest.get(key, none) for key in keys])
        rows = np.reshape(terms, (len(terms), self.values.shape[1]))
        fit = Fit(self._goal, rows, self._decay, start)
        self._latest = dict(zip(keys, fit.weights.T, strict=True))
        return fit

    def judge(self, terms: Sequence[Values]) -> Judge:
        return self.fit(terms).judge(self._decay)

    def best(self, judge: Judge, taken: Sequence[int], among: int | None = None) -> int:
        gains = judge.gains(self.values[:among], self.squares[:among])
        gains[list(taken)] = -1
        return int(gains.argmax())


def screened(
    pool: Candidates, goal: Goal, sizes: Sequence[int], decay: float, swaps: bool = False
) -> dict[str, list[Measure]]:
    """Return the terms of the sum of each size, the `singles`, and the `gates`."""
    steps = Stepwise(pool.values, goal, decay)

    def grown(picks: list[Pick], size: int, among: int | None = None) -> list[Pick]:
        while len(picks) < size:
            judge = steps.judge([pick.values for pick in picks])
            picks = [*picks, pool.pick(steps.best(judge, [p.at for p in picks], among), judge)]
        return picks

    sums, picks = {}, list[Pick]()
    for size in sizes:
        picks = grown(picks, size)
        # An early choice was made without the later ones, which may have made it idle.
        for _ in range(size if swaps and size > 1 and (size <= _FEW or size == sizes[-1]) else 0):
            picks = grown(picks[1:], size)
        sums[size] = picks
    leaders = [pick for picks in sums.values() for pick in picks]
    statistics = grown([], _STATISTICS, pool.statistics)
    singles = [*leaders[:_LEADERS], *statistics, *_pairs(pool, steps, statistics), *leaders]
    distinct = list({pick.at: pick for pick in singles}.values())
    gated = sums[max(size for size in sizes if size <= TRAINED[-1])]
    found = {f"sum:{size}": sums[size] for size in reversed(sizes)} | {
        "singles": (distinct * SINGLES)[:SINGLES],
        "gates": _gates(pool, steps, gated) if len(goal.targets) == 1 else distinct[:1] * GATES,
    }
    return {name: [pick.measure for pick in picks] for name, picks in found.items()}


def _pairs(pool: Candidates, steps: Stepwise, chosen: list[Pick]) -> list[Pick]:
    """Return the statistics whose products explain most of what is left."""
    terms, found = [pick.values for pick in chosen], list[Pick]()
    places = [*(pick.at for pick in chosen), *pool.anchors]
    factors, plain = np.vstack([terms, pool.values[list(pool.anchors)]]), slice(pool.statistics)
    for _ in range(_PAIRS):
        judge = steps.judge(terms)
        error = judge.error[(judge.error**2).sum(axis=1).argmax()]
        sizes = (factors**2 * judge.bend) @ steps.squares[plain].T + judge.decay
        gains = ((factors * error) @ pool.values[plain].T) ** 2 / sizes
        factor, at = divmod(int(gains.argmax()), pool.statistics)
        one = pool.pick(at, judge.times(factors[factor]))
        other = pool.pick(places[factor], judge.times(one.values))
        terms, found = [*terms, one.values * other.values], [*found, one, other]
    return found


def _gates(pool: Candidates, steps: Stepwise, summed: list[Pick]) -> list[Pick]:
    """Return the terms that matter most where a sum says yes, and so could overrule it."""
    terms, found = [pick.values for pick in summed], list[Pick]()
    said = steps.fit(terms).said[0].astype(np.float32)
    for _ in range(GATES):
        judge = steps.judge([*terms, said]).times(said)
        found.append(pool.pick(steps.best(judge, [pick.at for pick in found]), judge))
        terms = [*terms, found[-1].values * said]
    return found


def held_out_loss(
    values: NDArray[np.floating],
    goal: Goal,
    split: tuple[Integers, Integers],
    size: int,
    *decays: float,
) -> float:
    """Return the loss of one sum, to compare pools. The decays are for choosing and weighing."""
    (train, valid), (choosing, weighing) = split, decays
    taught = values.take(train, axis=1).astype(np.float32)
    taught -= taught.mean(axis=1, keepdims=True)
    steps, chosen, terms = Stepwise(taught, goal.take(train), choosing), list[int](), list[Values]()
    for _ in range(min(size, len(values))):
        chosen.append(steps.best(steps.judge(terms), chosen))
        terms = [*terms, taught[chosen[-1]]]
    standard = standardised(values[chosen].astype(float))
    weights = weighed(goal.take(train), standard[:, train], weighing)
    return goal.take(valid).loss(weights[:, :-1] @ standard[:, valid] + weights[:, -1:])
