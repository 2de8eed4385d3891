"""Find the files of a data folder: poses/ and labels/, or tables that hold their own labels."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from progsmith.common.errors import InputError
from progsmith.common.files import stem_of, suffix_of, visible_files
from progsmith.data.tables import formats
from progsmith.data.tables.names import quoted

TABLES = (*formats.SUFFIXES, ".txt", ".txt.gz")
H5 = (".h5", ".hdf5")
_ADVICE = {
    ".slp": "Export it from SLEAP as an analysis H5 or CSV file.",
    ".boris": "Export its events from BORIS as CSV or TSV.",
    **dict.fromkeys((".xls", ".ods"), "Save it as .xlsx or CSV."),
}


class Files(NamedTuple):
    poses: list[Path]
    labels: list[Path]
    notes: list[str]

    def fingerprints(self) -> dict[str, str]:
        def of(path: Path) -> str:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()

        kinds = {"poses": self.poses, "labels": self.labels}
        return {f"{kind}/{path.name}": of(path) for kind in kinds for path in kinds[kind]}


def recognise(path: Path) -> bool:
    """Loose tables count too, unless they lie beside another language's files."""
    loose = visible_files(path) if path.is_dir() else [path]
    if (path / "data.npy").exists():
        return False
    if _subfolder(path, "poses"):
        return True
    if any("questions" in file.stem.lower() for file in loose):
        return False
    return any(_is_data(file, (*TABLES, *H5)) for file in loose)


def find_files(path: Path, plain_only: bool = False) -> Files:
    notes: list[str] = []
    poses, labels = _subfolder(path, "poses") or path, _subfolder(path, "labels")
    found = _readable(poses, (*TABLES, *H5), plain_only, notes)
    if not found:
        raise InputError(" ".join([f"{poses}: holds no table or H5 file.", *notes]))
    beside = visible_files(path) if poses != path else []
    if tables := [file.name for file in beside if _is_data(file, (*TABLES, *H5))]:
        notes.append(f"{path}: not read, being outside poses/ and labels/: {quoted(tables)}")
    return Files(found, _readable(labels, TABLES, plain_only, notes) if labels else [], notes)


def _readable(
    path: Path, suffixes: tuple[str, ...], plain_only: bool, notes: list[str]
) -> list[Path]:
    """Return the files to read, and name all the others in `notes`."""
    files = visible_files(path) if path.is_dir() else [path]
    wanted = [file for file in files if not (plain_only and formats.is_packed(file))]
    kept = formats.without_copies(file for file in wanted if _is_data(file, suffixes))
    reasons: dict[str, list[str]] = {}
    for file in sorted(set(files) - set(kept)):
        reason = _ADVICE.get(suffix_of(file), "It is not a table of tracks or labels.")
        reason = "A plain file has the same name." if _is_data(file, suffixes) else reason
        reason = reason if file in wanted else "The setting poses.plain_only is on."
        reasons.setdefault(reason, []).append(file.name)
    notes += [f"{files[0].parent}: not read: {quoted(own)}. {why}" for why, own in reasons.items()]
    return kept


def _subfolder(path: Path, name: str) -> Path | None:
    folders = (child for child in path.iterdir() if child.is_dir()) if path.is_dir() else ()
    return next((folder for folder in folders if folder.name.lower() == name), None)


def _is_data(file: Path, suffixes: tuple[str, ...]) -> bool:
    is_prose = suffix_of(file) == ".txt" and stem_of(file).lower() in ("readme", "notes", "license")
    return suffix_of(file) in suffixes and not is_prose
