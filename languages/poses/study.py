"""All that learning needs to know of some labelled recordings, short of computing features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.data.recordings.settings import LabelSettings
from progsmith.data.recordings.spans import EVERY, declared_spans
from progsmith.data.recordings.truth import Truth
from progsmith.data.tables.names import require
from progsmith.languages.poses.behaviours import behaviours_in, described
from progsmith.languages.poses.recipe import signals_in
from progsmith.languages.poses.runtime import NAMED, subjects_of
from progsmith.languages.poses.signals import Recipe, motion_reach, runs
from progsmith.languages.poses.splits import LabelledFrames, Split, folds, holding_out, split

Counts = dict[str, dict[str, int]]
"""The `frames`, `positive` frames and `bouts` of `training` and of `held_out`."""

_FEW_BOUTS = 5


class Validation(NamedTuple):
    """How frames are held out, where there is no --valid."""

    share: float
    number: int
    """Which split to draw."""
    window_seconds: float
    cross: bool
    """Whether each share is held out in turn, before a refit on everything."""


@dataclass(frozen=True, eq=False)
class Target:
    """A behaviour to learn. One program serves every subject that it was scored for."""

    about: dict[str, Any]
    """Its `name`, its `spelling` in predictions, its `actor`, its `subjects` and their `positions`,
    and the behaviours that it `excludes`."""
    splits: list[Split]
    """The last gives the program that is kept. If there are others, they alone are scored."""
    counts: Counts

    @property
    def name(self) -> str:
        return str(self.about["name"])

    @property
    def scored_splits(self) -> list[Split]:
        return self.splits[:-1] or self.splits

    @property
    def bouts(self) -> int:
        """Cross-validation holds out the bouts that the refit trains on."""
        sides = ["training"] if self.splits[1:] else self.counts
        return sum(self.counts[side]["bouts"] for side in sides)


@dataclass(frozen=True, eq=False)
class Study:
    recipe: Recipe
    truths: Sequence[Truth]
    seen: Sequence[Sequence[tuple[Flags, Flags]]]
    """For each animal of each recording, when it is tracked, and when any is."""
    targets: list[Target]
    otherwise: Any
    """The label of a frame with no behaviour, or None if every frame has one."""

    @classmethod
    def of(
        cls,
        recipe: Recipe,
        train: Sequence[Truth],
        valid: Sequence[Truth],
        settings: LabelSettings,
        validation: Validation,
    ) -> "Study":
        truths = [*train, *valid]
        for name in set(declared_spans(settings.annotated)) - {"", EVERY}:
            require(name, (t.recording.name for t in truths), "recording", "labels.annotated")
        spellings, otherwise = behaviours_in(train, settings)
        seen = [
            [(own.seen & own.in_view, own.in_view) for own in signals_in(recipe, truth.recording)]
            for truth in truths
        ]
        study = cls(recipe, truths, seen, [], otherwise)
        behaviours = described(train, spellings, recipe["version"])
        return replace(
            study, targets=[study._target(own, len(train), validation) for own in behaviours]
        )

    def answered(self, about: dict[str, Any], recording: int, animal: int) -> Flags:
        return self.seen[recording][animal][about["actor"] != NAMED]

    def counts(
        self, about: dict[str, Any], train: Sequence[Flags], valid: Sequence[Flags]
    ) -> Counts:
        """A bout is counted once, on the side where it begins. Margins go with training."""
        counts = {
            side: dict.fromkeys(("frames", "positive", "bouts"), 0)
            for side in ("training", "held_out")
        }
        for truth, fitted, held in zip(self.truths, train, valid, strict=True):
            for at in subjects_of(about, truth.recording.tracks.animals):
                on = truth.of(at, about["name"])
                for own, frames, begun in zip(
                    counts.values(), (fitted, held), (~held, held), strict=True
                ):
                    own["frames"] += int(frames.sum())
                    own["positive"] += int((on & frames).sum())
                    own["bouts"] += int(begun[runs(on)[0]].sum())
        return counts

    def is_seen(self, target: Target) -> bool:
        """Say whether any frame of a behaviour has tracks."""
        labelled = sum(
            int(own.of(at, target.name).sum())
            for own in self.truths
            for at in subjects_of(target.about, own.recording.tracks.animals)
        )
        return self.unanswered(target) < labelled

    def unanswered(self, target: Target) -> int:
        """Count the frames that are labelled with a behaviour, but have no tracks to learn from."""
        return sum(
            int((truth.of(at, target.name) & ~self.answered(target.about, recording, at)).sum())
            for recording, truth in enumerate(self.truths)
            for at in subjects_of(target.about, truth.recording.tracks.animals)
        )

    def _target(self, about: dict[str, Any], training: int, validation: Validation) -> Target:
        labelled = [self._labelled(about, at, validation) for at in range(len(self.truths))]
        if given := range(training, len(labelled)):
            splits = [holding_out(labelled, given, "--valid")]
        elif validation.cross:
            splits = folds(labelled, validation.share, validation.number)
        else:
            splits = [split(labelled, validation.share, validation.number)]
        held = [np.any(own, axis=0) for own in zip(*(own.valid for own in splits), strict=True)]
        counts = self.counts(about, splits[-1].train, held)
        if splits[1:]:
            counts["training"] = self.counts(about, splits[-1].train, splits[-1].valid)["training"]
        return Target(about, splits, counts)

    def _labelled(self, about: dict[str, Any], at: int, validation: Validation) -> LabelledFrames:
        truth, fps = self.truths[at], self.truths[at].recording.fps
        subjects = subjects_of(about, truth.recording.tracks.animals)
        answered = [self.answered(about, at, animal) for animal in subjects]
        on = [truth.of(n, about["name"]) & own for n, own in zip(subjects, answered, strict=True)]
        usable = truth.scored & (self.recipe["version"] > 1 or np.any(answered, axis=0))
        # An acceleration reaches twice as far as a speed, on each side.
        margin = round(validation.window_seconds * fps) + 4 * motion_reach(fps)
        return LabelledFrames(usable, np.any(on, axis=0), margin + 1)


def is_learnable(counts: Counts) -> bool:
    training = counts["training"]
    return 0 < training["positive"] < training["frames"]


def is_measured(counts: Counts) -> bool:
    return counts["held_out"]["positive"] > 0


def caution(name: str, counts: Counts) -> str | None:
    """Say why a behaviour's score cannot be trusted, if it cannot."""
    training, held = counts["training"], counts["held_out"]
    found = (
        f"'{name}' is in {training['positive']:,} of {training['frames']:,} training frames and "
        f"{held['positive']:,} of {held['frames']:,} held-out frames"
    )
    if not is_learnable(counts):
        return f"{found}, so it cannot be learned"
    if not is_measured(counts):
        return f"{found}, so its program cannot be validated. Label more bouts."
    if held["bouts"] < _FEW_BOUTS:
        return f"{found}. Its F1 rests on {held['bouts']} held-out bout(s), so it is rough."
    return None
