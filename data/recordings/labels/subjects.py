"""Which track each subject of the labels is. A name means the same throughout a folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from progsmith.common.errors import InputError
from progsmith.data.recordings.folder import recording_name
from progsmith.data.recordings.labels.labels import ANNOTATED, NO_SUBJECT, Labels
from progsmith.data.recordings.tracks.tracks import Tracks
from progsmith.data.tables.names import find, folded, listed, quoted, require, words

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


def subjects_in(labels: Iterable[Labels], declared: dict[str, str]) -> list[str]:
    """Return those that have bouts and are not left out. No subject is the empty name."""
    bouts = (b for sheet in labels for b in sheet.bouts if folded(b.behaviour) != ANNOTATED)
    subjects = dict.fromkeys(bout.subject for bout in bouts)
    return [subject for subject in subjects if declared.get(folded(subject)) != _LEFT_OUT]


def tracks_of(
    labels: Sequence[Labels], tracks: Tracks, declared: dict[str, str], everyone: Sequence[str]
) -> dict[str, int | None]:
    """Return the position of each subject's track, or None where nothing says which it is.

    `everyone` is the subjects of the whole folder. If there are several, each must have a track.
    """
    names = {name: name for name in tracks.animals} | tracks.fragments

    def track_of(subject: str) -> str | None:
        if folded(subject) not in declared:
            return find(subject, names) if subject else None
        return require(declared[folded(subject)], names, "track", tracks.path)

    found = {subject: track_of(subject) for subject in subjects_in(labels, declared)}
    unmatched = [subject for subject, track in found.items() if subject and track is None]
    rivals = {*found, *(everyone if len(tracks.animals) > 1 else ())}
    if unmatched and len({folded(subject) for subject in rivals if subject}) > 1:
        raise InputError(
            f"{labels[0].path}: no track is named like the subject {quoted(unmatched)}. Named "
            f"tracks: {quoted(filter(None, tracks.animals))}. Pair them with --set "
            f"labels.subjects=SUBJECT=TRACK,..., or leave one out with SUBJECT={_LEFT_OUT}."
        )
    return {
        subject: None if track is None else tracks.animals.index(names[track])
        for subject, track in found.items()
    }


def with_subjects_of_files(
    labels: Sequence[Labels], recordings: Sequence[str], found: Sequence[Tracks], declared: str
) -> Iterator[Labels]:
    """BORIS writes a binary table for each subject, and names the subject only in the file's name.

    Among several animals, endings that differ from file to file may be subjects of no known name.
    """
    animals = (name for tracks in found for name in (*tracks.animals, *tracks.fragments) if name)
    subjects = dict.fromkeys([*animals, *declared_subjects(declared)])
    endings = [(sheet, *_ending(sheet, recordings)) for sheet in labels]
    tables = {ending for sheet, _, ending in endings if sheet.covered} - {"", NO_SUBJECT}
    are_subjects = len(tables) > 1 and any(tracks.animals[1:] for tracks in found)
    for sheet, recording, ending in endings:
        is_likely = are_subjects and sheet.covered and not re.search(r"\d", ending)
        if name := find(ending, subjects) or ending * bool(is_likely or ending == NO_SUBJECT):
            name = "" if ending == NO_SUBJECT else name
            bouts = [bout._replace(subject=name) for bout in sheet.bouts]
            sheet = replace(sheet, bouts=bouts, subject=name, stem=recording)
        yield sheet


def _ending(labels: Labels, recordings: Sequence[str]) -> tuple[str, str]:
    """Return the recording whose name the file's begins with, and any words that follow."""
    stem = words(recording_name(labels.path.name))
    starts = [name for name in recordings if stem[: len(words(name))] == words(name)]
    if not starts or labels.section or any(bout.subject for bout in labels.bouts):
        return "", ""
    longest = max(starts, key=lambda name: len(words(name)))
    return longest, " ".join(stem[len(words(longest)) :])
