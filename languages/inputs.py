"""The things that questions are about, and how they are found when each has a file of its own."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError
from progsmith.common.files import (
    check_size,
    read_json,
    read_text,
    require_path,
    stem_of,
    visible_files,
)
from progsmith.data.lessons import ENDING, holds_lessons
from progsmith.data.questions import input_name, is_a_split
from progsmith.data.tables.formats import SUFFIXES, is_packed
from progsmith.languages.user_faults import locating_faults

if TYPE_CHECKING:
    from progsmith.data.tables.table import Table

Readers = Mapping[str, Callable[[Path], Any]]
"""By the lower-case ending of a file's name."""


class Inputs(dict[str, Any]):
    """Each input by its name, and where they were read from.

    `files` has the file of each input that has its own, and `faults` says why one cannot be used.
    `origins` has each one's `image_filename`, with which a question's own must agree.
    A run notices a changed input by its `repr`, unless it is given `fingerprints`. Only `check`
    and `learn` go through `warnings`, so they may come from a slow generator. `contents` returns
    more for `check` to show.
    """

    def __init__(
        self,
        by_name: Mapping[str, Any],
        path: Path,
        *,
        files: Mapping[str, Path] | None = None,
        faults: Mapping[str, str] | None = None,
        fingerprints: Mapping[str, str] | None = None,
        origins: Mapping[str, str] | None = None,
        warnings: Iterable[str] = (),
        contents: Callable[[], Mapping[str, Any]] = dict,
    ) -> None:
        super().__init__(by_name)
        self.path, self.files, self.faults = path, files or {}, faults or {}
        self.fingerprints, self.origins, self.warnings = fingerprints, origins or {}, warnings
        self.contents = contents


class Row(dict[str, Any]):
    """A table's row, by column name. It can be in a set."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.values()))


@dataclass(frozen=True)
class TableReader:
    """A reader of table files, which also has notes on how it read each."""

    convert: Callable[["Table"], tuple[Any, list[str]]]

    def __call__(self, path: Path) -> Any:
        return self.with_notes(path)[0]

    def with_notes(self, path: Path) -> tuple[Any, list[str]]:
        from progsmith.data.tables.head import read_head
        from progsmith.data.tables.table import Table

        return self.convert(Table(read_head(path)))


def _as_rows(table: "Table") -> tuple[tuple[Row, ...], list[str]]:
    """A column of numbers holds floats, any other holds text, and a blank cell is None."""
    return tuple(map(Row, table.typed().to_pylist())), table.notes()


READERS: Readers = {
    **dict.fromkeys(SUFFIXES, TableReader(_as_rows)),
    **dict.fromkeys((".json", ".json.gz"), read_json),
    **dict.fromkeys((".txt", ".txt.gz"), read_text),
}
"""For a language that has no reader of its own."""


def read_file(path: Path, readers: Readers) -> Inputs:
    check_size(require_path(path))
    if not (ending := _ending(path, readers)):
        raise InputError(f"{path}: this language reads only {', '.join(readers)} files")
    name, reader = _name(path, readers), readers[ending]
    with locating_faults(f"reading {path}", reader):
        item, notes = (
            reader.with_notes(path) if isinstance(reader, TableReader) else (reader(path), [])
        )
    return Inputs({name: item}, path, files={name: path}, warnings=notes)


def files_beside(questions: Path, named: Collection[str] = ()) -> tuple[Path, list[Path]]:
    """Return `inputs/`, or else the questions' folder, and the files there that may be inputs.

    Beside train.csv, test.csv is no input, unless a question names it.
    """
    is_apart, asked = (questions.parent / "inputs").is_dir(), {name.casefold() for name in named}
    if holds_lessons(questions):  # It lies among a user's other files.
        asked = asked or {questions.name.removesuffix(f".{ENDING}").casefold()}
        beside = visible_files(questions.parent)
        if own := [f for f in beside if asked & {f.name.casefold(), stem_of(f).casefold()}]:
            return questions.parent, own
        if any((questions.parent / name).is_dir() for name in named):
            return questions.parent, []
    folder = questions.parent / "inputs" if is_apart else questions.parent

    def holds_questions(file: Path) -> bool:
        if file == questions or "questions" in file.stem.lower():
            return True
        is_named = file.name.casefold() in asked or stem_of(file).casefold() in asked
        return not is_apart and not is_named and is_a_split(file)

    return folder, [file for file in visible_files(folder) if not holds_questions(file)]


def read_folder(questions: Path, named: Collection[str], readers: Readers) -> Inputs:
    """Read each input's file. A bad one stops no other."""
    folder, found = files_beside(questions, named)
    reads_tables = any(isinstance(reader, TableReader) for reader in readers.values())
    readable = [file for file in found if _ending(file, readers)]
    if not (files := by_name(readable, named, readers, lambda f: reads_tables and is_packed(f))):
        raise InputError(f"{folder}: no inputs. Expected {', '.join(readers)} files.")

    warnings = unread_warnings(folder, found, files)
    inputs, faults = dict[str, Any](), {}
    for name, file in files.items():
        try:
            inputs |= (loaded := read_file(file, readers))
            warnings += loaded.warnings
        except InputError as error:
            faults[name] = str(error)
    if not inputs:
        raise InputError(next(iter(faults.values())))
    digests = {name: digest_of(files[name]) for name in inputs}
    return Inputs(
        inputs, folder, files=files, faults=faults, fingerprints=digests, warnings=warnings
    )


def unread_warnings(folder: Path, found: list[Path], files: Mapping[str, Path]) -> list[str]:
    unread = [f.name for f in sorted({*found} - {*files.values()}) if f.suffix.lower() != ".py"]
    return [f"{folder}: not read as inputs: {', '.join(unread)}"] if unread else []


def digest_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def by_name(
    readable: list[Path],
    named: Collection[str],
    endings: Collection[str],
    is_spare: Callable[[Path], bool],
) -> dict[str, Path]:
    """A workbook or a .gz file often lies beside the table that was saved from it.

    So such a spare file is read only if the questions name it, or if there is nothing else.
    """
    spare = [*filter(is_spare, readable)]
    chosen = sorted(set(readable) - set(spare))
    missing = {name.casefold() for name in named}
    missing -= {spelling for file in chosen for spelling in _spellings(file, endings)}
    chosen += [file for file in spare if not chosen or missing & _spellings(file, endings)]
    files: dict[str, Path] = {}
    for file in chosen:
        if (other := files.setdefault(_name(file, endings), file)) != file:
            raise InputError(f"{file.parent}: {other.name} and {file.name} name the same input")
    return files


def _ending(path: Path, endings: Collection[str]) -> str:
    return max((end for end in endings if path.name.lower().endswith(end)), key=len, default="")


def _name(path: Path, endings: Collection[str]) -> str:
    return input_name(path.name[: len(path.name) - len(_ending(path, endings))])


def _spellings(path: Path, endings: Collection[str]) -> set[str]:
    return {path.name.casefold(), _name(path, endings).casefold()}
