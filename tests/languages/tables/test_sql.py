import contextlib
import math
import random
from collections import defaultdict
from dataclasses import replace

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import progsmith
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.library import ROOT
from progsmith.languages.module import Undefined
from progsmith.languages.program import Bound
from progsmith.languages.tables import loading
from progsmith.languages.tables.language import language
from progsmith.languages.tables.sql import Writer
from progsmith.languages.tables.sql_table import as_arrow

HEADERS = ["Name", "name", "NAME", "#row", "#Record", "Name #numbers", "name #BLANK", "t", "rowid"]
HEADERS += ['a"b', "it's", "a\\", "two\nlines", "two lines", "nul\0", "É", "é", ".a.b", "run", ""]
HEADERS += ["place", "amount", "header", "select", "Total", "2001", "*", "x; --", "名前"]
KINDS = [
    ["Ann", "ann", "O'Neil", 'say "hi"', "back\\", "a\nb", "nul\0", "%_", "José", "東京", "Total"],
    ["W", "L", "W", "won at home", "Homes (2)", "grand total", "sub-total:", "re-run"],
    ["1", "2", "2", "3", "5", "-4", "0"],
    ["0.1", "0.2", "0.3", "0.6", "1e3", "1,250.5", "0.30000000000000004"],
    ["$1,200", "3½", "5 million", "1:02.5", "6 ft 1 in", "12%", "ORD-007", "2,5", "٣", "-$3"],
    ["3-1", "2-2", "1999-02", "10\u20134", "W 2-0", "7"],
    ["4 March 2001", "2001-03-04", "2001-03-05T10:00", "3/4/2001", "13/4/2001 9:30", "May 5"],
    ["Lima, Peru", "Oslo (Norway)", "Lima / Ohio", "Ica, -", "a;\0", "Rome"],
]
BLANKS = ["", "", "-", "n/a", "None", "\u2014"]
NUMBERS = [0, 1, 2, 2, 3, 3, -4, 0.3, 0.1 + 0.2, 73 / 12, 1250, 2001, 1e22, 11385]


def messy_file(path, rng):
    headers, length = rng.sample(HEADERS, rng.randint(1, 7)), rng.choice([0, 1, 5, 9, 9, 14, 70])
    columns = []
    for header in headers:
        kind = rng.choice(KINDS)
        cells = [rng.choice(BLANKS if rng.random() < 0.1 else kind) for _ in range(length)]
        cells[3:4] = [header] if length == 14 else cells[3:4]
        columns.append(pa.array(cells, pa.string()))
    pq.write_table(pa.table(columns, headers), path)
    return path


def random_choice(name, table, rng):
    column, other = (rng.choice([*table.columns.values()]) for _ in range(2))
    text = rng.choice([*column.texts, "absent"])
    return {
        "gaps": (column.name, other.name),
        "where": (column.name, text),
        "containing": (column.name, rng.choice([text, *text.split()])),
        "number": rng.choice(NUMBERS),
        "date": rng.choice(["2001-03-04", "--05-05"]),
    }.get(name, column.name)


def random_program(library, at, parts, table, rng):
    """Return one that ends in this module and has a value, which is seldom an empty set of rows."""
    module = library.modules[at]
    for _ in range(8):
        kinds = [rng.choice(wanted.split("|")) for wanted in module.takes]
        if all(options := [parts[kind] for kind in kinds]):
            head = Bound(at, random_choice(module.name, table, rng)) if module.bind else at
            program = sum(map(rng.choice, options), (head,))
            with contextlib.suppress(Undefined):
                if library.run(program, table) or rng.random() < 0.2:
                    return program
    return None


def random_programs(library, table, rng):
    """Grow programs from earlier ones, and yield those that give answers."""
    parts = defaultdict(list)
    for at in [*library.bound, *range(1, len(library))] * 2:
        program = random_program(library, at, parts, table, rng)
        if program and library.accepts[ROOT, 0, at]:
            yield program
        elif program and len(program) < 8:
            parts[library.modules[at].gives].append(program)


def explained(library, program, table):
    steps = [replace(step, value=unwrapped(step.value)) for step in library.trace(program, table)]
    return steps[-1].value, language.explain(steps, table)


def agrees(value, rows):
    found = [row[0] for row in rows]
    if isinstance(value, frozenset):
        return sorted(found) == sorted(value)
    if isinstance(value, bool):
        return found == ["yes" if value else "no"]
    return len(found) == 1 and math.isclose(found[0], value, rel_tol=1e-12, abs_tol=1e-6)


def test_the_sql_of_any_program_gives_its_answer(tmp_path, library, read, seeds=range(16)):
    used, database = set(), duckdb.connect(config={"threads": 1})
    for seed in seeds:
        rng = random.Random(seed)
        table = read(path := messy_file(tmp_path / "messy.parquet", rng))
        database.register("arrow", progsmith.read_table(path))
        database.execute("CREATE OR REPLACE TABLE t AS FROM arrow")  # Quicker to query.
        for program in random_programs(library, table, rng):
            value, fields = explained(library, program, table)
            sql = fields["sql"]
            assert sql.startswith("SELECT ") and sql.isprintable()
            assert agrees(value, database.execute(sql).fetchall()), (seed, library.format(program))
            used |= {library.names[at] for at in program}
    assert used == set(library.names[1:]) == set(Writer(table).rules())


def test_a_long_table_is_read_as_a_short_one_is(tmp_path, library, read, seeds=range(6)):
    for seed in seeds:
        rng = random.Random(seed)
        short = read(messy_file(tmp_path / "messy.parquet", rng))
        long = type(short)(
            loading.LongColumn(column.name, pa.chunked_array([cells], pa.string()), column.typed)
            for column in short.columns.values()
            for cells in [[column.texts[code] for code in column.codes]]
        )
        assert as_arrow(long).to_pydict() == as_arrow(short).to_pydict(), seed
        for program in random_programs(library, short, rng):
            assert explained(library, program, long) == explained(library, program, short), seed


def test_a_query_reads_as_its_program_does(library, medals):
    program = 'values(column["Nation"], largest(numbers["Gold"], where["Region", "South"]))'
    value, fields = explained(library, library.parse(program), medals)
    assert value == {"Fiji"}
    assert fields == {
        "sql": """SELECT DISTINCT "Nation" FROM t WHERE "Region" = 'South' AND "Gold #numbers" = """
        """(SELECT max("Gold #numbers") FROM t WHERE "Region" = 'South') AND "Nation" <> ''""",
        "cells": [
            {"row": 1, "column": "Region", "text": "South"},
            {"row": 3, "column": "Nation", "text": "Fiji"},
            {"row": 3, "column": "Region", "text": "South"},
            {"row": 3, "column": "Gold", "text": "5"},
            {"row": 5, "column": "Region", "text": "South"},
        ],
        "cells_used": 5,
    }


def test_only_some_of_many_cells_are_listed(library, read):
    table = read("n\n" + "1\n" * 300)
    _, fields = explained(library, library.parse('sum(numbers["n"], all)'), table)
    assert (len(fields["cells"]), fields["cells_used"]) == (50, 300)


def test_the_users_columns_keep_their_names_unless_only_case_tells_them_apart(tmp_path):
    (tmp_path / "a.csv").write_text("#ROW,Town,town\nx,y,z\n")
    names = progsmith.read_table(tmp_path / "a.csv").column_names
    assert names[:5] == ["#ROW", "Town", "town_2", "#row_2", "#record"]
    with pytest.raises(progsmith.InputError, match="no such file"):
        progsmith.read_table(tmp_path / "b.csv")
