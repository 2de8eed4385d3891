"""Which track each subject of the labels is. A name means the same throughout a folder."""

from collections.abc import Sequence

from progsmith.common.errors import InputError
from progsmith.data.recordings.labels import ANNOTATED, Labels
from progsmith.data.recordings.tracks import Tracks
from progsmith.data.tables.names import find, folded, listed, quoted, require

_LEFT_OUT = "ignore"


def declared_subjects(text: str) -> dict[str, str]:
    """Read `labels.subjects`, under the subjects' folded names."""
    declared = {}
    for entry in listed(text):
        subject, equals, track = entry.partition("=")
        if not equals:
            raise InputError(f"Setting 'labels.subjects' takes SUBJECT=TRACK, not '{entry}'.")
        declared[folded(subject)] = track.strip()
    return declared


def subjects_in(labels: Sequence[Labels], declared: dict[str, str]) -> list[str]:
    """Return those that have bouts and are not left out. No subject is the empty name."""
    bouts = (bout for own in labels for bout in own.bouts if folded(bout.behaviour) != ANNOTATED)
    subjects = dict.fromkeys(bout.subject for bout in bouts)
    return [subject for subject in subjects if declared.get(folded(subject)) != _LEFT_OUT]


def tracks_of(
    labels: Labels, tracks: Tracks, declared: dict[str, str], everyone: Sequence[str]
) -> dict[str, int | None]:
    """Return the position of each subject's track, or None where nothing says which it is.

    `everyone` is the subjects of the whole folder. If there are several, each must have a track.
    """
    names = {name: name for name in tracks.animals} | tracks.fragments

    def track_of(subject: str) -> str | None:
        if folded(subject) not in declared:
            return find(subject, names) if subject else None
        return require(declared[folded(subject)], names, "track", tracks.path)

    found = {subject: track_of(subject) for subject in subjects_in([labels], declared)}
    unmatched = [subject for subject, track in found.items() if subject and track is None]
    rivals = {*found, *(everyone if len(tracks.animals) > 1 else ())}
    if unmatched and len({folded(subject) for subject in rivals if subject}) > 1:
        raise InputError(
            f"{labels.path}: no track is named like the subject {quoted(unmatched)}. Named "
            f"tracks: {quoted(filter(None, tracks.animals))}. Pair them with --set "
            f"labels.subjects=SUBJECT=TRACK,..., or leave one out with SUBJECT={_LEFT_OUT}."
        )
    return {
        subject: None if track is None else tracks.animals.index(names[track])
        for subject, track in found.items()
    }
