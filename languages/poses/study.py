"""All that learning needs to know of some labelled recordings, short of computing features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.errors import InputError
from progsmith.data.recordings.frame_labels import MAX_BEHAVIOURS
from progsmith.data.recordings.labels import Labels
from progsmith.data.recordings.settings import LabelSettings
from progsmith.data.recordings.truth import Truth, declared_spans
from progsmith.data.tables.names import folded, listed, quoted, require
from progsmith.languages.poses.recipe import signals_in
from progsmith.languages.poses.runtime import subjects_of
from progsmith.languages.poses.signals import Recipe, motion_reach, runs
from progsmith.languages.poses.splits import LabelledFrames, Split, holding_out, split

_FEW_BOUTS = 5


@dataclass(frozen=True, eq=False)
class Target:
    """A behaviour to learn. One program serves every subject that it was scored for."""

    about: dict[str, Any]
    """Its `name`, its `spelling` in predictions, and its `subjects` and their `positions`."""
    split: Split
    counts: dict[str, dict[str, int]]
    """The `frames`, `positive` frames and `bouts` of `training` and of `held_out`."""

    @property
    def name(self) -> str:
        return str(self.about["name"])


@dataclass(frozen=True, eq=False)
class Study:
    recipe: Recipe
    truths: Sequence[Truth]
    seen: Sequence[Sequence[Flags]]
    """When each animal of each recording is tracked."""
    targets: list[Target]
    exclusive: bool
    otherwise: Any
    """The label of a frame with no behaviour, or None if every frame has one."""

    @classmethod
    def of(
        cls,
        recipe: Recipe,
        train: Sequence[Truth],
        valid: Sequence[Truth],
        settings: LabelSettings,
        holdout: tuple[float, int],
        window_seconds: float,
        notes: list[str],
    ) -> "Study":
        """`holdout` is the share to hold out if there is no `valid`, and which split to draw."""
        truths = [*train, *valid]
        for name in filter(None, declared_spans(settings.annotated)):
            require(name, (t.recording.name for t in truths), "recording", "labels.annotated")
        labels = [truth.recording.labels for truth in train if truth.recording.labels]
        spellings, otherwise = _behaviours(train, labels, settings)
        seen = [[own.seen for own in signals_in(recipe, t.recording)] for t in truths]
        targets, given = [], range(len(train), len(truths))
        for name, spelling in spellings.items():
            about = {"name": name, "spelling": spelling, **_subjects(train, name)}
            labelled = [
                _labelled_frames(truth, tracked, about, window_seconds)
                for truth, tracked in zip(truths, seen, strict=True)
            ]
            sides = holding_out(labelled, given, "--valid") if valid else split(labelled, *holdout)
            counts = {
                side: _count(truths, seen, about, frames)
                for side, frames in (("training", sides.train), ("held_out", sides.valid))
            }
            targets.append(Target(about, sides, counts))
        notes += [note for target in targets if (note := caution(target.name, target.counts))]
        return cls(recipe, truths, seen, targets, all(own.exclusive for own in labels), otherwise)


def is_learnable(counts: dict[str, dict[str, int]]) -> bool:
    training = counts["training"]
    return 0 < training["positive"] < training["frames"]


def is_measured(counts: dict[str, dict[str, int]]) -> bool:
    return counts["held_out"]["positive"] > 0


def caution(name: str, counts: dict[str, dict[str, int]]) -> str | None:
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


def _behaviours(
    truths: Sequence[Truth], labels: Sequence[Labels], settings: LabelSettings
) -> tuple[dict[str, Any], Any]:
    """Return the spelling of each behaviour to learn, and the label for none of them."""
    written = Counter(bout.behaviour for own in labels for bout in own.bouts)
    commonest = {folded(name): name for name, _ in reversed(written.most_common())}
    found = [commonest[name] for name in sorted({n for t in truths for _, n in t.marked})]
    source = labels[0].path if len(labels) == 1 else labels[0].path.parent
    if not found:
        raise InputError(f"{source}: no behaviour is ever on")
    asked = [require(name, found, "behaviour", source) for name in listed(settings.behaviours)]
    names = list(dict.fromkeys(asked or found))
    if len(names) > MAX_BEHAVIOURS:
        raise InputError(
            f"{source}: {len(names):,} behaviours ({quoted(names, 3)}); the limit is "
            f"{MAX_BEHAVIOURS}. Choose some with --set labels.behaviours=A,B."
        )
    spelt = {name: value for own in labels for name, value in own.spellings.items()}
    exclusive = all(own.exclusive for own in labels)
    if not exclusive and len(found) > 1:
        spelt = {}
    otherwise = spelt.get("", None if exclusive and len(names) == len(found) > 1 else "none")
    if otherwise is None and len(names) == 2:  # One program tells two labels apart.
        names.sort(key=lambda n: sum(int(t.of(at, n).sum()) for t in truths for at in _all(t)))
        otherwise = spelt[names.pop()]
    return {name: spelt.get(name, name) for name in names}, otherwise


def _all(truth: Truth) -> range:
    return range(len(truth.recording.tracks.animals))


def _subjects(truths: Sequence[Truth], behaviour: str) -> dict[str, Any]:
    """An animal that is never given a behaviour was not scored for it."""
    found = {
        (truth.recording.tracks.animals[at].casefold(), at)
        for truth in truths
        for at in _all(truth)
        if (at, folded(behaviour)) in truth.marked
    }
    return {
        "subjects": sorted({name for name, _ in found}),
        "positions": sorted({at for _, at in found}),
    }


def _labelled_frames(
    truth: Truth, seen: Sequence[Flags], about: dict[str, Any], window_seconds: float
) -> LabelledFrames:
    recording = truth.recording
    subjects = subjects_of(about, recording.tracks.animals)
    usable = truth.scored & np.any([seen[at] for at in subjects], axis=0)
    positive = np.any([truth.of(at, about["name"]) & seen[at] for at in subjects], axis=0)
    # An acceleration reaches twice as far as a speed, on each side.
    margin = round(window_seconds * recording.fps) + 4 * motion_reach(recording.fps)
    return LabelledFrames(usable, positive, margin + 1)


def _count(
    truths: Sequence[Truth],
    seen: Sequence[Sequence[Flags]],
    about: dict[str, Any],
    frames: Sequence[Flags],
) -> dict[str, int]:
    counts = {"frames": 0, "positive": 0, "bouts": 0}
    for truth, tracked, chosen in zip(truths, seen, frames, strict=True):
        for at in subjects_of(about, truth.recording.tracks.animals):
            on = truth.of(at, about["name"]) & chosen
            counts["frames"] += int((chosen & tracked[at]).sum())
            counts["positive"] += int((on & tracked[at]).sum())
            counts["bouts"] += len(runs(on)[0])
    return counts
