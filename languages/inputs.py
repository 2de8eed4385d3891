"""The things that questions are about, and how they are found when each has a file of its own."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.files import check_size
from progsmith.data.questions import input_name
from progsmith.languages.blame import blaming

Readers = Mapping[str, Callable[[Path], Any]]
"""By the lower-case ending of a file's name."""

# These often lie beside the table that was saved from them, so they are read only if needed.
_ORIGINALS = (".xlsx", ".gz")


class Inputs(dict[str, Any]):
    """Each input by its name, and where they were read from.

    `files` has the file of each input that has its own, and `faults` says why one cannot be used.
    A run notices a changed input by its `repr`, unless it is given `fingerprints`.
    """

    def __init__(
        self,
        by_name: Mapping[str, Any],
        path: Path,
        *,
        files: Mapping[str, Path] | None = None,
        faults: Mapping[str, str] | None = None,
        fingerprints: Mapping[str, str] | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        super().__init__(by_name)
        self.path, self.files, self.faults = path, files or {}, faults or {}
        self.fingerprints, self.warnings = fingerprints, warnings


def read_file(path: Path, readers: Readers) -> Inputs:
    check_size(path)
    if not (ending := _ending(path, readers)):
        raise InputError(f"{path}: this language reads only {', '.join(readers)} files")
    name, reader = _name(path, readers), readers[ending]
    with blaming(f"reading {path}", reader):
        return Inputs({name: reader(path)}, path, files={name: path})


def read_folder(
    questions: Path, named: Collection[str], readers: Readers, originals: bool
) -> Inputs:
    """Read the files in `inputs/`, or else beside the questions. A bad one stops no other.

    `named` are the inputs that the questions ask for. Without `originals`, a spreadsheet or a
    compressed file is read only if it is one of those, or if there is nothing else.
    """
    folder = questions.parent
    folder = folder / "inputs" if (folder / "inputs").is_dir() else folder
    found = [file for file in sorted(folder.iterdir()) if _may_be_input(file, questions)]
    files = _by_name([file for file in found if _ending(file, readers)], named, readers, originals)
    if not files:
        raise InputError(f"{folder}: no inputs. Expected {', '.join(readers)} files.")

    inputs, faults = dict[str, Any](), {}
    for name, file in files.items():
        try:
            inputs |= read_file(file, readers)
        except InputError as error:
            faults[name] = str(error)
    if not inputs:
        raise InputError(next(iter(faults.values())))
    digests = {name: hashlib.sha256(files[name].read_bytes()).hexdigest() for name in inputs}
    unread = set(found) - set(files.values())
    names = ", ".join(file.name for file in sorted(unread) if file.suffix.lower() != ".py")
    warnings = [f"{folder}: not read as inputs: {names}"] if names else []
    return Inputs(
        inputs, folder, files=files, faults=faults, fingerprints=digests, warnings=warnings
    )


def _by_name(
    readable: list[Path], named: Collection[str], readers: Readers, originals: bool
) -> dict[str, Path]:
    spare = [] if originals else [f for f in readable if f.name.lower().endswith(_ORIGINALS)]
    chosen = sorted(set(readable) - set(spare))
    missing = {name.casefold() for name in named}
    missing -= {spelling for file in chosen for spelling in _spellings(file, readers)}
    chosen += [file for file in spare if not chosen or missing & _spellings(file, readers)]
    files: dict[str, Path] = {}
    for file in chosen:
        if (other := files.setdefault(_name(file, readers), file)) != file:
            raise InputError(f"{file.parent}: {other.name} and {file.name} name the same input")
    return files


def _may_be_input(file: Path, questions: Path) -> bool:
    is_questions = file == questions or "questions" in file.stem.lower()
    return file.is_file() and not is_questions and not file.name.startswith(".")


def _ending(path: Path, readers: Readers) -> str:
    return max((own for own in readers if path.name.lower().endswith(own)), key=len, default="")


def _name(path: Path, readers: Readers) -> str:
    return input_name(path.name[: -len(_ending(path, readers))])


def _spellings(path: Path, readers: Readers) -> set[str]:
    return {path.name.casefold(), _name(path, readers).casefold()}
