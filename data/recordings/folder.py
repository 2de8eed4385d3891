"""The files of a data folder, such as poses/ and labels/, and the videos they are named for."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from progsmith.common.errors import InputError
from progsmith.common.files import stem_of, suffix_of, visible_files
from progsmith.data.tables import formats
from progsmith.data.tables.names import quoted, words

TABLES = (*formats.SUFFIXES, ".txt", ".txt.gz")
H5 = (".h5", ".hdf5", ".slp")
_TRACKS = (*TABLES, *H5)
_SNAPSHOT = re.compile(r"shuffle\d+_\D*(\d{1,12})")
_ADVICE = {
    ".boris": "Export its events from BORIS as CSV or TSV.",
    **dict.fromkeys((".xls", ".ods"), "Save it as .xlsx or CSV."),
}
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
_SLEAP_PROJECT = re.compile(r"^(.*)\.(\d{3})_(?=.*\.analysis\.)")
"""What SLEAP puts before a video's name: the project, and the video's number in it."""


class Files(NamedTuple):
    poses: list[Path]
    labels: dict[Path, str]
    """With each one's rater, if the labels are in a folder for each."""

    def fingerprints(self) -> dict[str, str]:
        def of(path: Path) -> str:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()

        labels = {Path("labels", by, p.name).as_posix(): of(p) for p, by in self.labels.items()}
        return {f"poses/{path.name}": of(path) for path in self.poses} | labels


def recognise(path: Path) -> bool:
    """Loose tables count too, unless they lie beside another language's files."""
    loose = visible_files(path) if path.is_dir() else [path]
    if (path / "data.npy").exists():
        return False
    if _subfolder(path, "poses"):
        return True
    if any("questions" in file.stem.lower() for file in loose):
        return False
    return any(_is_data(file, _TRACKS) for file in loose)


def find_files(path: Path, notes: list[str]) -> Files:
    poses, labels = _subfolder(path, "poses") or path, _subfolder(path, "labels")
    found = _readable(poses, _TRACKS, notes)
    if not found:
        raise InputError(" ".join([f"{poses}: holds no table or H5 file.", *notes]))
    beside = visible_files(path) if poses != path else []
    if tables := [file.name for file in beside if _is_data(file, _TRACKS)]:
        notes.append(f"{path}: not read, being outside poses/ and labels/: {quoted(tables)}")
    sheets = dict.fromkeys(_readable(labels, TABLES, notes) if labels else [], "")
    raters, unread = _subfolders(labels) if labels else [], _subfolders(poses) * (poses != path)
    if sheets:
        unread += raters
    else:
        sheets = {file: rater.name for rater in raters for file in _readable(rater, TABLES, notes)}
    if unread:
        notes.append(f"{path}: folders that are not read: {quoted(part.name for part in unread)}")
    return Files(found, sheets)


def recording_name(file: str) -> str:
    """Return the video's name, without its folder or what a tracker added to it."""
    name = _SLEAP_PROJECT.sub("", PureWindowsPath(file).name)
    bare = _ENDINGS.sub("", name) or name
    return next((match[1] for form in _DEEPLABCUT if (match := form.fullmatch(bare))), bare)


def names_with_folders(video: str) -> list[str]:
    """Return `cam`, `day1_cam` and `study_day1_cam` for study/day1/cam.mp4."""
    path = PureWindowsPath(video)
    parts = [*path.parent.parts[bool(path.anchor) :], recording_name(video)]
    return ["_".join(parts[at:]) for at in reversed(range(len(parts)))]


def distinct_names(videos: Sequence[str]) -> list[str]:
    """Name each video, with as many of its folders as tell it apart, or else with its number."""
    choices = [names_with_folders(video) for video in videos]
    uses = Counter(name_key(name) for names in choices for name in names)
    return [
        next((name for name in names if uses[name_key(name)] == 1), f"{names[0]}_{number}")
        for number, names in enumerate(choices)
    ]


@cache
def name_key(name: str) -> tuple[str, ...]:
    """Equal for one recording: `trial1` is `trial_1`, but `trial_11` is not `trial_1_1`."""
    return tuple(re.sub(r"(?<=\D) | (?=\D)", "", " ".join(words(name))).split())


def one_for_each_video(files: list[Path], notes: list[str]) -> list[Path]:
    """Trackers write a video's tracks several times. Two copies would leak into validation."""

    def preference(file: Path) -> tuple[int, bool, int]:
        snapshot = _SNAPSHOT.search(file.name)
        kind = (*H5, file.suffix.lower()).index(file.suffix.lower())
        return -int(snapshot[1]) if snapshot else 0, "filtered" not in file.stem, kind

    videos: dict[str, list[Path]] = {}
    for file in files:
        if stem_of(file).endswith("_skeleton") and recording_name(file.name) != stem_of(file):
            notes.append(f"{file}: not read. It holds DeepLabCut's bone lengths, not tracks.")
        else:
            videos.setdefault(recording_name(file.name), []).append(file)
    if not videos:
        raise InputError(notes[-1])
    for name, copies in videos.items():
        exports = {(m[1], m[2]) for file in copies if (m := _SLEAP_PROJECT.match(file.name))}
        if len(exports) > len({project for project, _ in exports}):
            raise InputError(
                f"{copies[0].parent}: {quoted(file.name for file in copies)} are of different "
                f"videos that are all called '{name}'. Give each file its own name."
            )
        copies.sort(key=preference)
        if copies[1:]:
            others = quoted(file.name for file in copies[1:])
            notes.append(f"{copies[0]}: read in place of {others}, of the same video")
    return [copies[0] for copies in videos.values()]


def _readable(path: Path, suffixes: tuple[str, ...], notes: list[str]) -> list[Path]:
    """Return the files to read, and name all the others in `notes`."""
    files = visible_files(path) if path.is_dir() else [path]
    kept = formats.without_copies(file for file in files if _is_data(file, suffixes))
    reasons: dict[str, list[str]] = {}
    for file in sorted(set(files) - set(kept)):
        reason = _ADVICE.get(suffix_of(file), "It is not a table of tracks or labels.")
        reason = "A plain file has the same name." if _is_data(file, suffixes) else reason
        reasons.setdefault(reason, []).append(file.name)
    notes += [f"{files[0].parent}: not read: {quoted(n)}. {why}" for why, n in reasons.items()]
    return kept


def _subfolders(path: Path) -> list[Path]:
    children = path.iterdir() if path.is_dir() else ()
    return sorted(child for child in children if child.is_dir() and child.name[0] not in "._")


def _subfolder(path: Path, name: str) -> Path | None:
    return next((folder for folder in _subfolders(path) if folder.name.lower() == name), None)


def _is_data(file: Path, suffixes: tuple[str, ...]) -> bool:
    is_prose = suffix_of(file) == ".txt" and stem_of(file).lower() in ("readme", "notes", "license")
    return suffix_of(file) in suffixes and not is_prose
