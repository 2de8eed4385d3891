"""How far predictions agree with labels: by frame, by bout, in total, and for each recording.

A frame with no answer counts as one in which the behaviour is off.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.seeds import stream
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.features.signals import runs
from progsmith.languages.poses.output.ethogram import Ethogram, labels_of, rounded

NONE, UNANSWERED = "(none)", "(unanswered)"
_OVERLAP = 0.25
"""Two bouts match if they share this much of the time that they span together."""
_BLOCK_SECONDS, _FEWEST, _MOST = 20, 5, 50
"""Intervals come of resampling recordings, or blocks of time within fewer than `_FEWEST`."""
_RESAMPLES = 400


def agreement(pairs: Sequence[tuple[Ethogram, Truth]]) -> dict[str, Any]:
    names = list(dict.fromkeys(lane.behaviour for ethogram, _ in pairs for lane in ethogram.lanes))
    blocks, sums = zip(*(_tally(ethogram, truth, names) for ethogram, truth in pairs), strict=True)
    is_few = len(pairs) < _FEWEST
    units = np.concatenate(blocks) if is_few else np.array([part.sum(axis=0) for part in blocks])
    confusion = np.sum([_confusion(ethogram, truth, names) for ethogram, truth in pairs], axis=0)
    frames = right = unanswered = 0
    for ethogram, truth in pairs:
        wrong = np.any([labels_of(lane, truth) != lane.on for lane in ethogram.lanes], 0)
        answered = np.any([~np.isnan(lane.probability) for lane in ethogram.lanes], axis=0)
        frames += int(truth.scored.sum())
        right += int((truth.scored & ~wrong).sum())
        unanswered += int((truth.scored & ~answered).sum())
    recordings = [truth.recording for _, truth in pairs]
    return {
        **_f1_and_interval(units),
        "accuracy": right / frames if frames else None,
        "examples": frames,
        "untracked": unanswered,
        "behaviours": [
            _scores(name, units[:, [at]], np.sum(sums, axis=0)[at]) for at, name in enumerate(names)
        ],
        "recordings": [
            {"recording": recording.name, **_f1_and_interval(blocks[n])}
            for n, recording in enumerate(recordings)
        ],
        "confusion": [
            {"labelled as": name, **dict(zip([*names, NONE, UNANSWERED], row, strict=True))}
            for name, row in zip([*names, NONE], confusion.tolist(), strict=True)
        ],
        "totals": [
            {"recording": recording.name, "behaviour": name}
            | _totals(blocks[n][:, [at]], sums[n][at], recording.fps)
            for n, recording in enumerate(recordings)
            for at, name in enumerate(names)
        ],
    }


def matched_bouts(labelled: Flags, predicted: Flags) -> int:
    """Pair bouts that overlap enough, best first, and each at most once."""
    (starts, stops), (firsts, afters) = runs(labelled), runs(predicted)
    begins, ends = runs(labelled & predicted)
    one, other = (np.searchsorted(edges, begins, "right") - 1 for edges in (starts, firsts))
    spans = np.maximum(stops[one], afters[other]) - np.minimum(starts[one], firsts[other])
    overlaps = (ends - begins) / spans
    taken: tuple[set[int], set[int]] = set(), set()
    for at in np.argsort(-overlaps, kind="stable")[: (overlaps >= _OVERLAP).sum()]:
        if one[at] not in taken[0] and other[at] not in taken[1]:
            taken[0].add(one[at])
            taken[1].add(other[at])
    return len(taken[0])


def _tally(ethogram: Ethogram, truth: Truth, names: list[str]) -> tuple[Floats, Integers]:
    """Return blocks of time x behaviours x the frames that are labelled, predicted, and both.

    Then behaviours x scored and unanswered frames, and labelled, predicted and matched bouts.
    """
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
    return blocks, sums


def _confusion(ethogram: Ethogram, truth: Truth, names: list[str]) -> Integers:
    """Count each subject's frames under every pair of what was labelled and what was predicted."""
    counts = np.zeros((len(names) + 1, len(names) + 2), np.int64)
    for subject in dict.fromkeys(lane.subject for lane in ethogram.lanes):
        lanes = [lane for lane in ethogram.lanes if lane.subject == subject]
        true = np.array([labels_of(lane, truth) for lane in lanes])
        said = np.array([lane.on for lane in lanes])
        lost = np.isnan([lane.probability for lane in lanes]).all(axis=0)
        said = np.vstack([said, ~said.any(axis=0) & ~lost, lost])
        places = [names.index(lane.behaviour) for lane in lanes]
        for row, on in zip([*places, -1], [*true, ~true.any(axis=0) & truth.scored], strict=True):
            counts[row, [*places, -2, -1]] += np.count_nonzero(said & on, axis=1)
    return counts


def _scores(name: str, units: Floats, sums: Integers) -> dict[str, Any]:
    labelled, predicted, hits = map(int, units.sum(axis=(0, 1)))
    frames, unanswered, labelled_bouts, predicted_bouts, matched = sums.tolist()
    return {
        "behaviour": name,
        **_f1_and_interval(units),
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


def _totals(blocks: Floats, sums: Integers, fps: float) -> dict[str, Any]:
    labelled, predicted, _ = blocks.sum(axis=(0, 1))
    return {
        **_f1_and_interval(blocks),
        "labelled_s": rounded(labelled / fps),
        "predicted_s": rounded(predicted / fps),
        "labelled_bouts": int(sums[2]),
        "predicted_bouts": int(sums[3]),
    }


def _f1_and_interval(units: Floats) -> dict[str, Any]:
    """Take recordings or blocks x behaviours x counts, and resample the first axis."""
    count = len(units)
    draws = stream(0, "intervals").multinomial(count, [1 / count] * count, _RESAMPLES)
    f1, resampled = _mean_f1(units.sum(axis=0)), _mean_f1(np.tensordot(draws, units, 1))
    known = resampled[np.isfinite(resampled)]
    return {
        "f1": None if np.isnan(f1) else float(f1),
        "f1_interval": np.quantile(known, [0.025, 0.975]).round(3).tolist() if len(known) else None,
    }


def _mean_f1(counts: Floats) -> Floats:
    """A behaviour that is never labelled has none: saying "no" throughout is not a success."""
    labelled, predicted, hits = np.moveaxis(counts, -1, 0)
    scores, known = 2 * hits / (labelled + predicted).clip(min=1), (labelled > 0).sum(axis=-1)
    return np.asarray(scores.sum(axis=-1) / np.where(known > 0, known, np.nan))
