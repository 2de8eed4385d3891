"""Users' files as text, JSON and TOML, with errors that name the file and the place."""

import contextlib
import gzip
import io
import json
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import webencodings

from progsmith.common.addresses import without_password
from progsmith.common.errors import InputError
from progsmith.common.printable import csv_line

MAX_FILE_BYTES = 2 * 1024**3
MAX_TOML_BYTES = 1024**2
MAX_LINE_CHARACTERS = 1024**2
MAX_NESTING = 100

Row = tuple[str, dict[str, Any]]
"""Where a row is, such as "line 3", and its values under lower-case column names."""


def require_data(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{without_password(str(path))}: no such file or folder")
    return path


def require_path(where: object) -> Path:
    if not isinstance(where, Path):
        raise InputError("This language reads its input from a file, so give that file's path.")
    return where


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def stem_of(path: Path) -> str:
    """Return `a` for both `a.csv` and `a.csv.gz`."""
    return Path(path.stem).stem if is_gzipped(path) else path.stem


def suffix_of(path: Path) -> str:
    """Return the lower-case rest of the name, such as `.csv` or `.csv.gz`."""
    return path.name[len(stem_of(path)) :].lower()


def visible_files(folder: Path) -> list[Path]:
    """Leave out hidden files, and the lock files of spreadsheets."""
    found = (file for file in folder.iterdir() if file.is_file())
    return sorted((f for f in found if not f.name.startswith((".", "~$"))), key=lambda f: f.name)


def check_size(path: Path, limit: int = MAX_FILE_BYTES, unpacked: int = 0) -> None:
    """`unpacked` is the size of what a compressed file holds, where that is known."""
    with _reporting_faults(path):
        packed = path.stat().st_size
    if max(packed, unpacked) > limit:
        size = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
        when = "" if packed > limit else " once decompressed"
        raise InputError(f"{path}: larger than the limit of {size}{when}")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read a file, or what a `.gz` file holds."""
    check_size(path, limit)
    with _opened(path) as file:
        if not is_gzipped(path):
            return file.read()
        content = io.BytesIO()
        while content.write(file.read(1024**2)):
            check_size(path, limit, unpacked=content.tell())
        return content.getvalue()


def encoding_of(path: Path) -> str:
    """Name a file's encoding, for a reader that decodes it and skips a byte-order mark."""
    with _opened(path) as file:
        return str(webencodings.decode(file.read(3), "utf-8")[1].codec_info.name)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, with any line ends."""
    raw = read_bytes(path, limit)
    try:
        text: str = webencodings.decode(raw, "utf-8", "strict")[0]
    except UnicodeDecodeError as error:
        raise _not_text(path, error.object.count(b"\n", 0, error.start) + 1) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def first_lines(path: Path, count: int) -> list[str]:
    """Read the top of a text file, however large the rest is."""
    with _opened(path) as raw, io.TextIOWrapper(raw, encoding_of(path), "replace") as file:
        lines = list(islice(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), count))
    for number, line in enumerate(lines, 1):
        if "\N{REPLACEMENT CHARACTER}" in line:
            read_text(path)  # Raises, unless the text really holds that character.
        if "\0" in line:
            raise _not_text(path, number)
        if len(line) > MAX_LINE_CHARACTERS:
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise InputError(f"{path}, line {number}: longer than the limit of {limit}")
    return [line.removeprefix("\N{BYTE ORDER MARK}") for line in lines]


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Report a failure to write to a place that the user chose."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write there: {error.strerror}") from None


def write_text(path: Path, text: str) -> Path:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return path


def replace_text(path: Path, text: str) -> Path:
    """Write a file that its user also edits, so that a kill leaves it whole."""
    target = path.resolve()
    with writing_to(path), tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        (draft := Path(scratch, "draft")).write_text(text, encoding="utf-8", newline="")
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    return path


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(csv_line(columns) + "\n")
            file.writelines(csv_line(row[name] for name in columns) + "\n" for row in rows)


def read_json(path: Path, drop: str | None = None) -> Any:
    """Read a JSON file, with `drop` left out of every object as it is parsed."""

    def without(record: dict[str, Any]) -> dict[str, Any]:
        record.pop(drop or "", None)
        return record

    return _parse_json(read_text(path), path, 0, without if drop else None)


def json_lines(path: Path) -> Iterator[Row]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() == "[":
            raise InputError(f"{path}, line {number}: a JSON list, not JSON Lines. Name it .json.")
        if line.strip():
            yield as_row(path, f"line {number}", _parse_json(line, path, number - 1))


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        content = tomllib.loads(read_text(path, MAX_TOML_BYTES))
    except RecursionError:
        raise _too_deep(str(path)) from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if _is_too_deep(content):
        raise _too_deep(str(path))
    return content


def as_row(path: Path, place: str, record: Any) -> Row:
    if not isinstance(record, dict):
        raise InputError(f"{path}, {place}: expected an object in braces")
    return place, {key.strip().lower(): value for key, value in record.items()}


@contextlib.contextmanager
def _reporting_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with _reporting_faults(path), gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        yield cast(IO[bytes], file)


def _not_text(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.")


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: nested too deeply; the limit is {MAX_NESTING} levels")


def _is_too_deep(content: Any) -> bool:
    level = [content]
    for _ in range(MAX_NESTING):
        inner = (v.values() if type(v) is dict else v for v in level if type(v) in (dict, list))
        level = [value for values in inner for value in values if type(value) in (dict, list)]
        if not level:
            return False
    return True


def _parse_json(
    text: str, path: Path, lines_above: int, hook: Callable[[dict[str, Any]], Any] | None = None
) -> Any:
    try:
        content = json.loads(text, object_hook=hook)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut short" if cut_short else f"not valid JSON: {error.msg}"
        place = f"line {lines_above + error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: {cause}") from None
    except RecursionError:
        raise _too_deep(f"{path}, line {lines_above + 1}") from None
    except ValueError:
        raise InputError(f"{path}, line {lines_above + 1}: a number is too long") from None
    if text.count("[") + text.count("{") > MAX_NESTING and _is_too_deep(content):
        raise _too_deep(f"{path}, line {lines_above + 1}")
    return content
