"""Fit a behaviour's threshold and smoothing, on probabilities that were held out."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.languages.poses.features.signals import runs
from progsmith.languages.poses.programs.bouts import PLAIN_RULE, BoutRule, smoothed

_FITTED = ("threshold", "smoothing", "min_length")
_SECONDS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
_TOTALS = 1.1 ** np.arange(-5, 9)
"""Thresholds are tried that give these multiples of the labelled time."""
_FREE_TOTAL, _FREE_BOUTS = 1.08, 1.25
"""The factors by which the time and the number of bouts may be off, at no cost."""
_TOTAL_COST, _BOUTS_COST = 0.2, 0.1
"""Beyond them, the F1 that is given up to be nearer by a factor of e."""
_WORTH = 0.002
"""The F1 that a second of smoothing or of least length must earn."""


class HeldOut(NamedTuple):
    """One subject of one recording."""

    chances: Floats
    """NaN where there is no answer."""
    labelled: Flags
    scored: Flags
    fps: float
    lead: Floats | float = 1.0
    """By what factor some rival's odds are above its threshold's. This one must do better."""


def fit_bout_rules(
    subjects: Sequence[Mapping[str, HeldOut]],
    rivals: Mapping[str, Sequence[str]],
    given: Mapping[str, float],
) -> dict[str, BoutRule]:
    """Fit each behaviour alone, and then against its rivals, which take some of its frames.

    The rarest has the last word, as a few frames are a large part of its total.
    """
    seen = {name: [lanes for lanes in subjects if name in lanes] for name in rivals}
    rules = {name: fit_bout_rule([lanes[name] for lanes in seen[name]], given) for name in rivals}

    def contested(lanes: Mapping[str, HeldOut], name: str) -> HeldOut:
        leads = [_lead(lanes[rival], rules[rival]) for rival in rivals[name] if rival in lanes]
        return lanes[name]._replace(lead=np.fmax.reduce(leads, initial=1.0))

    for name in sorted(rivals, key=lambda name: -sum(s[name].labelled.sum() for s in seen[name])):
        if rivals[name]:
            rules[name] = fit_bout_rule([contested(lanes, name) for lanes in seen[name]], given)
    return rules


def fit_bout_rule(lanes: Sequence[HeldOut], given: Mapping[str, float]) -> BoutRule:
    """Seek the best F1 whose total time and number of bouts are near those of the labels.

    The best F1 alone comes with too much of a rare behaviour, in too many pieces.
    """
    if not any((lane.labelled & lane.scored).any() for lane in lanes):
        return {**PLAIN_RULE, **given}
    labelled = _end_to_end([lane.labelled & lane.scored for lane in lanes])
    rates = _end_to_end([np.full(len(lane.scored), lane.fps) for lane in lanes])
    hits_before, bouts = np.append(0, np.cumsum(labelled)), len(runs(labelled)[0])
    total = int(hits_before[-1])

    def merit(first: Integers, after: Integers) -> float:
        said, hits = int((after - first).sum()), (hits_before[after] - hits_before[first]).sum()
        costs = _TOTAL_COST * _excess(said / total, _FREE_TOTAL)
        costs += _BOUTS_COST * _excess(len(first) / bouts, _FREE_BOUTS)
        return float(2 * hits / (said + total)) - costs

    def tried(name: str, usual: Sequence[float]) -> Sequence[float]:
        return [given[name]] if name in given else usual

    merits = {}
    for smoothing in tried("smoothing", _SECONDS):
        chances = _end_to_end([_effective_chances(lane, smoothing) for lane in lanes])
        for threshold in tried("threshold", _thresholds(chances, total)):
            first, after = runs((chances >= threshold) & (chances > 0))
            for length in tried("min_length", _SECONDS):
                kept = after - first >= length * rates[first] - 1e-6
                price = _WORTH * (smoothing + length)
                merits[threshold, smoothing, length] = merit(first[kept], after[kept]) - price
    best = max(merits, key=merits.__getitem__)
    return {**PLAIN_RULE, **given, **dict(zip(_FITTED, best, strict=True))}


def _effective_chances(lane: HeldOut, smoothing: float) -> Floats:
    """Return those that a threshold meets, once the rivals' lead is taken off their odds."""
    chances = np.nan_to_num(smoothed(lane.chances, smoothing, lane.fps))
    return np.asarray(chances / (chances + (1 - chances) * lane.lead) * lane.scored)


def _lead(lane: HeldOut, rule: BoutRule) -> Floats:
    chances = smoothed(lane.chances, rule["smoothing"], lane.fps)
    edge = max(rule["threshold"], 1e-6)
    return np.asarray(chances * (1 - edge) / (edge * (1 - chances).clip(min=1e-9)))


def _end_to_end(parts: Sequence[np.ndarray]) -> np.ndarray:
    """An empty frame follows each, so that no bout spans two."""
    return np.concatenate([np.append(part, np.zeros(1, part.dtype)) for part in parts])


def _thresholds(chances: Floats, total: int) -> list[float]:
    shares = (_TOTALS * total / len(chances)).clip(max=1)
    near = [float(f"{value:.3g}") for value in np.quantile(chances, 1 - shares)]
    return list(dict.fromkeys([0.5, *(value for value in near if 0 < value < 1)]))


def _excess(ratio: float, free: float) -> float:
    return max(abs(math.log(max(ratio, 1e-3))) - math.log(free), 0)
