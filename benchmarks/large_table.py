"""Time questions about a table of a million rows, against the time that it takes to read it.

    python benchmarks/large_table.py RUN [--store DIR] [--rows N]

RUN is any run in the language `tables`, such as that of `progsmith demo tables`. The time of a
question includes reading the file. Each answer is checked against its SQL.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv

import progsmith
from progsmith.data.answers import normalise, same_answer

QUESTIONS = [
    "How many orders have the town Oslo?",
    "What is the total price for Lima?",
    "Which customer has the highest price?",
    "What is the town of ORD-0000777?",
]


def write_orders(path: Path, rows: int) -> Path:
    rng = np.random.default_rng(0)
    columns = {
        "Order": [f"ORD-{at:07}" for at in range(rows)],
        "Customer": [f"Customer {at}" for at in rng.integers(50_000, size=rows)],
        "Town": rng.choice(["Oslo", "Lima", "Cádiz", "Durban", "Osaka"], rows),
        "Date": np.datetime64("2020-01-01") + rng.integers(1500, size=rows),
        "Quantity": rng.integers(1, 50, rows),
        "Price": rng.lognormal(4, 1, rows).round(2),
    }
    pyarrow.csv.write_csv(pa.table(columns), path)
    return path


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def ask_afresh(run: progsmith.Run, question: str, path: Path) -> tuple[Any, float]:
    path.touch()  # A run keeps the last file that it read, until that changes.
    return timed(partial(run.ask, question, path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--store")
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    run, database = progsmith.load(given.run, store=given.store), duckdb.connect()
    with tempfile.TemporaryDirectory() as folder:
        run.ask(QUESTIONS[0], write_orders(Path(folder, "small.csv"), 20))  # Start-up.
        path = write_orders(Path(folder, "orders.csv"), given.rows)
        # Questions go first, so that they gain nothing from cells that `read_table` has parsed.
        replies = [ask_afresh(run, question, path) for question in QUESTIONS]
        _, parsing = timed(partial(pyarrow.csv.read_csv, path))
        table, reading = timed(partial(progsmith.read_table, path))
        print(f"Arrow parses it in {parsing:.2f} s, and read_table takes {reading:.2f} s.\n")
        database.register("t", table)
        for question, (reply, seconds) in zip(QUESTIONS, replies, strict=True):
            found = database.execute(reply["sql"]).fetchall() if reply.get("sql") else []
            agrees = same_answer(frozenset(row[0] for row in found), normalise(reply["answer"]))
            print(f"{question}\n  {reply['program']}")
            print(f"  {seconds:.2f} s, {seconds / reading:.2f} of read_table; SQL agrees: {agrees}")


if __name__ == "__main__":
    main()
