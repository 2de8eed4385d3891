"""SyGuS files: one, or a folder of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import read_text, visible_files
from progsmith.languages.circuits.commands import Commands
from progsmith.languages.circuits.problem import Problem
from progsmith.languages.circuits.syntax import SygusError, room_to_recurse

MAX_FILE_BYTES = 2 * 1024**2


@dataclass(frozen=True)
class Source:
    """A problem's file name and text. This is what is stored, and what workers are sent."""

    name: str
    text: str
    check: int = -1
    """Which of its `check-synth` commands this is for."""
    folder: Path = field(default=Path(), compare=False)

    @classmethod
    def read(cls, path: Path, check: int = -1) -> "Source":
        """Read a file, and check that it is a problem."""
        source = cls(path.name, read_text(path, MAX_FILE_BYTES), check, path.parent)
        _parse_cached(source)
        return source

    @property
    def problem(self) -> Problem:
        return _parse_cached(self)

    @room_to_recurse()
    def parse(self) -> Problem:
        """A search adds nodes to a problem's logic, so each begins with a fresh one."""
        try:
            return Problem(Commands(self.text, self.check))
        except SygusError as error:
            raise InputError(f"{self.folder / self.name}{error}") from None


_parse_cached = lru_cache(maxsize=4)(Source.parse)


def sygus_files(path: Path) -> list[Path]:
    found = visible_files(path) if path.is_dir() else [path]
    return [file for file in found if file.suffix.lower() in (".sl", ".sy") and file.is_file()]


def read_folder(path: Path) -> Iterator[Source]:
    """Read one at a time, since a folder's parsed problems may not all fit in memory."""
    if files := sygus_files(path):
        return map(Source.read, files)
    raise InputError(f"{path}: no .sl files")
