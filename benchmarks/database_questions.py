"""Learn Spider's questions from their answers, and score the answers and their SQL.

    python benchmarks/database_questions.py DATABASES [--time SECONDS] [--seeds 0 1] [--set K=V]
    python benchmarks/database_questions.py DATABASES --reach RUN

DATABASES holds train/, valid/, reworded/, music/ and gold/. Gold queries are used only to score,
after learning. With --reach, it searches for programs that give the validation answers.
"""

import argparse
import datetime
import json
import random
import shutil
import sqlite3
import tempfile
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import psycopg
import tables
from database_copies import copy_to_postgres, postgres_server
from measure import measure_progsmith

import progsmith
from progsmith.data.answers import Ordered, normalise, same_answer
from progsmith.data.databases.engine import quoted
from progsmith.data.databases.opening import open_database


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def rows_of(connection, sql: str) -> list[tuple]:
    def as_cell(value):
        if isinstance(value, datetime.date):
            return str(value)
        return float(value) if isinstance(value, Decimal) else value

    rows = [tuple(map(as_cell, row)) for row in connection.execute(sql).fetchall()]
    return [row for row in rows if row.count(None) < len(row)]


def in_sqlite(file: Path, sql: str) -> list[tuple]:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        return rows_of(connection, sql)


def is_right(given, example: dict) -> bool:
    wanted = Ordered(example["answer"]) if example.get("ordered") else example["answer"]
    return given is not None and same_answer(given, normalise(wanted))


def shuffled_copy(file: Path, folder: Path) -> Path:
    """Shuffle each column that is neither a key nor an end of a link."""
    database, rng = open_database(file), random.Random(0)
    fixed = {(table.name, name) for table in database.tables.values() for name in table.key}
    for link in database.links:
        fixed |= {(link.table, name) for name in link.columns}
        fixed |= {(link.target, name) for name in link.keys}
    copy = Path(shutil.copy(file, folder))
    copy.chmod(0o600)
    with closing(sqlite3.connect(copy)) as connection, connection:
        for table in database.tables.values():
            names, name = [*table.columns], quoted(table.name)
            columns = [*map(list, zip(*connection.execute(f"SELECT * FROM {name}"), strict=True))]
            for column, cells in zip(names, columns, strict=False):
                if (table.name, column) not in fixed:
                    rng.shuffle(cells)
            connection.execute(f"DELETE FROM {name}")
            blanks = ", ".join("?" * len(names))
            rows = zip(*columns, strict=True)
            connection.executemany(f"INSERT OR IGNORE INTO {name} VALUES ({blanks})", rows)
    return copy


def agreeing_when_shuffled(folder: Path, rows: list[dict]) -> float:
    """Return the share of these answers whose SQL still gives the gold query's rows."""
    gold = {
        (row["question"], row["input"]): row["query"] for row in lines(folder / "gold/valid.jsonl")
    }
    with tempfile.TemporaryDirectory() as scratch:
        copies = {f.stem: shuffled_copy(f, Path(scratch)) for f in folder.glob("valid/inputs/*")}
        agreeing = 0
        for row in rows:
            queries = row["sql"], gold[row["question"], row["input"]]
            ours, theirs = (in_sqlite(copies[row["input"]], sql) for sql in queries)
            agreeing += same_answer(ours, normalise(theirs))
    return agreeing / len(rows)


def agreeing_in_postgres(run: progsmith.Run, music: Path) -> str:
    with postgres_server() as server:
        url = copy_to_postgres(music / "chinook.sqlite", server)
        examples = lines(music / "questions.jsonl")
        replies = [run.ask(example["question"], url) for example in examples]
        with psycopg.connect(url) as client:
            answered = [reply for reply in replies if reply["answer"] is not None]
            agreeing = sum(
                same_answer(rows_of(client, r["sql"]), normalise(r["answer"])) for r in answered
            )
    return f"{agreeing} of {len(answered)}"


def predicted(run: progsmith.Run, data: Path) -> list[dict]:
    pairs = zip(lines(data / "questions.jsonl"), run.predict(data), strict=True)
    return [a | b | {"is_right": is_right(b["prediction"], a)} for a, b in pairs]


def score(folder: Path, name: str, options: list, is_brief: bool) -> None:
    learn = "learn", folder / "train", "--valid", folder / "valid", "--run", name, *options
    _, memory = measure_progsmith(*learn)
    run = progsmith.load(name)
    shown = run.show()
    solved = shown["solved"] / sum(shown[pool] for pool in ("unmet", "unsolved", "solved"))
    if is_brief:
        tables.row(name, shown["rounds"], solved, shown["validation"])
        return
    valid, *others = (predicted(run, folder / part) for part in ("valid", "reworded", "music"))
    scores = (sum(row["is_right"] for row in rows) / len(rows) for rows in (valid, *others))
    answered = [row for row in valid if row["prediction"] is not None]
    agreeing = sum(
        same_answer(
            in_sqlite(folder / f"valid/inputs/{row['input']}.sqlite", row["sql"]),
            normalise(row["prediction"]),
        )
        for row in answered
    )
    shuffled = agreeing_when_shuffled(folder, [row for row in valid if row["is_right"]])
    checks = f"{agreeing} of {len(answered)}", agreeing_in_postgres(run, folder / "music")
    tables.row(name, shown["rounds"], solved, *scores, shuffled, *checks, f"{memory:.1f} GB")


def reach(folder: Path, name: str) -> None:
    """A run from this one is told the validation answers, and searches widely for each."""
    settings = {
        "validation.holdout": 0,
        "pools.review": 0,
        "pools.max_tries": 4,
        "graph.steps": 150,
    }
    settings |= {"pools.batch": 1000, "pools.growth": 1000, "builder.size": 7}
    changes = (f"--set={key}={value}" for key, value in settings.items())
    new = f"{name}-reach"
    measure_progsmith(
        "learn", folder / "valid", "--from", name, "--run", new, "--rounds=4", *changes
    )
    [row] = progsmith.sql(
        f"SELECT avg((pool = 'solved')::INT) AS share FROM questions WHERE run = '{new}'"
    )
    print(f"A program gives the answer for {row['share']:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", type=Path)
    parser.add_argument("--time", type=float, default=1200)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--name", default="databases")
    parser.add_argument("--brief", action="store_true", help="Score only the validation answers.")
    parser.add_argument("--reach", metavar="RUN")
    arguments, options = parser.parse_known_args()
    if arguments.reach:
        reach(arguments.databases, arguments.reach)
        return
    more = "Reworded", "Music", "Shuffled", "SQLite agrees", "PostgreSQL agrees", "Memory"
    tables.header("Run", "Rounds", "Solved", "Valid", *(() if arguments.brief else more))
    for seed in arguments.seeds:
        given = ["--time", arguments.time, "--seed", seed, *options]
        score(arguments.databases, f"{arguments.name}-{seed}", given, arguments.brief)


if __name__ == "__main__":
    main()
