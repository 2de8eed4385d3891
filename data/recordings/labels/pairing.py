"""Which sheets of labels belong to which recording, by the names of files and videos."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from progsmith.common.errors import InputError
from progsmith.data.recordings.folder import name_key, names_with_folders, recording_name
from progsmith.data.recordings.labels.labels import Labels
from progsmith.data.tables.names import quoted, words

_words = lru_cache(10_000)(words)


def by_video(labels: Labels, recordings: Sequence[str]) -> list[Labels]:
    """Split an observation of several videos, unless their tracks were joined end to end."""
    known = set(map(name_key, recordings))
    tracked = [video for video in labels.videos if known & {*map(name_key, _stated(video))}]
    if not tracked or any(video.is_spare for video in tracked):
        return tracked or [labels]
    # Of the rest, only those whose bouts would be lost are worth naming as unmatched.
    return [v for v in labels.videos if v in tracked or (v.bouts and not v.is_spare)]


def pair(
    recordings: Sequence[str], videos: Sequence[str], labels: Sequence[Labels]
) -> tuple[list[list[Labels]], list[Labels]]:
    """Return each recording's labels, and those that are left. Surer ways of matching go first.

    `videos` has the name that each recording's file states for its video, if it does.
    """
    stems = [[] if s.section else [s.stem or recording_name(s.path.name)] for s in labels]
    aliases = [[recording_name(alias) for alias in sheet.aliases if alias] for sheet in labels]
    sheets, left = [list[Labels]() for _ in recordings], dict(enumerate(labels))
    ways = [
        *product([_same], (recordings, videos), (stems, aliases, [*map(_stated, labels)])),
        *product([_same_but_for_words], (recordings, videos), (stems, aliases)),
    ]
    for alike, names, known in ways:
        matches = [
            (recording, at)
            for (recording, name), at in product(enumerate(names), left)
            if name_key(name) and any(alike(name, other) for other in known[at])
            if all(_are_apart(labels[at], rival) for rival in sheets[recording])
        ]
        _check_unambiguous(matches, recordings, labels)
        for recording, at in matches:
            sheets[recording].append(left.pop(at))
    return sheets, list(left.values())


def _stated(labels: Labels) -> list[str]:
    """Return the names of the videos that a sheet states, with and without their folders."""
    return [name for alias in labels.aliases for name in names_with_folders(alias)]


def _are_apart(one: Labels, other: Labels) -> bool:
    """Say whether both can be of one recording, being different raters' or subjects'."""
    if one.rater != other.rater:
        return bool(one.rater and other.rater)
    return one.subject != other.subject and None not in (one.subject, other.subject)


def _same(name: str, other: str) -> bool:
    return name_key(name) == name_key(other)


def _same_but_for_words(name: str, other: str) -> bool:
    """One may add words such as `labels`, but no number, which would name another trial."""
    short, long = sorted((_words(name), _words(other)), key=len)
    return bool(short) and any(
        long[at : at + len(short)] == short
        and not any(re.search(r"\d", word) for word in long[:at] + long[at + len(short) :])
        for at in range(len(long) - len(short) + 1)
    )


def _check_unambiguous(
    matches: list[tuple[int, int]], recordings: Sequence[str], labels: Sequence[Labels]
) -> None:
    for recording, at in matches:
        rivals = [
            (other, sheet)
            for other, sheet in matches
            if at == sheet or (recording == other and not _are_apart(labels[at], labels[sheet]))
        ]
        if len(rivals) > 1:
            ours = dict.fromkeys(recordings[match[0]] for match in rivals)
            theirs = dict.fromkeys(labels[match[1]].title for match in rivals)
            raise InputError(
                f"{labels[at].path.parent}: cannot tell which of the labels {quoted(theirs)} go "
                f"with which of the poses {quoted(ours)}. Give each pair one name. Several "
                "raters need a 'rater' column or a folder each, and subjects labels.subjects."
            )
