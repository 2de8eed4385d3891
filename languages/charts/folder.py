"""Find the pictures and the questions of a charts data folder, in our layout or FigureQA's."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.data.answers import normalise
from progsmith.data.questions import SUFFIXES, Example, input_name, read_examples
from progsmith.languages.language import Data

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


def read(path: Path, *, need_answers: bool, split: str = "train") -> Data:
    """Read a folder, or a questions file that lies beside `png`."""
    folder = path if path.is_dir() else path.parent
    pictures = child(folder, "png")
    if pictures is None or not pictures.is_dir():
        raise InputError(f"{folder}: no folder named png")
    found = (
        [file for name in _QUESTIONS if (file := child(folder, name))] if path.is_dir() else [path]
    )
    if not found:
        raise InputError(f"{folder}: no file named {' or '.join(_QUESTIONS)}")
    if len(found) > 1:
        names = ", ".join(file.name for file in found)
        raise InputError(f"{folder}: several questions files ({names}). Name the questions file.")
    examples = read_examples(found[0], need_answers=need_answers)
    examples = [_with_truth(example, found[0]) for example in examples]
    files = [file for file in pictures.iterdir() if file.suffix.lower() in _PICTURES]
    inputs: dict[str, Picture] = {}
    for file in sorted(files):
        if (name := _name(file.name)) in inputs:
            raise InputError(
                f"{pictures}: {inputs[name].path.name} and {file.name} are both {name}"
            )
        inputs[name] = _picture(file)
    return Data(examples, inputs, found[0], pictures)


def read_inputs(path: Path) -> dict[str, Picture]:
    return {_name(path.name): _picture(path)}


def child(folder: Path, name: str) -> Path | None:
    """Find a file or folder whatever the case of its name."""
    return next((path for path in sorted(folder.glob("*")) if path.name.lower() == name), None)


def _with_truth(example: Example, file: Path) -> Example:
    """FigureQA writes yes and no as 1 and 0."""
    answer = normalise(example.answer)
    if example.answer is None or answer in ("yes", "no"):
        return example
    if answer not in (0, 1):
        raise InputError(f"{file}, {example.place}: the answer '{example.answer}' is not yes or no")
    return replace(example, answer=bool(answer), written=example.answer)


def _name(file_name: str) -> str:
    return input_name(Path(file_name).stem)


def _picture(path: Path) -> Picture:
    try:
        if path.stat().st_size > MAX_PICTURE_BYTES:
            return Picture(path, "", f"larger than the limit of {MAX_PICTURE_BYTES >> 20} MiB")
        return Picture(path, hashlib.sha256(path.read_bytes()).hexdigest())
    except OSError as error:
        return Picture(path, "", error.strerror)
