"""Find the files of a data folder: poses/ and labels/, or tables that hold their own labels."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from progsmith.common.errors import InputError

TABLES = (".csv", ".tsv", ".txt", ".parquet")
H5 = (".h5", ".hdf5")
_UNREADABLE = {
    ".slp": "Export it from SLEAP as an analysis H5 or CSV file.",
    ".boris": "Export its events from BORIS as CSV or TSV.",
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "Save it as CSV."),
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
    loose = _within(path) if path.is_dir() else [path]
    if (path / "data.npy").exists():
        return False
    if _subfolder(path, "poses"):
        return True
    if any("questions" in file.stem.lower() for file in loose):
        return False
    return any(file.suffix.lower() in (*TABLES, *H5) and not _is_prose(file) for file in loose)


def find_files(path: Path) -> Files:
    notes: list[str] = []
    poses, labels = _subfolder(path, "poses") or path, _subfolder(path, "labels")
    found = _readable(poses, (*TABLES, *H5), notes)
    if not found:
        raise InputError(" ".join(notes) or f"{poses}: holds no CSV, TSV, Parquet or H5 file")
    return Files(found, _readable(labels, TABLES, notes) if labels else [], notes)


def _readable(path: Path, suffixes: tuple[str, ...], notes: list[str]) -> list[Path]:
    files = _within(path) if path.is_dir() else [path]
    notes += [
        f"{file}: not read. {_UNREADABLE[file.suffix.lower()]}"
        for file in files
        if file.suffix.lower() in _UNREADABLE
    ]
    return [file for file in files if file.suffix.lower() in suffixes and not _is_prose(file)]


def _within(folder: Path) -> list[Path]:
    """Leave out hidden files, and the lock files of spreadsheets."""
    found = (file for file in folder.iterdir() if file.is_file())
    return sorted((f for f in found if not f.name.startswith((".", "~$"))), key=lambda f: f.name)


def _subfolder(path: Path, name: str) -> Path | None:
    folders = (child for child in path.iterdir() if child.is_dir()) if path.is_dir() else ()
    return next((folder for folder in folders if folder.name.lower() == name), None)


def _is_prose(file: Path) -> bool:
    return file.suffix.lower() == ".txt" and file.stem.lower() in ("readme", "notes", "license")
