"""Random programs give the same rows in memory as their SQL does in the database's own client."""

import datetime
import random
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import pytest

from progsmith.data.answers import Result, normalise, same_answer
from progsmith.languages.module import Undefined
from progsmith.languages.program import Bound
from progsmith.languages.tables.algebra.executor import run

PERIODS = ["2024", "2024-03", "2024-Q1", "--03", "2024-03-06T09:30", "2002", "Monday", "--03-05"]
ORDERS = """\
Order,Region,Item,Placed,Price,Units
7,North,Lamp,2024-03-05,12.5,2
3,South,Desk,2023-12-31,80,1
9,North,Desk,2024-04-01,80,
4,,Mug,2024-03-31,4.25,8
5,South,Lamp,2023-02-10,12.5,2
"""


def choices(data):
    entries = data.index.entries.values()
    labels = [entry.label for entry in entries]
    cells = [(entry.label, text) for entry in entries for text in entry.column.texts[:3]]
    return {
        "where": cells,
        "containing": [(label, text.split()[-1]) for label, text in cells if text[-1:].isalpha()],
        "during": [(label, period) for label in labels for period in PERIODS],
        "gaps": [(one, other) for one in labels for other in labels if one != other],
        "table": [*data.tables],
        "number": [1, 2, 3, 20, 2024],
        "date": PERIODS,
        "text": ["a", "N", "%", "'"],
        "measure": [],
        None: labels,
    }


def random_programs(library, data, count, seed):
    """Yield whole programs with their values, each made of parts that have had a value."""
    rng, offered, parts = random.Random(seed), choices(data), {}
    for at in library.bound:
        for choice in offered.get(library.names[at], offered[None]):
            add(library, data, parts, Bound(at, choice), [])
    add(library, data, parts, library.names.index("all"), [])
    inner = [at for at in range(len(library)) if library.arity[at]]
    for _ in range(400 * count):
        head, arguments = rng.choice(inner), []
        for kinds in library.modules[head].takes:
            kind = rng.choice(kinds.split("|"))
            heads = [at for at in parts if library.modules[at].gives == kind]
            leaves = [at for at in heads if not library.arity[at]]
            arguments += (
                [rng.choice(parts[rng.choice(rng.choice([heads, leaves or heads]))])]
                if heads
                else []
            )
        if len(arguments) == library.arity[head] and sum(len(p) for p, _ in arguments) < 12:
            program, value = add(library, data, parts, head, arguments)
            if isinstance(value, Result):
                yield program, value
                if not (count := count - 1):
                    return


def add(library, data, parts, head, arguments):
    program = sum((program for program, _ in arguments), (head,))
    try:
        value = library[head].call(data, *(value for _, value in arguments))
    except Undefined:
        return program, None
    parts.setdefault(int(head), []).append((program, value))
    return program, value


def as_cell(value):
    if isinstance(value, datetime.date):
        return str(value).removesuffix(" 00:00:00")
    return float(value) if isinstance(value, Decimal) else value


def client(kind, where):
    if kind == "postgres":
        import psycopg

        return psycopg.connect(where, autocommit=True)
    return (
        sqlite3.connect(where) if kind == "sqlite" else duckdb.connect(where, read_only=bool(where))
    )


def has_ties(data, query):
    keys = run(data, query.select._replace(columns=tuple(key for key, _ in query.select.order)))
    return len({str(row) for row in zip(*keys, strict=True)}) < len(keys[0])


def disagreements(library, data, connection, count, seed=0):
    used = set()
    for program, value in random_programs(library, data, count, seed):
        sql = data.database.source.written(value.sql())
        try:
            rows = [tuple(map(as_cell, row)) for row in connection.execute(sql).fetchall()]
        except Exception as error:
            yield library.format(program), sql, repr(error)
            continue
        rows = [row for row in rows if row.count(None) < len(row)]
        is_ordered = value.is_ordered and not (value.select.order and has_ties(data, value))
        expected = value.plain() if is_ordered else value.rows
        if not same_answer(rows, normalise(expected)):
            yield library.format(program), sql, rows, value.rows
        used.update(library.names[at] for at in program)
    if len(used) < 60:
        yield "too few modules were tried", used


@pytest.mark.parametrize("kind", ["sqlite", "duckdb", "postgres"])
def test_the_sql_for_a_database_gives_what_the_executor_does(library, shop, kind):
    data, where = shop(kind)
    with closing(client(kind, where)) as connection:
        assert [*disagreements(library, data, connection, 500)][:3] == []


def test_the_sql_for_a_clean_file_gives_what_the_executor_does(library, read):
    assert [*disagreements(library, read(ORDERS), duckdb.connect(), 300)][:3] == []


def test_the_sql_for_an_untidy_file_gives_what_the_executor_does(library, medals):
    assert [*disagreements(library, medals, duckdb.connect(), 300)][:3] == []
