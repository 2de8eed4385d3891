"""Make up ledgers, order sheets and other tables, as people keep them."""

import csv
import datetime
import itertools
import random
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

SUBJECTS = tomllib.loads(Path(__file__).with_name("subjects.toml").read_text("utf-8"))
_FIRST_NAMES = "Ada Bo Chen Dara Eli Femi Gita Hugo Ines Jun Kofi Lena Mateo Noor".split()  # noqa: SIM905
_SURNAMES = "Okafor Lindqvist Wei Quinn Navarro Rao Blanc Duarte Sato Mensah Vogel Ruiz".split()  # noqa: SIM905
_FLAGS = [("Yes", "No"), ("Yes", "No"), ("true", "false"), ("1", "0"), ("Y", "N")]
_STYLES = [
    str.title,
    str.capitalize,
    str.lower,
    lambda name: name.replace(" ", "_"),
    lambda name: name.title().replace(" ", ""),
    lambda name: name.upper().replace(" ", "_"),
]


class Made(NamedTuple):
    """What only its maker knows of a column."""

    kind: str
    names: list[str]
    """The first is its header."""


class Sheet(NamedTuple):
    things: str
    columns: dict[str, Made]
    """By their labels in programs."""


def write_sheet(stem: Path, things: str, rng: random.Random) -> Sheet:
    """Write a CSV file or, at times, a database in which some categories have tables."""
    style, columns, cells = rng.choice(_STYLES), {}, {}
    declared = [line.split(": ") for line in SUBJECTS[things]]
    length = rng.randint(30, 110)
    for kind, _, *values in declared:
        length = len(values[0].split(",")) if kind == "name" and values else length
    for kind, names, *values in declared:
        if kind in ("name", "date") or rng.random() < 0.85:
            names = rng.sample(names.split("/"), names.count("/") + 1)
            if (header := style(names[0])) not in columns:
                columns[header] = Made(kind, names)
                cells[header] = _cells(kind, "".join(values), length, rng)
    rows = [*zip(*cells.values(), strict=True)]
    rows = rng.choice([rows, rows[::-1], rng.sample(rows, length)])
    if rng.random() < 0.25:
        return _write_database(stem.with_suffix(".sqlite"), Sheet(things, columns), rows, rng)
    order = [0, *rng.sample(range(1, len(columns)), len(columns) - 1)]
    with stem.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([row[at] for at in order] for row in [[*columns], *rows])
    return Sheet(things, columns)


def _cells(kind: str, values: str, length: int, rng: random.Random) -> list:
    if kind == "id":
        prefix, first = rng.choice(["", "", "A-", "N"]), rng.choice([1, 1001, 50310])
        return [f"{prefix}{first + at}" if prefix else first + at for at in range(length)]
    if kind == "name":
        people = map(" ".join, itertools.product(_FIRST_NAMES, _SURNAMES))
        return rng.sample(values.split(",") if values else [*people], length)
    if kind == "date":
        # Up to today, so that "last year" has rows.
        end = datetime.date.today() - datetime.timedelta(rng.choice([0, 0, 400, 1500]))
        ago = sorted(rng.sample(range(rng.choice([700, 1100])), length), reverse=True)
        return [str(end - datetime.timedelta(days)) for days in ago]
    if kind == "year":
        first = rng.randint(1995, 2020)
        return sorted(rng.randint(first, first + 4) for _ in range(length))
    if kind in ("category", "flag"):
        choices = values.split(",") if values else rng.choice(_FLAGS)
        return rng.choices(choices, [1 + 2 * rng.random() for _ in choices], k=length)
    least, most = map(float, values.split())
    blanks = rng.choice([0, 0, 0, 0, 0.08])
    digits = 2 if "." in values else None
    numbers = (round(least + (most - least) * rng.random() ** 1.5, digits) for _ in range(length))
    return [None if rng.random() < blanks else number for number in numbers]


def _write_database(path: Path, sheet: Sheet, rows: list[tuple], rng: random.Random) -> Sheet:
    columns, declared, cells = {}, [], [*map(list, zip(*rows, strict=True))]
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for at, (header, made) in enumerate(sheet.columns.items()):
            if made.kind != "category" or rng.random() < 0.4:
                columns[f"{sheet.things}.{header}"] = made
                declared.append(f'"{header}"' + " PRIMARY KEY" * (made.kind == "id"))
                continue
            ids = {cell: number for number, cell in enumerate(sorted({*cells[at]}), 1)}
            cells[at] = [ids[cell] for cell in cells[at]]
            connection.execute(f'CREATE TABLE "{header}" (name TEXT, id INTEGER PRIMARY KEY)')
            connection.executemany(f'INSERT INTO "{header}" VALUES (?, ?)', ids.items())
            columns[f"{header}.name"] = made
            declared.append(f'"{header}_id" REFERENCES "{header}" (id)')
        connection.execute(f"CREATE TABLE {sheet.things} ({', '.join(declared)})")
        blanks = ", ".join("?" * len(cells))
        rows = [*zip(*cells, strict=True)]
        connection.executemany(f"INSERT INTO {sheet.things} VALUES ({blanks})", rows)
    if not any(label.endswith(".name") and not label.startswith(sheet.things) for label in columns):
        return sheet  # With one table, a label is only the header.
    return Sheet(sheet.things, columns)
