"""Comparing, snapshots and upkeep as commands; and users' text and names in every command."""

import csv
import io
import json
import shutil

import duckdb
import pytest
from typer.testing import CliRunner

import progsmith
from progsmith.cli.main import app
from progsmith.jobs.registry import open_store
from progsmith.store.writer import create_run

SPEC = {"language": "scenes", "strategy": "graph", "seed": 0, "data": {"path": "-"}}
TEXTS = [
    '=HYPERLINK("x")',
    " +1+1",
    "@SUM(A1)",
    "-2+3",
    "a;=1+1",
    "one\r=1+1\ntwo",
    "'); DROP VIEW nodes; --",
    "[bold]<b>{x}</b>\x1b[2J\u202e",
]
OUTSIDE = ["..", ".", "", "../outside", "..\\outside", "a/../../outside", "{outside}", "*"]
RESERVED = ["C:x", "a:b", "NUL", "con.txt", "Aux .x", "COM1", "lpt¹", "end.", "end ", ".hidden"]


def command(store, *words, status=0):
    result = CliRunner().invoke(app, [*map(str, words), "--store", str(store)])
    assert result.exit_code == status, result.output
    return result


def add_run(store, name, programs, scores=(), seconds=1.0, **settings):
    """Make a run that has solved these questions, with a round for each score."""
    asked = [{"question_id": at, "question": text} for at, text in enumerate(programs)]
    solved = {"round": 1, "pool": "solved", "accuracy": 1.0}
    tables = {
        "triplets": [row | {"round": 0, "examples": 1} for row in asked],
        "searches": [row | solved | {"program": programs[row["question"]]} for row in asked],
        "rounds": [
            {"round": at, "validation": score, "seconds": seconds}
            for at, score in enumerate(scores, 1)
        ],
    }
    create_run(open_store(store), name, SPEC | {"settings": settings}, tables, None)


def test_runs_are_compared_at_equal_rounds_and_at_equal_time(tmp_path):
    add_run(tmp_path, "quick", {"a": "f", "b": "g", "c": "h"}, [0.1, 0.2, 0.9, 0.8], 1, x=1, y=1)
    add_run(tmp_path, "slow", {"a": "f", "b": "other"}, [0.5, 0.6], 3, x=2, y=1)
    result = json.loads(command(tmp_path, "compare", "slow", "quick", "--json").stdout)
    assert result == progsmith.compare("slow", "quick", store=tmp_path)
    measures = ("run", "validation", "best_validation", "at_equal_rounds", "at_equal_time")
    assert [[run[name] for name in measures] for run in result["runs"]] == [
        ["slow", 0.6, 0.6, 0.6, 0.5],
        ["quick", 0.8, 0.9, 0.2, 0.8],
    ]
    assert result["settings"] == {"x": {"slow": 2, "quick": 1}}
    assert (result["solved_by_all"], result["same_program"]) == (2, 1)
    assert result["different"] == [{"subject": "b", "programs": {"slow": "other", "quick": "g"}}]
    lines = command(tmp_path, "compare", "slow", "quick").stdout.splitlines()
    assert "at equal time 50.0% 80.0%" in [" ".join(line.split()) for line in lines]
    assert "two or more" in command(tmp_path, "compare", "slow", "slow", status=2).stderr


def test_a_snapshot_opens_in_plain_duckdb_with_the_store_gone(store, tmp_path):
    add_run(store, "left out", {"a": "f"})
    out = tmp_path / "it's here" / "history.duckdb"
    with progsmith.connect(store) as connection:
        names = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
        views = {n: connection.sql(f"FROM {n} WHERE run = 'toys'").fetchall() for n in names}
    command(store, "snapshot", "toys", "--out", out)
    assert "already exists" in command(store, "snapshot", "--out", out, status=2).stderr
    shutil.rmtree(store)
    assert list(out.parent.iterdir()) == [out]
    with duckdb.connect(out, read_only=True) as client:
        assert {name: client.sql(f"FROM {name}").fetchall() for name in names} == views


def test_a_run_is_compacted_and_deleted_by_command(store):
    assert "compacted" in command(store, "compact", "toys").stdout
    assert json.loads(command(store, "delete", "toys", "--json").stdout)["deleted"] == "toys"
    assert "No runs" in command(store, "compact").stdout


def test_a_damaged_run_can_be_deleted(tmp_path):
    add_run(tmp_path, "broken", {"a": "f"})
    next(tmp_path.rglob("searches.parquet")).unlink()
    assert "delete the run" in command(tmp_path, "show", "broken", status=1).stderr
    command(tmp_path, "delete", "broken")
    assert progsmith.runs(tmp_path) == []


def test_users_text_stays_text_in_sql_csv_and_tables(tmp_path):
    add_run(tmp_path, "1=1 --", dict.fromkeys(TEXTS, "f"))
    add_run(tmp_path, "a@b+c", {text: text for text in TEXTS})
    query = "SELECT run, question AS \"=name\" FROM questions WHERE run = '1=1 --'"
    assert [row["=name"] for row in progsmith.sql(query, store=tmp_path)] == TEXTS

    printed = command(tmp_path, "sql", query, "--format", "csv").stdout_bytes.decode()
    cells = [row[1] for row in csv.reader(io.StringIO(printed.replace("\r\n", "\n"), newline=""))]
    assert cells == ["'=name", *(f"'{text}" for text in TEXTS[:4]), *TEXTS[4:]]
    assert '"a;=1+1"' in printed

    for words in (["sql", query], ["show", "a@b+c"], ["compare", "1=1 --", "a@b+c", "--limit", 9]):
        shown = command(tmp_path, *words).stdout
        assert r"[bold]<b>{x}</b>\x1b[2J\u202e" in shown and r"one\r=1+1\ntwo" in shown
    assert r"'\x1b[2J'" in command(tmp_path, "show", "\x1b[2J", status=2).stderr


@pytest.mark.parametrize("name", [*OUTSIDE, *RESERVED, "a\0", "a\n", "x" * 81, "𠀀" * 80])
def test_a_run_name_cannot_reach_outside_the_store(toys, tmp_path, name):
    store = tmp_path / "store"
    for place in ("store/outside", "outside"):  # Whole runs, where those names would lead.
        add_run(store, "one", {})
        (store / "runs" / "one").rename(tmp_path / place)
    name, out = name.format(outside=tmp_path / "outside"), tmp_path / "out"
    before = sorted(tmp_path.rglob("*"))

    assert "cannot name a run" in command(store, "learn", toys, "--run", name, status=2).stderr
    for verb, *rest in [
        *(
            ["resume"],
            ["show"],
            ["ask", "Any?", "--input", toys],
            ["evaluate", toys],
            ["compare", name],
        ),
        *(["compact"], ["delete"], ["predict", toys, "--out", out]),
        *([verb, "--out", out] for verb in ("export", "report", "snapshot")),
    ]:
        assert "No run named" in command(store, verb, name, *rest, status=2).stderr
    assert sorted(tmp_path.rglob("*")) == before
