"""Which labels belong to which recording, by the names of files and videos."""

import re
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath

from progsmith.common.errors import InputError
from progsmith.data.recordings.labels import Labels
from progsmith.data.tables.names import quoted, words

_ENDINGS = re.compile(
    r"(\.(csv|tsv|txt|parquet|xlsx|gz|h5|hdf5|slp|analysis|predictions"
    r"|mp4|avi|mov|mkv|mpg|mpeg|wmv|m4v))+$",
    re.IGNORECASE,
)
_DEEPLABCUT = re.compile(r"(?<=.)(DLC|DeepCut)_.*shuffle\d.*|(?<=.)DLC_.*")
_SLEAP_PROJECT = re.compile(r"^.*\.\d{3}_(?=.*\.analysis\.)")


def recording_name(file: str) -> str:
    """Return the video's name, without its folder or what a tracker added to it."""
    name = _SLEAP_PROJECT.sub("", PureWindowsPath(file).name)
    return _DEEPLABCUT.sub("", _ENDINGS.sub("", name)) or name


def pair(recordings: Sequence[str], labels: Sequence[Labels]) -> dict[int, int]:
    """Return the position of each recording's labels. Surer ways of matching go first."""
    names = [words(name) for name in recordings]
    stems = [[] if own.section else [words(recording_name(own.path.name))] for own in labels]
    aliases = [[words(recording_name(alias)) for alias in own.aliases] for own in labels]
    pairs: dict[int, int] = {}
    alike: Callable[[list[str], list[str]], bool]
    for alike in (_same, _same_but_for_words):
        for known in (stems, aliases):
            taken = set(pairs.values())
            matches = [
                (recording, at)
                for recording, name in enumerate(names)
                for at, own in enumerate(known)
                if recording not in pairs and at not in taken
                if any(alike(name, other) for other in own)
            ]
            _check_one_to_one(matches, recordings, labels)
            pairs |= dict(matches)
    return pairs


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


def _check_one_to_one(
    matches: list[tuple[int, int]], recordings: Sequence[str], labels: Sequence[Labels]
) -> None:
    for recording, at in matches:
        rivals = [match for match in matches if recording == match[0] or at == match[1]]
        if len(rivals) > 1:
            ours = dict.fromkeys(recordings[match[0]] for match in rivals)
            theirs = dict.fromkeys(labels[match[1]].title for match in rivals)
            raise InputError(
                f"{labels[at].path.parent}: cannot tell which of the labels {quoted(theirs)} go "
                f"with which of the poses {quoted(ours)}. Give each pair one name."
            )
