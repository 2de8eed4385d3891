"""Say what a folder of poses holds: pairing, rates, coverage, and label counts in each split."""

from collections import Counter
from pathlib import Path
from typing import Any

from progsmith.data.recordings.raters import agreement
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import truths_of
from progsmith.data.tables.names import quoted
from progsmith.jobs.series.poses.reading import read_with_coverage, study_of, with_windows_suited
from progsmith.jobs.series.poses.settings import PoseSettings
from progsmith.languages.poses.features import catalogue
from progsmith.languages.poses.recipe import recipe_for
from progsmith.languages.poses.runtime import FIRST
from progsmith.languages.poses.signals import Recipe
from progsmith.languages.poses.study import Study, Target
from progsmith.languages.poses.tracking_faults import fault_notes, faults_in


def describe(data: Path, settings: PoseSettings) -> dict[str, Any]:
    notes = list[str]()
    recordings = read_with_coverage(data, settings, notes)
    untimed = [own for own in recordings if own.rate is None]
    notes += [f"{own.tracks.path}: no file states its frame rate. Give --fps." for own in untimed]
    labelled = [own for own in recordings if own.labels]
    if not labelled:
        notes.append(f"{data}: no labels, so only predict can use this")
    recipe = None
    # Files that could not be learned from together may still each be worth checking.
    if labelled or len({own.tracks.parts for own in recordings}) == 1:
        recipe = recipe_for([own.tracks for own in labelled or recordings], settings, notes)
    cleaning = recipe or {"landmarks": [], "min_confidence": settings.poses.min_confidence}
    notes += (note for own in recordings for note in fault_notes(own, cleaning, whole=True))
    found: dict[str, Any] = {
        "frames": sum(map(len, recordings)),
        "recordings": list(map(_pairing, recordings)),
        "coverage": [row for own in recordings for row in _coverage(own, cleaning)],
    }
    if any(own.rate is None for own in labelled):
        bouts = Counter(b.behaviour for own in labelled if own.labels for b in own.labels.bouts)
        found["behaviours"] = [{"behaviour": name, "bouts": n} for name, n in sorted(bouts.items())]
    elif labelled and recipe:
        found |= _labels(labelled, recipe, settings, notes)
    if recipe:
        groups = catalogue(recipe).items()
        found["features"] = [{"group": name, "features": list(own)} for name, own in groups]
    return found | {"warnings": list(dict.fromkeys(notes))}


def _labels(
    recordings: list[Recording], recipe: Recipe, settings: PoseSettings, notes: list[str]
) -> dict[str, Any]:
    truths = truths_of(recordings, settings, notes)
    study = study_of(recipe, truths, [], with_windows_suited(truths, settings), notes)
    actorless = [target.name for target in study.targets if target.about["actor"] == FIRST]
    if actorless and recipe["social"]:
        notes.append(
            f"No track is named for {quoted(actorless)}. Learning chooses between either animal "
            f"and the first track, '{recordings[0].tracks.animals[0]}'. labels.subjects and "
            "labels.actor can say which."
        )
    raters = agreement([truth.raters for truth in truths])
    return {
        "annotated_frames": sum(int(truth.scored.sum()) for truth in truths),
        "behaviours": [row for target in study.targets for row in _counts(study, target)],
        **({"raters": raters} if raters else {}),
    }


def _pairing(recording: Recording) -> dict[str, Any]:
    labels = recording.labels
    return {
        "recording": recording.name,
        "format": recording.tracks.format,
        "frames": len(recording),
        "fps": recording.rate,
        "fps_from": recording.rate_source or None,
        "labels": labels
        and ", ".join(dict.fromkeys(own.title for own in labels.sheets or [labels])),
        "labels_format": labels and labels.format,
    }


def _coverage(recording: Recording, recipe: Recipe) -> list[dict[str, Any]]:
    """Shares are of the points as read, before any gap is filled."""
    tracks, faults = recording.tracks, faults_in(recording, recipe)
    return [
        {
            "recording": recording.name,
            "animal": tracks.animals[at] or None,
            "parts": len(tracks.parts),
            "frames_seen": float(usable.any(axis=0).mean()),
            "coverage": float(usable.mean()),
            "worst_part": tracks.parts[usable.sum(axis=1).argmin()],
            "its_coverage": float(usable.mean(axis=1).min()),
            "impossible_points": faults[at].strays,
            "jumps": faults[at].jumps,
        }
        for at, usable in enumerate(tracks.usable(recipe["min_confidence"]))
    ]


def _counts(study: Study, target: Target) -> list[dict[str, Any]]:
    """Of several folds, these are the first's."""
    train, valid, method = target.splits[0]
    return [
        {
            "behaviour": target.name,
            "subjects": list(filter(None, target.about["subjects"])),
            "split": side.replace("_", " "),
            **counts,
            "split_by": method,
        }
        for side, counts in study.counts(target.about, train, valid).items()
    ]
