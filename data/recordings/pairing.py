"""Which labels belong to which recording, by the names of files and videos."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import PureWindowsPath

from progsmith.common.errors import InputError
from progsmith.data.recordings.labels import Labels
from progsmith.data.tables.names import quoted, words

_ENDINGS = re.compile(
    r"(\.(csv|tsv|txt|parquet|xlsx|gz|h5|hdf5|slp|analysis|predictions"
    r"|mp4|avi|mov|mkv|mpg|mpeg|wmv|m4v))+$",
    re.IGNORECASE,
)
_NETWORKS = (
    "resnet|mobnet|mobilenet|effnet|efficientnet|dlcrnet|hrnet|dekr|rtmpose|cspnext|ctd|buctd"
)
_DEEPLABCUT = [
    re.compile(rf"(.+?)(?:DLC|DeepCut)_(?i:{_NETWORKS}).*"),
    re.compile(r"(.+)(?:DLC|DeepCut)_.*shuffle\d.*"),
    re.compile(r"(.*[^\W_])DLC_.*"),
    re.compile(r"(.+?)_superanimal_.*"),
]
"""What it adds to a video's name, surest first. Videos and projects may have DLC in theirs."""
_SLEAP_PROJECT = re.compile(r"^.*\.\d{3}_(?=.*\.analysis\.)")


def recording_name(file: str) -> str:
    """Return the video's name, without its folder or what a tracker added to it."""
    name = _SLEAP_PROJECT.sub("", PureWindowsPath(file).name)
    bare = _ENDINGS.sub("", name) or name
    return next((match[1] for form in _DEEPLABCUT if (match := form.fullmatch(bare))), bare)


def is_same_name(name: str, other: str) -> bool:
    return _same(words(name), words(other))


def pair(
    recordings: Sequence[str], videos: Sequence[str], labels: Sequence[Labels]
) -> dict[int, list[int]]:
    """Return the positions of each recording's labels. Surer ways of matching go first.

    `videos` has the name that each recording's file states for its video, if it does.
    """
    stems = [
        [] if own.section else [words(own.stem or recording_name(own.path.name))] for own in labels
    ]
    aliases = [[words(recording_name(alias)) for alias in own.aliases if alias] for own in labels]
    pairs: dict[int, list[int]] = {}
    ways = product((_same, _same_but_for_words), (recordings, videos), (stems, aliases))
    for alike, names, known in ways:
        taken = {at for sheets in pairs.values() for at in sheets}
        matches = [
            (recording, at)
            for recording, name in enumerate(map(words, names))
            for at, own in enumerate(known)
            if name and at not in taken and any(alike(name, other) for other in own)
            if all(_are_apart(labels[at], labels[rival]) for rival in pairs.get(recording, ()))
        ]
        _check_unambiguous(matches, recordings, labels)
        for recording, at in matches:
            pairs.setdefault(recording, []).append(at)
    return pairs


def _are_apart(one: Labels, other: Labels) -> bool:
    """Say whether both can be of one recording, being different raters' or subjects'."""
    if one.rater != other.rater:
        return bool(one.rater and other.rater)
    return one.subject != other.subject and None not in (one.subject, other.subject)


def _same(name: list[str], other: list[str]) -> bool:
    return _pieces(name) == _pieces(other)


def _pieces(name: list[str]) -> list[str]:
    """`trial1` is `trial_1`, but `trial_11` is not `trial_1_1`."""
    spaced = re.sub(r"(?<=\D) | (?=\D)", "", " ".join(name))
    return spaced.split()


def _same_but_for_words(name: list[str], other: list[str]) -> bool:
    """One may add words such as `labels`, but no number, which would name another trial."""
    short, long = sorted((name, other), key=len)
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
            (other, own)
            for other, own in matches
            if at == own or (recording == other and not _are_apart(labels[at], labels[own]))
        ]
        if len(rivals) > 1:
            ours = dict.fromkeys(recordings[match[0]] for match in rivals)
            theirs = dict.fromkeys(labels[match[1]].title for match in rivals)
            raise InputError(
                f"{labels[at].path.parent}: cannot tell which of the labels {quoted(theirs)} go "
                f"with which of the poses {quoted(ours)}. Give each pair one name. Several "
                "raters need a 'rater' column or a folder each, and subjects labels.subjects."
            )
