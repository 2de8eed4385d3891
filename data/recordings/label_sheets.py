"""Bring each recording's labels together: from a playlist, from each subject's file, by rater."""

import re
from collections.abc import Sequence
from dataclasses import replace

from progsmith.common.errors import InputError
from progsmith.data.recordings.labels import NO_SUBJECT, Labels
from progsmith.data.recordings.pairing import is_same_name, recording_name
from progsmith.data.tables.names import find, words


def by_video(labels: Labels, recordings: Sequence[str]) -> list[Labels]:
    """Split an observation of several videos, unless their tracks were joined end to end."""
    tracked = [
        any(is_same_name(video.section, name) for name in recordings) for video in labels.videos
    ]
    if not any(tracked):
        return [labels]
    # Of the rest, only those whose bouts would be lost are worth naming as unmatched.
    has_spare = any(
        own and video.is_spare for video, own in zip(labels.videos, tracked, strict=True)
    )
    return [
        video
        for video, is_tracked in zip(labels.videos, tracked, strict=True)
        if is_tracked or (video.bouts and not video.is_spare and not has_spare)
    ]


def with_subjects_of_files(
    labels: Sequence[Labels], recordings: Sequence[str], subjects: Sequence[str], is_social: bool
) -> list[Labels]:
    """BORIS writes a binary table for each subject, and names the subject only in the file's name.

    Among several animals, endings that differ from file to file may be subjects of no known name.
    """
    endings = [_ending(own, recordings) for own in labels]
    tables = {end[1] for own, end in zip(labels, endings, strict=True) if end and own.covered}
    in_doubt = is_social and len(tables - {"", NO_SUBJECT}) > 1

    def named(own: Labels, recording: str, ending: str) -> Labels:
        subject = find(ending, subjects)
        if in_doubt and own.covered and not re.search(r"\d", ending):
            subject = subject or ending
        if ending != NO_SUBJECT and not subject:
            return own
        subject = "" if ending == NO_SUBJECT else str(subject)
        bouts = [bout._replace(subject=subject) for bout in own.bouts]
        return replace(own, bouts=bouts, subject=subject, stem=recording)

    return [named(own, *end) if end else own for own, end in zip(labels, endings, strict=True)]


def together(sheets: Sequence[Labels]) -> Labels:
    """Return one recording's labels, which keep their `sheets` if there are several."""
    if faults := [own.fault for own in sheets if own.fault]:
        raise InputError(faults[0])
    if len(sheets) == 1:
        return sheets[0]
    return replace(
        sheets[0],
        bouts=[bout for own in sheets for bout in own.bouts],
        rates=tuple(dict.fromkeys(rate for own in sheets for rate in own.rates)),
        exclusive=all(own.exclusive for own in sheets),
        spellings={name: value for own in sheets for name, value in own.spellings.items()},
        notes=tuple(note for own in sheets for note in own.notes),
        sheets=tuple(sheets),
    )


def _ending(labels: Labels, recordings: Sequence[str]) -> tuple[str, str] | None:
    """Return the recording whose name the file's begins with, and the words that follow."""
    if labels.section or any(bout.subject for bout in labels.bouts):
        return None
    stem = words(recording_name(labels.path.name))
    starts = [name for name in recordings if stem[: len(words(name))] == words(name)]
    longest = max(starts, key=lambda name: len(words(name)), default=None)
    return None if longest is None else (longest, " ".join(stem[len(words(longest)) :]))
