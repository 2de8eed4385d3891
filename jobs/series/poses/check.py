"""Say what a folder of poses holds: pairing, rates, coverage, and label counts in each split."""

from collections import Counter
from pathlib import Path
from typing import Any

from progsmith.data.recordings.load import read_recordings
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import rater_agreement, truths_of
from progsmith.data.tables.names import quoted
from progsmith.jobs.series.poses.settings import PoseSettings
from progsmith.languages.poses.features.catalogue import catalogue
from progsmith.languages.poses.features.faults import fault_notes, faults_in
from progsmith.languages.poses.features.recipe import recipe_for
from progsmith.languages.poses.features.signals import Recipe
from progsmith.languages.poses.learning.behaviours import behaviours_in
from progsmith.languages.poses.learning.study import Study
from progsmith.languages.poses.programs.runtime import FIRST


def describe(data: Path, settings: PoseSettings) -> dict[str, Any]:
    notes = list[str]()
    recordings = read_recordings(data, settings, notes)
    untimed = [r.tracks.path for r in recordings if r.rate is None]
    notes += [f"{path}: no file states its frame rate. Give --fps." for path in untimed]
    labelled = [recording for recording in recordings if recording.labels]
    if not labelled:
        notes.append(f"{data}: no labels, so only predict can use this")
    recipe = None
    # Files that could not be learned from together may still each be worth checking.
    if labelled or len({recording.tracks.parts for recording in recordings}) == 1:
        recipe = recipe_for([r.tracks for r in labelled or recordings], settings, notes)
    cleaning = recipe or {"landmarks": [], "min_confidence": settings.poses.min_confidence}
    notes += (note for r in recordings for note in fault_notes(r, cleaning, len(r)))
    found: dict[str, Any] = {
        "frames": sum(map(len, recordings)),
        "recordings": list(map(_pairing, recordings)),
        "coverage": [row for recording in recordings for row in _coverage(recording, cleaning)],
    }
    if any(recording.rate is None for recording in labelled):
        bouts = Counter(b.behaviour for r in labelled for sheet in r.labels for b in sheet.bouts)
        found["behaviours"] = [{"behaviour": name, "bouts": n} for name, n in sorted(bouts.items())]
    elif labelled and recipe:
        found |= _labels(labelled, recipe, settings, notes)
    if recipe:
        groups = catalogue(recipe).items()
        found["features"] = [{"group": group, "features": list(names)} for group, names in groups]
    return found | {"warnings": list(dict.fromkeys(notes))}


def _labels(
    recordings: list[Recording], recipe: Recipe, settings: PoseSettings, notes: list[str]
) -> dict[str, Any]:
    truths = truths_of(recordings, settings, notes)
    settings.labels.scored.check_names([truth.recording.name for truth in truths])
    behaviours, _ = behaviours_in(truths, settings.labels.behaviours)
    study, rows = Study(recipe, truths, [], settings.suited_to(truths).windows), []
    for target in study.targets(behaviours, settings.data.holdout, notes):
        train, valid, method = target.splits[0]  # Of several folds, the counts are the first's.
        about = {"behaviour": target.name, "subjects": [*filter(None, target.about["subjects"])]}
        for side, counts in study.counts(target.about, train, valid).items():
            rows.append({**about, "split": side.replace("_", " "), **counts, "split_by": method})
    actorless = [behaviour["name"] for behaviour in behaviours if behaviour["actor"] == FIRST]
    if actorless and recipe["social"]:
        notes.append(
            f"No track is named for {quoted(actorless)}. Learning chooses between either animal "
            f"and the first track, '{recordings[0].tracks.animals[0]}'. labels.subjects and "
            "labels.actor can say which."
        )
    raters = rater_agreement(truths)
    return {
        "annotated_frames": sum(int(truth.scored.sum()) for truth in truths),
        "behaviours": rows,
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
        "labels": ", ".join(dict.fromkeys(sheet.title for sheet in labels)) or None,
        "labels_format": labels[0].format if labels else None,
    }


def _coverage(recording: Recording, recipe: Recipe) -> list[dict[str, Any]]:
    """Shares are of the points as read, before any gap is filled."""
    tracks, (impossible, jumps) = recording.tracks, faults_in(recording, recipe, len(recording))
    return [
        {
            "recording": recording.name,
            "animal": tracks.animals[at] or None,
            "parts": len(tracks.parts),
            "frames_seen": float(usable.any(axis=0).mean()),
            "coverage": float(usable.mean()),
            "worst_part": tracks.parts[usable.sum(axis=1).argmin()],
            "its_coverage": float(usable.mean(axis=1).min()),
            "impossible_points": impossible[at],
            "jumps": jumps[at],
        }
        for at, usable in enumerate(tracks.usable(recipe["min_confidence"]))
    ]
