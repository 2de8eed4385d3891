"""All that learning needs to know of some labelled recordings, short of computing features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.errors import InputError
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.features.recipe import signals_in
from progsmith.languages.poses.features.signals import Recipe, motion_reach, runs
from progsmith.languages.poses.learning.splits import LabelledFrames, Split, folds, holding_out
from progsmith.languages.poses.programs.runtime import NAMED, Behaviour, subjects_of
from progsmith.languages.sequences.windows import Window

Counts = dict[str, dict[str, int]]
"""The `frames`, `positive` frames and `bouts` of `training` and of `held_out`."""

_FEW_BOUTS = 5


@dataclass(frozen=True, eq=False)
class Target:
    """A behaviour to learn. One program serves every subject that it was scored for."""

    about: Behaviour
    splits: list[Split]
    """The last gives the program that is kept. If there are others, they alone are scored."""
    counts: Counts
    untracked: int
    """The frames that are labelled with it, but have no tracks to learn from."""
    is_tracked: bool
    """Whether any frame of it has, outside --valid."""

    @property
    def name(self) -> str:
        return str(self.about["name"])

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.about["actor"]

    @property
    def scored_splits(self) -> list[Split]:
        return self.splits[:-1] or self.splits

    @property
    def bouts(self) -> int:
        """Cross-validation holds out the bouts that the refit trains on."""
        sides = ["training"] if self.splits[1:] else self.counts
        return sum(self.counts[side]["bouts"] for side in sides)

    def updated(self, **about: Any) -> "Target":
        return replace(self, about=self.about | about)


class Study:
    def __init__(
        self, recipe: Recipe, train: list[Truth], valid: list[Truth], windows: Sequence[Window]
    ) -> None:
        self.recipe, self.truths, self.windows = recipe, [*train, *valid], windows
        self._given = range(len(train), len(self.truths))
        self._seen = [
            [(a.seen & a.in_view, a.in_view) for a in signals_in(recipe, truth.recording)]
            for truth in self.truths
        ]

    def targets(self, behaviours: list[Behaviour], share: float, notes: list[str]) -> list[Target]:
        """`share` is held out at a time, unless recordings were given for that."""
        targets = [self._target(behaviour, share) for behaviour in behaviours]
        notes += filter(None, (caution(target.name, target.counts) for target in targets))
        if counts := ", ".join(f"{t.untracked:,} of '{t.name}'" for t in targets if t.untracked):
            notes.append(
                f"Labelled frames in which the subject is not tracked: {counts}. They cannot be "
                "learned from, and count as missed."
            )
        return targets

    def subjects(self, about: Behaviour) -> Iterator[tuple[int, int, Flags, Flags]]:
        """Yield each recording and animal, with its labelled frames and those it can answer."""
        for at, truth in enumerate(self.truths):
            for animal in subjects_of(about, truth.recording.tracks.animals):
                seen, any_seen = self._seen[at][animal]
                answered = seen if about["actor"] == NAMED else any_seen
                yield at, animal, truth.of(animal, about["name"]), answered

    def counts(self, about: Behaviour, train: Sequence[Flags], valid: Sequence[Flags]) -> Counts:
        """A bout is counted once, on the side where it begins. Margins go with training."""
        counts = {side: Counter[str]() for side in ("training", "held_out")}
        for at, _, on, _ in self.subjects(about):
            sides = {"training": (train[at], ~valid[at]), "held_out": (valid[at], valid[at])}
            for side, (frames, begun) in sides.items():
                found = {"frames": frames, "positive": on & frames, "bouts": begun[runs(on)[0]]}
                counts[side].update({name: int(flags.sum()) for name, flags in found.items()})
        return {side: dict(found) for side, found in counts.items()}

    def _target(self, about: Behaviour, share: float) -> Target:
        # The wave of a power reaches beyond its window.
        seconds = (
            max(w.milliseconds * (1 + 1.5 * (w.statistic == "power")) for w in self.windows) / 1000
        )
        labelled, untracked = [], 0
        for truth in self.truths:
            fps = truth.recording.fps
            # An acceleration reaches twice as far as a speed, on each side.
            margin = round(seconds * fps) + 4 * motion_reach(fps) + 1
            labelled.append(LabelledFrames(truth.scored, np.zeros_like(truth.scored), margin))
        for at, _, on, answered in self.subjects(about):
            labelled[at].positive[on & answered] = True
            untracked += int((on & ~answered).sum())
        given = self._given
        splits = [holding_out(labelled, given, "--valid")] if given else folds(labelled, share)
        held = [np.any(sides, axis=0) for sides in zip(*(s.valid for s in splits), strict=True)]
        counts = self.counts(about, splits[-1].train, held)
        counts["training"] = self.counts(about, splits[-1].train, splits[-1].valid)["training"]
        is_tracked = any(frames.positive.any() for frames in labelled[: given.start])
        return Target(about, splits, counts, untracked, is_tracked)


def learnable(targets: list[Target], data: Path, every: bool) -> list[Target]:
    """Return those that can be learned, and refuse the data unless some can, or `every` one."""
    left = [t for t in targets if not (_has_both_classes(t.counts) and t.is_tracked)]
    if left == targets or (left and every):
        causes = (caution(t.name, t.counts) or f"'{t.name}' is never tracked" for t in left)
        raise InputError(f"{data}: {'; '.join(causes)}")
    return [target for target in targets if target not in left]


def _has_both_classes(counts: Counts) -> bool:
    return 0 < counts["training"]["positive"] < counts["training"]["frames"]


def is_measured(counts: Counts) -> bool:
    return counts["held_out"]["positive"] > 0


def is_cross_validated(counts: Counts) -> bool:
    """Then each frame was held out in turn, and the program that is kept was fitted to all."""
    return counts["training"] == counts["held_out"]


def caution(name: str, counts: Counts) -> str | None:
    """Say why a behaviour's score cannot be trusted, if it cannot."""
    training, held = counts["training"], counts["held_out"]
    found = (
        f"'{name}' is in {training['positive']:,} of {training['frames']:,} training frames and "
        f"{held['positive']:,} of {held['frames']:,} held-out frames"
    )
    if is_cross_validated(counts):
        found = f"'{name}' is in {training['positive']:,} of {training['frames']:,} frames"
    if not _has_both_classes(counts):
        return f"{found}, so it cannot be learned"
    if not is_measured(counts):
        return f"{found}, so its program cannot be validated. Label more bouts."
    if held["bouts"] < _FEW_BOUTS:
        return f"{found}. Its F1 rests on {held['bouts']} held-out bout(s), so it is rough."
    return None
