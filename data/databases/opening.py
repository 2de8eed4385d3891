"""Open a database, whatever it is kept in."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from progsmith.common.errors import InputError
from progsmith.common.files import require_data, suffix_of
from progsmith.data.databases.cache import cache_name, is_cached
from progsmith.data.databases.database import Database, Link
from progsmith.data.databases.duck import DuckDb
from progsmith.data.databases.engine import Engine
from progsmith.data.databases.files import read_files
from progsmith.data.databases.glossary import with_glossary
from progsmith.data.databases.large import sample_of_engine, sample_of_held
from progsmith.data.databases.large_files import LargeFiles, Untidy, is_large
from progsmith.data.databases.links import declared_links, inferred_links, with_key
from progsmith.data.databases.places import (
    DATABASE_SUFFIXES,
    as_place,
    data_files,
    engine_of,
    glossary_of,
)
from progsmith.data.databases.postgres import Postgres
from progsmith.data.databases.reading import is_small, lengths_of, read_tables
from progsmith.data.databases.sqlite import Sqlite
from progsmith.data.tables.formats import SUFFIXES


def open_database(where: Any, folder: Path = Path()) -> Database:
    """Open a file, a folder of tables, a PostgreSQL URL, an Arrow stream or a dict of streams.

    The glossary file of a URL is looked for in `folder`.
    """
    if isinstance(where := as_place(where), Path | str):
        database, glossary = open_bare(where), glossary_of(where, folder)
    else:
        frames = {**where} if isinstance(where, Mapping) else {"data": where}
        is_named = isinstance(frames.get("glossary"), str | os.PathLike)
        glossary = Path(frames.pop("glossary")) if is_named else None
        database = open_bare(frames)
    return with_glossary(database, glossary) if glossary else database


def open_bare(where: Any) -> Database:
    """Open it without its glossary."""
    if isinstance(where, str):
        return _from_engine(Postgres(where))
    if isinstance(where, Path):
        return _from_path(require_data(where))
    return _from_frames(where if isinstance(where, Mapping) else {"data": where})


def _from_path(path: Path) -> Database:
    files = data_files(path)
    if files and suffix_of(files[0]) in SUFFIXES:
        if any(map(is_large, files)):
            with contextlib.suppress(Untidy):
                return _from_engine(LargeFiles(path, files))
        return _from_files(files)
    if files[1:]:
        raise InputError(f"{path}: which of {', '.join(f.name for f in files[:5])}? Name the file.")
    if kind := files and engine_of(files[0]):
        return _from_engine({"sqlite": Sqlite, "duckdb": DuckDb}[kind](files[0]))
    if files and suffix_of(path) in DATABASE_SUFFIXES:
        raise InputError(f"{path}: not a SQLite or DuckDB database. Is it empty or encrypted?")
    raise InputError(f"{path}: no tables. Expected SQLite, DuckDB or {', '.join(SUFFIXES)} files.")


def _from_frames(frames: Mapping[str, Any]) -> Database:
    tables = {}
    for name, frame in frames.items():
        if not isinstance(name, str) or not hasattr(frame, "__arrow_c_stream__"):
            raise InputError(
                "An input is a path, a URL, a DataFrame, an Arrow table, or a dict of tables by "
                f"their names, and not {type(frame).__name__}."
            )
        try:
            tables[name] = pa.table(frame)
        except (pa.ArrowException, ValueError, TypeError) as error:
            raise InputError(f"The table '{name}' cannot be read: {error}") from None
    if not tables:
        raise InputError("The input has no tables.")
    return _from_files(tables)


def _from_files(files: Any) -> Database:
    tables, source, notes = read_files(files)
    database = _linked(Database(tables, source, notes=notes), [])
    shapes = [(table.length, len(table.columns)) for table in tables.values()]
    return database if is_small(shapes) else sample_of_held(database)


def _from_engine(engine: Engine) -> Database:
    with engine.connected() as connection:
        name = cache_name(engine.identity, engine.version(connection))
        engine.catalog = engine.read_catalog(connection)
        is_known = is_cached(name, ".json")
        lengths = {} if is_known else lengths_of(engine, connection, is_rough=True)
        shapes = [(n, len(engine.catalog.relations[table].types)) for table, n in lengths.items()]
        if not is_known and is_small(shapes):
            tables = read_tables(engine, connection, lengths)
            database = Database(tables, engine, notes=engine.catalog.notes)
        else:
            database = sample_of_engine(engine, connection, name)
    notes = [f"{engine.where}: {note}" for note in dict.fromkeys(database.notes)]
    if not database.tables:
        raise InputError(notes[0] if notes else f"{engine.where}: it has no tables")
    database = _linked(replace(database, notes=notes), engine.catalog.links)
    engine.tables = database.tables
    return database


def _linked(database: Database, declared: list[Link]) -> Database:
    tables = {name: with_key(table) for name, table in database.tables.items()}
    links = declared_links(tables, declared, database.is_whole)
    return replace(database, tables=tables, links=[*links, *inferred_links(tables, links)])
