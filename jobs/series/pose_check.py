"""Say what a folder of poses holds: pairing, rates, coverage, and label counts in each split."""

from collections import Counter
from pathlib import Path
from typing import Any

from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import truths_of
from progsmith.jobs.series.pose_reading import read_with_coverage, study_of, with_windows_stretched
from progsmith.jobs.series.pose_settings import PoseSettings
from progsmith.languages.poses.features import catalogue
from progsmith.languages.poses.recipe import recipe_for
from progsmith.languages.poses.study import Target


def describe(data: Path, settings: PoseSettings) -> dict[str, Any]:
    notes, confidence = list[str](), settings.poses.min_confidence
    recordings = read_with_coverage(data, settings, notes)
    found: dict[str, Any] = {
        "frames": sum(map(len, recordings)),
        "recordings": list(map(_pairing, recordings)),
        "coverage": [row for own in recordings for row in _coverage(own, confidence)],
    }
    untimed = [own for own in recordings if own.rate is None]
    notes += [f"{own.tracks.path}: no file states its frame rate. Give --fps." for own in untimed]
    labelled = [own for own in recordings if own.labels]
    recipe = None
    if not labelled:
        notes.append(f"{data}: no labels, so only predict can use this")
        # Files that could not be learned from together may still each be worth checking.
        if len({own.tracks.parts for own in recordings}) == 1:
            recipe = recipe_for([own.tracks for own in recordings], settings, notes)
    elif any(own.rate is None for own in labelled):
        bouts = Counter(b.behaviour for own in labelled if own.labels for b in own.labels.bouts)
        found["behaviours"] = [{"behaviour": name, "bouts": n} for name, n in sorted(bouts.items())]
    else:
        truths = truths_of(labelled, settings.labels, notes)
        study = study_of(truths, [], with_windows_stretched(labelled, settings), notes)
        recipe = study.recipe
        found["annotated_frames"] = sum(int(truth.scored.sum()) for truth in truths)
        found["behaviours"] = [row for target in study.targets for row in _counts(target)]
    if recipe:
        groups = catalogue(recipe).items()
        found["features"] = [{"group": name, "features": list(own)} for name, own in groups]
    return found | {"warnings": list(dict.fromkeys(notes))}


def _pairing(recording: Recording) -> dict[str, Any]:
    labels = recording.labels
    return {
        "recording": recording.name,
        "format": recording.tracks.format,
        "frames": len(recording),
        "fps": recording.rate,
        "fps_from": recording.rate_source or None,
        "labels": labels and labels.title,
        "labels_format": labels and labels.format,
    }


def _coverage(recording: Recording, min_confidence: float) -> list[dict[str, Any]]:
    """Shares are of the points as read, before any gap is filled."""
    tracks, rows = recording.tracks, []
    for animal, usable in zip(tracks.animals, tracks.usable(min_confidence), strict=True):
        shares = usable.mean(axis=1)
        rows.append(
            {
                "recording": recording.name,
                "animal": animal or None,
                "parts": len(shares),
                "frames_seen": float(usable.any(axis=0).mean()),
                "coverage": float(shares.mean()),
                "worst_part": tracks.parts[shares.argmin()],
                "its_coverage": float(shares.min()),
            }
        )
    return rows


def _counts(target: Target) -> list[dict[str, Any]]:
    return [
        {
            "behaviour": target.name,
            "subjects": list(filter(None, target.about["subjects"])),
            "split": side.replace("_", " "),
            **counts,
            "split_by": target.split.method,
        }
        for side, counts in target.counts.items()
    ]
