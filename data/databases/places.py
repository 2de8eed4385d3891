"""Tell what a path or a URL holds, and when that changes, without reading its data."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from progsmith.common.addresses import is_url, without_password
from progsmith.common.files import stem_of, suffix_of, visible_files
from progsmith.data.tables.formats import SUFFIXES, without_copies

DATABASE_SUFFIXES = (".sqlite", ".sqlite3", ".db", ".db3", ".duckdb", ".ddb")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
GLOSSARY = "progsmith.toml"


def as_place(where: Any) -> Any:
    """Return a path as a `Path`, and a URL or tables in memory as they are."""
    return Path(where) if isinstance(where, str | os.PathLike) and not is_url(where) else where


def engine_of(file: Path) -> str | None:
    """Return "sqlite" or "duckdb", by the file's content.

    SQLite is asked first: to close its file in any other way drops this process's locks on it.
    """
    try:
        with closing(
            sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro&immutable=1", uri=True)
        ) as probe:
            return "sqlite" if probe.execute("PRAGMA page_count").fetchone()[0] else None
    except sqlite3.Error as error:
        if error.sqlite_errorname != "SQLITE_NOTADB":
            return None if error.sqlite_errorname == "SQLITE_CANTOPEN" else "sqlite"
    with file.open("rb") as content:
        return "duckdb" if content.read(12).endswith(b"DUCK") else None


def is_picture(where: object) -> bool:
    return isinstance(where, Path) and suffix_of(where) in PICTURE_SUFFIXES


def is_database(file: Path) -> bool:
    return suffix_of(file) not in SUFFIXES and engine_of(file) is not None


def data_files(path: Path) -> list[Path]:
    """Return a file itself, or a folder's table files, or else its databases."""
    if not path.is_dir():
        return [path]
    found = visible_files(path)
    tables = without_copies(file for file in found if suffix_of(file) in SUFFIXES)
    return tables or [file for file in found if is_database(file)]


def file_beside(where: Path | str, ending: str, folder: Path = Path()) -> Path:
    """Name a file after the data. A URL's is named after its database, and is in `folder`."""
    if isinstance(where, str):
        name = unquote(without_password(where).partition("?")[0]).rpartition("/")[2]
        return folder / f"{name}.{ending}"
    if where.is_dir():
        where = where.resolve() if where.name in ("", "..") else where
        return where.parent / f"{where.name}.{ending}"
    return where.parent / f"{stem_of(where)}.{ending}"


def glossary_file(where: Path | str, folder: Path = Path()) -> Path:
    is_folder = isinstance(where, Path) and where.is_dir()
    return Path(where, GLOSSARY) if is_folder else file_beside(where, GLOSSARY, folder)


def glossary_of(where: Path | str, folder: Path = Path()) -> Path | None:
    return file if (file := glossary_file(where, folder)).is_file() else None


def version_of(where: object) -> object:
    """Return something that changes when it or its glossary does, or None if nothing tells."""
    if not (isinstance(where, str) or (isinstance(where, Path) and where.exists())):
        return None
    glossary = file_version(*filter(None, [glossary_of(where)]))
    if isinstance(where, Path):
        return where, file_version(*data_files(where)), glossary
    from progsmith.data.databases.postgres import Postgres

    server = Postgres(where)
    return server.identity, server.last_write(), glossary


def file_version(*files: Path) -> list[tuple[str, int, int, int]]:
    found = {part.resolve(): part.stat() for file in files for part in (file, *_logs_of(file))}
    return [(str(part), s.st_ino, s.st_size, s.st_mtime_ns) for part, s in found.items()]


def _logs_of(file: Path) -> list[Path]:
    """Return the write-ahead logs that hold changes to a database. A reader leaves an empty one."""
    logs = (Path(f"{file.resolve()}{ending}") for ending in ("-wal", ".wal"))
    return [log for log in logs if log.is_file() and log.stat().st_size]
