"""Find the pictures and the questions of a charts data folder, in our layout or FigureQA's."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import visible_files
from progsmith.data.questions import SUFFIXES, input_name, only_file
from progsmith.data.tables.formats import without_copies
from progsmith.languages.inputs import Inputs

MAX_PICTURE_BYTES = 64 * 1024**2

_PICTURES = (".png", ".jpg", ".jpeg")
_QUESTIONS = [*(f"questions{suffix}" for suffix in SUFFIXES), "qa_pairs.json"]


@dataclass(frozen=True)
class Picture:
    """A file that is not yet read. Its `repr` stands for its content, wherever it lies."""

    path: Path = field(repr=False)
    digest: str
    fault: str | None = None


def recognise(path: Path) -> bool:
    pictures = child(path if path.is_dir() else path.parent, "png")
    return pictures is not None and pictures.is_dir()


def questions_file(data: Path) -> Path:
    if not data.is_dir():
        return data
    found = without_copies(file for file in visible_files(data) if file.name.lower() in _QUESTIONS)
    return only_file(data, found, "questions", (*SUFFIXES, "qa_pairs.json"))


def pictures_beside(questions: Path) -> Inputs:
    folder = child(questions.parent, "png")
    if folder is None or not folder.is_dir():
        raise InputError(f"{questions.parent}: no folder named png")
    return pictures([file for file in folder.iterdir() if file.suffix.lower() in _PICTURES], folder)


def pictures(paths: Iterable[Path], place: Path) -> Inputs:
    files: dict[str, Path] = {}
    for file in sorted(paths):
        if (other := files.setdefault(name := input_name(file.stem), file)) != file:
            raise InputError(f"{place}: {other.name} and {file.name} are both {name}")
    found = {name: _picture(file) for name, file in files.items()}
    faults = {name: f"{each.path}: {each.fault}" for name, each in found.items() if each.fault}
    return Inputs(found, place, files=files, faults=faults)


def child(folder: Path, name: str) -> Path | None:
    """Find a file or folder whatever the case of its name."""
    return next((path for path in sorted(folder.glob("*")) if path.name.lower() == name), None)


def _picture(path: Path) -> Picture:
    try:
        if path.stat().st_size > MAX_PICTURE_BYTES:
            return Picture(path, "", f"larger than the limit of {MAX_PICTURE_BYTES >> 20} MiB")
        return Picture(path, hashlib.sha256(path.read_bytes()).hexdigest())
    except OSError as error:
        return Picture(path, "", error.strerror)
