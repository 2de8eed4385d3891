"""Time questions about large databases, against the time that their own SQL takes.

    python benchmarks/large_table.py RUN [--store DIR] [--rows N] [--kinds duckdb,parquet]

RUN is a run in the language `tables`. The first question reads the data, and makes the index of
its values. A later one should take at most twice its SQL's time, plus half a second, also where it
opens the input anew. Ten times the rows or the tables should cost at most ten times as much.
"""

import argparse
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import duckdb
import psycopg
from database_copies import new_database, postgres_server

import progsmith

KINDS = ("duckdb", "parquet", "csv", "sqlite", "postgres")
QUESTIONS = [
    "How many orders are there?",
    "What is the total price of orders from customers in Lima?",
    "Which town has the most customers?",
    "What is the price of the order with the reference ord-0000777?",
    "What is the average quantity of the orders of Customer 4321?",
]
TABLES = {
    "customers": """
        SELECT i AS id, 'Customer ' || i AS name,
               ['Oslo', 'Lima', 'Cádiz', 'Durban', 'Osaka'][(1 + hash(i) % 5)::INT] AS town
        FROM range({rows} // 10) AS numbers(i)
    """,
    "orders": """
        SELECT i AS id, printf('ORD-%07d', i) AS reference,
               (hash(i, 1) % ({rows} // 10))::BIGINT AS customer_id,
               DATE '2020-01-01' + (hash(i, 2) % 1500)::INT AS placed,
               (1 + hash(i, 3) % 50)::BIGINT AS quantity, (hash(i, 4) % 50000) / 100 AS price
        FROM range({rows}) AS numbers(i)
    """,
}
DEFINITIONS = {
    "customers": "id INT8, name TEXT, town TEXT",
    "orders": "id INT8, reference TEXT, customer_id INT8, placed DATE, quantity INT8, price FLOAT8",
}


def write_shop(
    kind: str, folder: Path, rows: int, server: str = ""
) -> tuple[Any, Callable[[], Any]]:
    """Return where it is, and a function that connects to it as its own client would."""
    folder.mkdir()
    file, url = folder / f"shop.{kind}", new_database(server) if kind == "postgres" else ""
    connect = {
        "duckdb": lambda: duckdb.connect(file),
        "sqlite": lambda: sqlite3.connect(file),
        "postgres": lambda: psycopg.connect(url),
    }.get(kind, duckdb.connect)
    with closing(connect()) as target:
        for name, template in TABLES.items():
            query = template.format(rows=rows)
            if kind in ("parquet", "csv"):
                target.execute(f"COPY ({query}) TO ?", [str(folder / f"{name}.{kind}")])
                continue
            target.execute(f"CREATE TABLE {name} ({DEFINITIONS[name]})")
            if kind == "duckdb":
                target.execute(f"INSERT INTO {name} {query}")
                continue
            made = duckdb.execute(f"SELECT COLUMNS(*)::TEXT FROM ({query})")
            while batch := made.fetchmany(100_000):
                if kind == "sqlite":
                    blanks = ", ".join("?" * len(batch[0]))
                    target.executemany(f"INSERT INTO {name} VALUES ({blanks})", batch)
                else:
                    with target.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                        copy.write("".join("\t".join(row) + "\n" for row in batch))
        if url:
            target.execute("ANALYZE; SELECT pg_stat_force_next_flush()")
        target.commit()
    return url or (folder if kind in ("parquet", "csv") else file), connect


def write_wide(folder: Path, tables: int) -> Path:
    """A small shop, among other tables that each refer to it."""
    file, connect = write_shop("sqlite", folder, 50_000)
    with closing(connect()) as connection, connection:
        for at in range(tables - len(TABLES)):
            columns = f"id, customer_id, 'Item {at}-' || id AS label_{at}, price AS amount_{at}"
            connection.execute(
                f"CREATE TABLE ledger_{at} AS SELECT {columns} FROM orders LIMIT 500"
            )
    return file


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def measure(run: progsmith.Run, where: Any, connect: Callable[[], Any], other: Path) -> list[float]:
    """Return the seconds of the first question, and of the later ones together."""
    _, first = timed(run.ask, QUESTIONS[0], where)
    print(f"  first question: {first:.2f} s")
    total = 0.0
    for question in QUESTIONS[1:]:
        reply, seconds = timed(run.ask, question, where)
        run.ask(QUESTIONS[0], other)  # A run holds only its last input.
        _, anew = timed(run.ask, question, where)
        total += seconds
        with closing(connect()) as client:
            _, sql = timed(lambda q: client.execute(q).fetchall(), reply.get("sql") or "SELECT 1")
        verdict = "within" if max(seconds, anew) <= 2 * sql + 0.5 else "OVER"
        print(
            f"  {reply['program']}\n"
            f"    {seconds:.2f} s, opened anew {anew:.2f} s, its SQL {sql:.2f} s: {verdict}"
        )
    return [first, total]


def compare(what: str, small: list[float], large: list[float]) -> None:
    first, later = (more / less for less, more in zip(small, large, strict=True))
    print(f"Ten times the {what} cost {first:.1f} times at first, and {later:.1f} later.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--store")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--kinds", default="duckdb,parquet", help=f"Of {', '.join(KINDS)}.")
    given = parser.parse_args()
    run, kinds = progsmith.load(given.run, store=given.store), given.kinds.split(",")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(postgres_server()) if "postgres" in kinds else ""
        other, _ = write_shop("sqlite", folder / "other", 100)
        run.ask(QUESTIONS[0], other)  # Start-up.
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        for kind in kinds:
            times = []
            for rows in given.rows // 10, given.rows:
                print(f"{kind}, {rows:,} rows")
                times.append(measure(run, *write_shop(kind, folder / kind, rows, server), other))
                shutil.rmtree(folder / kind)
            compare("rows", *times)
        times = []
        for tables in 20, 200:
            print(f"sqlite, {tables} tables")
            file = write_wide(folder / str(tables), tables)
            times.append(measure(run, file, lambda file=file: sqlite3.connect(file), other))
        compare("tables", *times)


if __name__ == "__main__":
    main()
