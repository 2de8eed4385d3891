"""Find the databases that questions are about, and say what was read of them."""

import hashlib
import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common.addresses import is_url, without_password
from progsmith.common.errors import InputError
from progsmith.common.files import stem_of
from progsmith.data.databases.database import Database, Link, Table
from progsmith.data.databases.places import (
    DATABASE_SUFFIXES,
    PICTURE_SUFFIXES,
    data_files,
    glossary_of,
    is_database,
    is_picture,
)
from progsmith.data.questions import input_name
from progsmith.data.tables.column import texts_of
from progsmith.data.tables.formats import SUFFIXES, is_packed
from progsmith.languages.inputs import Inputs, by_name, digest_of, files_beside, unread_warnings
from progsmith.languages.tables.tables import Tables


def find_inputs(questions: Path, named: Collection[str]) -> Inputs:
    """Read each input. A bad one stops no other.

    A database or a sub-folder may be large, and is read only if it is named or is all there is.
    """
    folder, found = files_beside(questions, named)
    places: dict[str, Path | str] = {
        without_password(url): url for url in sorted(named) if is_url(url)
    }
    if not places or len(places) < len(named):
        places = {**_paths_in(folder, found, named), **places}
    if not places:
        endings = ", ".join([*SUFFIXES, ".sqlite", ".duckdb"])
        raise InputError(f"{folder}: no inputs. Expected {endings} files, or folders of them.")

    databases, faults = dict[str, Database](), {}
    _read_ahead([Path(place) for place in places.values() if is_picture(place)])
    for name, place in places.items():
        try:
            databases[name] = _open(place, questions.parent)
        except InputError as error:
            faults[name] = str(error)
    if not databases:
        raise InputError(next(iter(faults.values())))
    files = {name: place for name, place in places.items() if isinstance(place, Path)}
    others = [file for file in found if not file.name.endswith(("progsmith.toml", "wal", "-shm"))]
    notes = [note for database in databases.values() for note in database.notes]
    return Inputs(
        {name: _as_input(database) for name, database in databases.items()},
        folder,
        files=files,
        faults=faults,
        fingerprints={
            n: _fingerprint(places[n], d, questions.parent) for n, d in databases.items()
        },
        warnings=[*unread_warnings(folder, others, files), *notes],
        contents=partial(contents_of, databases),
    )


def read_inputs(where: Any) -> Inputs:
    """Read the one input that `ask` or `check` is given: a path, a URL, or tables in memory."""
    database, path = _open(where, Path()), Path()
    if isinstance(where, Path):
        path, name = where, input_name(where.resolve().name if where.is_dir() else stem_of(where))
    else:
        name = without_password(where) if is_url(where) else ", ".join(database.tables)
    contents = partial(contents_of, {name: database})
    return Inputs({name: _as_input(database)}, path, warnings=database.notes, contents=contents)


def contents_of(databases: Mapping[str, Database]) -> dict[str, list[dict[str, Any]]]:
    """Return a record for each table and each link."""
    tables, links = [], []
    for name, database in databases.items():
        tables += [{"input": name, **_table(database, t)} for t in database.tables.values()]
        links += [{"input": name, **_link(link)} for link in database.links]
    return {"tables": tables, "links": links}


def _as_input(database: Database) -> Tables:
    return Tables(database) if database.is_whole else Tables(database).live()


def _open(where: Any, folder: Path) -> Database:
    from progsmith.data.databases.glossary import with_glossary  # sqlglot is slow to import.
    from progsmith.data.databases.opening import open_database

    if not is_picture(where):
        return open_database(where, folder=folder)
    database, glossary = open_plain(where), glossary_of(where)
    return with_glossary(database, glossary) if glossary else database


def open_plain(where: Any) -> Database:
    """Open any input, without its user's glossary."""
    if is_picture(where):
        from progsmith.languages.charts.table import database_of

        return database_of(where)
    from progsmith.data.databases.opening import open_bare

    return open_bare(where)


def _read_ahead(pictures: Sequence[Path]) -> None:
    """The models let go of the interpreter, so threads read on every core, into the cache."""
    if pictures[1:]:
        from progsmith.languages.charts.table import chart_in

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            wait([threads.submit(chart_in, picture) for picture in pictures])


def _paths_in(folder: Path, found: list[Path], named: Collection[str]) -> dict[str, Path]:
    asked = {name.casefold() for name in named}
    endings = {*SUFFIXES, *DATABASE_SUFFIXES, *PICTURE_SUFFIXES}
    # A database is also told by its content, whatever its ending.
    odd = [f for f in found if f.suffix.lower() not in endings and is_database(f)]
    files = [file for file in found if file.name.lower().endswith(tuple(endings))] + odd
    if named:
        files = [f for f in files if _is_table(f) or asked & {f.name.casefold(), f.stem.casefold()}]
    elif not all(map(is_picture, files)):
        files = [file for file in files if not is_picture(file)]
    endings |= {file.suffix.lower() for file in odd}
    inner = [p for p in sorted(folder.iterdir()) if p.is_dir() and not p.name.startswith(".")]
    folders = {input_name(p.name): p for p in inner if p.name.casefold() in asked}
    paths = by_name(files, named, endings, lambda file: is_packed(file) or not _is_table(file))
    if not paths and not named and folder.name == "inputs":
        return {input_name(path.name): path for path in inner}
    return folders | paths


def _is_table(file: Path) -> bool:
    return file.name.lower().endswith(SUFFIXES)


def _fingerprint(place: Path | str, database: Database, folder: Path) -> str:
    """Files are known by their bytes. A database's bytes change even when its rows do not."""
    files = data_files(place) if isinstance(place, Path) else []
    files = [file for file in files if _is_table(file) or is_picture(file)]
    if not files:
        rows = [*map(_sorted_rows, database.tables.values())]
        parts = [_digest([rows, sorted(database.lengths.items())])]
    elif files == [place]:
        parts = [digest_of(files[0])]
    else:
        parts = [_digest([(file.name, digest_of(file)) for file in files])]
    if glossary := glossary_of(place, folder):
        parts.append(digest_of(glossary))
    return " ".join(parts)


def _sorted_rows(table: Table) -> object:
    """A server gives rows in no fixed order."""
    return table.name, [*table.columns], sorted(texts_of(table.columns.values()))


def _digest(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()


def _table(database: Database, table: Table) -> dict[str, Any]:
    left_out = 0 if table.records is None else int((~table.records).sum())
    return {
        "table": table.name,
        "rows": database.lengths.get(table.name, table.length) - left_out,
        "left_out": left_out,
        "key": [*table.key],
        "columns": {name: column.kind for name, column in table.columns.items()},
    }


def _link(link: Link) -> dict[str, Any]:
    return {
        "from": ", ".join(f"{link.table}.{column}" for column in link.columns),
        "to": ", ".join(f"{link.target}.{key}" for key in link.keys),
        "found": "declared" if link.is_declared else "inferred",
    }
