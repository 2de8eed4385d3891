"""A folder of SyGuS files, or a single one."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.languages.circuits.problem import Source

_SUFFIXES = (".sl", ".sy")


def recognise(path: Path) -> bool:
    return bool(_files(path))


def read_folder(path: Path) -> list[Source]:
    if files := _files(path):
        return [Source.read(file) for file in files]
    raise InputError(f"{path}: no .sl files")


def _files(path: Path) -> list[Path]:
    found = sorted(path.iterdir(), key=lambda file: file.name) if path.is_dir() else [path]
    return [
        file
        for file in found
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and file.is_file()
    ]
