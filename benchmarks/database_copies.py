"""Copy a SQLite file's tables and keys into DuckDB, or into a private PostgreSQL server."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import psycopg
import pyarrow as pa

from progsmith.data.databases.database import Database, Link
from progsmith.data.databases.engine import listed, quoted
from progsmith.data.databases.opening import open_database

Columns = dict[str, list[Any]]


def postgres_programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(initdb).resolve().parent for initdb in reversed(found) if initdb), None)


@contextmanager
def postgres_server() -> Iterator[str]:
    """Run a server on loopback, and yield its URL, which has a password."""
    programs, password = postgres_programs(), secrets.token_hex(12)
    user = "nobody" if os.name == "posix" and os.getuid() == 0 else None  # It refuses root.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(program: str, *words: str) -> None:
            command = [programs / program, "--pgdata=data", *words]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        access = "--username=owner", "--pwfile=password", "--auth=scram-sha-256"
        run("initdb", *access, "--encoding=UTF8", "--no-locale", "--no-sync")
        with Path(folder, "data", "postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\nfsync = off\n")
        run("pg_ctl", "--log=log", "start")
        try:
            yield f"postgresql://owner:{password}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--mode=immediate", "stop")


def new_database(server: str) -> str:
    """Return the URL of an empty database."""
    name = f"copy_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


def copy_to_postgres(file: Path, server: str) -> str:
    """Return the URL of a new database on the server."""
    with psycopg.connect(url := new_database(server)) as connection:
        for name, definition, parts in _tables(file):
            connection.execute(definition)
            with connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
                for row in (row for part in parts for row in zip(*part.values(), strict=True)):
                    copy.write_row(row)
    return url


def copy_to_duckdb(file: Path, out: Path) -> Path:
    with duckdb.connect(out) as connection:
        for name, definition, parts in _tables(file):
            connection.execute(definition)
            for part in parts:
                connection.from_arrow(pa.table(part)).insert_into(quoted(name))
    return out


def _tables(file: Path) -> Iterator[tuple[str, str, list[Columns]]]:
    """Yield each table after those that it refers to, with the declared links that its data obeys.

    Its rows come in parts, each of which refers only to those before.
    """
    database = open_database(file).whole()
    types, values = _typed(file, database)

    def cells(table: str, names: tuple[str, ...]) -> list[tuple[Any, ...]]:
        return [*zip(*(values[table][name] for name in names), strict=True)]

    def holds(link: Link) -> bool:
        own, keys = cells(link.table, link.columns), cells(link.target, link.keys)
        is_alike = [types[link.table][n] for n in link.columns] == [
            types[link.target][n] for n in link.keys
        ]
        return is_alike and link.is_to_one and {row for row in own if None not in row} <= {*keys}

    links = [link for link in database.links if link.is_declared and holds(link)]
    waiting = [*database.tables]
    while waiting:
        blocked = {k.table for k in links if k.target in waiting and k.target != k.table}
        name = min(waiting, key=blocked.__contains__)
        waiting.remove(name)
        own = [link for link in links if link.table == name and link.target not in waiting]
        rows, parts = {*range(database.tables[name].length)}, []
        inner = [(cells(name, k.columns), cells(name, k.keys)) for k in own if k.target == name]
        while rows:
            ready = {*rows}
            for sources, keys in inner:
                unwritten = {keys[at] for at in rows}
                ready -= {at for at in rows if None not in sources[at] and sources[at] in unwritten}
            if not ready:  # Its rows refer to each other in a circle, which DuckDB cannot declare.
                ready, own = {*rows}, [link for link in own if link.target != name]
            parts.append(
                {n: [column[at] for at in sorted(ready)] for n, column in values[name].items()}
            )
            rows -= ready

        key = database.tables[name].key if database.source.catalog.relations[name].key else ()
        lines = [f"{quoted(column)} {kind}" for column, kind in types[name].items()]
        lines += [f"PRIMARY KEY ({listed(key)})"] if key else []
        lines += [
            f"UNIQUE ({listed(u)})" for u in {k.keys for k in links if k.target == name} - {key}
        ]
        lines += [
            f"FOREIGN KEY ({listed(k.columns)}) REFERENCES {quoted(k.target)} ({listed(k.keys)})"
            for k in own
        ]
        yield name, f"CREATE TABLE {quoted(name)} ({', '.join(lines)})", parts


def _typed(file: Path, database: Database) -> tuple[dict[str, dict[str, str]], dict[str, Columns]]:
    """SQLite holds any value in any column, so the values decide the type."""
    types, values = dict[str, dict[str, str]](), dict[str, Columns]()
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        for name, table in database.tables.items():
            rows = connection.execute(
                f"SELECT {listed(table.columns)} FROM {quoted(name)}"
            ).fetchall()
            declared, types[name], values[name] = (
                database.source.catalog.relations[name].types,
                {},
                {},
            )
            for at, column in enumerate(table.columns):
                cells = [row[at] for row in rows]
                types[name][column] = kind = _type_of(cells, declared[column].upper())
                convert = {"BIGINT": int, "DOUBLE PRECISION": float}.get(kind, str)
                values[name][column] = [cell if cell is None else convert(cell) for cell in cells]
    return types, values


def _type_of(cells: list[Any], declared: str) -> str:
    filled = [cell for cell in cells if cell is not None]
    if str not in (kinds := set(map(type, filled))) and (filled or "INT" in declared):
        return "DOUBLE PRECISION" if float in kinds else "BIGINT"
    if kinds == {str} and ("DATE" in declared or "TIMESTAMP" in declared):
        try:
            pa.array(filled).cast(pa.timestamp("s"))
        except pa.ArrowInvalid:
            return "TEXT"
        return "DATE" if max(map(len, filled)) == len("2001-03-04") else "TIMESTAMP"
    return "TEXT"
