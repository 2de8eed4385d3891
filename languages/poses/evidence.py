"""How far predictions agree with labels: by frame, by bout, in total, and for each recording.

A frame with no answer counts as one in which the behaviour is off.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.seeds import stream
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.ethogram import Ethogram, labels_of
from progsmith.languages.poses.signals import runs

NONE, UNANSWERED = "(none)", "(unanswered)"
_OVERLAP = 0.25
"""Two bouts match if they share this much of the time that they span together."""
_BLOCK_SECONDS, _FEWEST, _MOST = 20, 5, 50
"""Intervals come of resampling recordings, or blocks of time within fewer than `_FEWEST`."""
_RESAMPLES = 400


@dataclass(frozen=True)
class _Tally:
    """Of one recording. Its arrays have a place for each behaviour, just before the last axis."""

    name: str
    fps: float
    blocks: Floats
    """For each block of time: the frames that were labelled and predicted, and those of both."""
    sums: Integers
    """Scored and unanswered frames; labelled, predicted and matched bouts."""


def agreement(pairs: Sequence[tuple[Ethogram, Truth]]) -> dict[str, Any]:
    names = list(dict.fromkeys(lane.behaviour for own, _ in pairs for lane in own.lanes))
    tallies = [_tally(ethogram, truth, names) for ethogram, truth in pairs]
    units = np.concatenate([own.blocks for own in tallies])
    if len(tallies) >= _FEWEST:
        units = np.array([own.blocks.sum(axis=0) for own in tallies])
    counts, resampled = units.sum(axis=0), _f1(_resampled(units))
    sums, confusion = sum(own.sums for own in tallies), Counter[tuple[str, str]]()
    frames = right = unanswered = 0
    for ethogram, truth in pairs:
        wrong = np.any([labels_of(lane, truth) != lane.on for lane in ethogram.lanes], 0)
        answered = np.any([~np.isnan(lane.probability) for lane in ethogram.lanes], axis=0)
        frames += int(truth.scored.sum())
        right += int((truth.scored & ~wrong).sum())
        unanswered += int((truth.scored & ~answered).sum())
        confusion.update(_confusion(ethogram, truth))
    return {
        "f1": _mean(_f1(counts)),
        "f1_interval": _interval(_means(resampled)),
        "accuracy": right / frames if frames else None,
        "examples": frames,
        "untracked": unanswered,
        "behaviours": [
            _scores(name, counts[at], np.asarray(sums)[at].tolist(), resampled[:, at])
            for at, name in enumerate(names)
        ],
        "recordings": [_of_recording(own) for own in tallies],
        "confusion": [
            {
                "labelled as": true,
                **{said: confusion[true, said] for said in (*names, NONE, UNANSWERED)},
            }
            for true in (*names, NONE)
        ],
        "totals": [row for own in tallies for row in _totals(own, names)],
    }


def matched_bouts(labelled: Flags, predicted: Flags) -> int:
    """Pair bouts that overlap enough, best first, and each at most once."""
    (starts, stops), (firsts, afters) = runs(labelled), runs(predicted)
    begins, ends = runs(labelled & predicted)
    one, other = (np.searchsorted(own, begins, "right") - 1 for own in (starts, firsts))
    spans = np.maximum(stops[one], afters[other]) - np.minimum(starts[one], firsts[other])
    overlaps = (ends - begins) / spans
    taken: tuple[set[int], set[int]] = set(), set()
    for at in np.argsort(-overlaps, kind="stable")[: (overlaps >= _OVERLAP).sum()]:
        if one[at] not in taken[0] and other[at] not in taken[1]:
            taken[0].add(one[at])
            taken[1].add(other[at])
    return len(taken[0])


def _tally(ethogram: Ethogram, truth: Truth, names: list[str]) -> _Tally:
    recording, frames = ethogram.recording, int(truth.scored.sum())
    count = int(np.clip(frames / recording.fps / _BLOCK_SECONDS, _FEWEST, _MOST))
    block = np.arange(frames) * count // max(frames, 1)
    blocks, sums = np.zeros((count, len(names), 3)), np.zeros((len(names), 5), np.int64)
    for lane in ethogram.lanes:
        at = names.index(lane.behaviour)
        labelled, predicted = labels_of(lane, truth), lane.on & truth.scored
        for kind, on in enumerate((labelled, predicted, labelled & predicted)):
            blocks[:, at, kind] += np.bincount(block[on[truth.scored]], minlength=count)
        bouts = len(runs(labelled)[0]), len(runs(predicted)[0]), matched_bouts(labelled, predicted)
        sums[at] += frames, np.isnan(lane.probability[truth.scored]).sum(), *bouts
    return _Tally(recording.name, recording.fps, blocks, sums)


def _confusion(ethogram: Ethogram, truth: Truth) -> Counter[tuple[str, str]]:
    """Count each subject's frames under every pair of what was labelled and what was predicted."""
    counts = Counter[tuple[str, str]]()
    for subject in dict.fromkeys(lane.subject for lane in ethogram.lanes):
        lanes = [lane for lane in ethogram.lanes if lane.subject == subject]
        true = np.array([labels_of(lane, truth)[truth.scored] for lane in lanes])
        said = np.array([lane.on[truth.scored] for lane in lanes])
        lost = np.isnan([lane.probability for lane in lanes]).min(axis=0)[truth.scored]
        names = [lane.behaviour for lane in lanes]
        for row, on in zip([*names, NONE], [*true, ~true.any(axis=0)], strict=True):
            found = [
                *said[:, on].sum(axis=1),
                (on & ~said.any(axis=0) & ~lost).sum(),
                lost[on].sum(),
            ]
            for column, count in zip([*names, NONE, UNANSWERED], found, strict=True):
                counts[row, column] += int(count)
    return counts


def _scores(name: str, counts: Floats, sums: list[int], resampled: Floats) -> dict[str, Any]:
    labelled, predicted, hits = map(int, counts)
    frames, unanswered, labelled_bouts, predicted_bouts, matched = sums
    return {
        "behaviour": name,
        "f1": _mean(_f1(counts)),
        "f1_interval": _interval(resampled),
        "precision": hits / predicted if predicted else None,
        "recall": hits / labelled if labelled else None,
        "labelled": labelled,
        "predicted": predicted,
        "frames": frames,
        "unanswered": unanswered,
        "labelled_bouts": labelled_bouts,
        "predicted_bouts": predicted_bouts,
        "bout_precision": matched / predicted_bouts if predicted_bouts else None,
        "bout_recall": matched / labelled_bouts if labelled_bouts else None,
    }


def _of_recording(tally: _Tally) -> dict[str, Any]:
    return {
        "recording": tally.name,
        "f1": _mean(_f1(tally.blocks.sum(axis=0))),
        "f1_interval": _interval(_means(_f1(_resampled(tally.blocks)))),
    }


def _totals(tally: _Tally, names: list[str]) -> list[dict[str, Any]]:
    counts, resampled = tally.blocks.sum(axis=0), _f1(_resampled(tally.blocks))
    return [
        {
            "recording": tally.name,
            "behaviour": name,
            "f1": _mean(_f1(counts[at])),
            "f1_interval": _interval(resampled[:, at]),
            "labelled_s": round(float(counts[at, 0]) / tally.fps, 4),
            "predicted_s": round(float(counts[at, 1]) / tally.fps, 4),
            "labelled_bouts": int(tally.sums[at, 2]),
            "predicted_bouts": int(tally.sums[at, 3]),
        }
        for at, name in enumerate(names)
    ]


def _resampled(units: Floats) -> Floats:
    draws = stream(0, "intervals").multinomial(
        len(units), [1 / len(units)] * len(units), _RESAMPLES
    )
    return np.asarray(np.tensordot(draws, units, 1))


def _f1(counts: Floats) -> Floats:
    """A behaviour that is never labelled has none: saying "no" throughout is not a success."""
    labelled, predicted, hits = np.moveaxis(counts, -1, 0)
    return np.asarray(2 * hits / np.where(labelled > 0, labelled + predicted, np.nan))


def _means(scores: Floats) -> Floats:
    known = np.isfinite(scores).sum(axis=-1)
    return np.asarray(np.nansum(scores, axis=-1) / np.where(known > 0, known, np.nan))


def _mean(scores: Floats) -> float | None:
    mean = float(_means(np.atleast_1d(scores)))
    return None if np.isnan(mean) else mean


def _interval(scores: Floats) -> list[float] | None:
    known = scores[np.isfinite(scores)]
    return np.quantile(known, [0.025, 0.975]).round(3).tolist() if len(known) else None
