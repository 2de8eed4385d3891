"""Merging, sweeping and deleting: no row is lost, whoever is reading and whenever a kill comes."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import progsmith
from progsmith import InputError, ProgsmithError
from progsmith.jobs.registry import open_store
from progsmith.store import views
from progsmith.store import writer as writing
from progsmith.store.writer import create_run, open_writer

SPEC = {"language": "scenes", "strategy": "graph", "seed": 0, "data": {"path": "-"}, "settings": {}}

NUMBERS = """
    SELECT list(round ORDER BY round) AS a, (SELECT list(node ORDER BY node) FROM nodes) AS b
    FROM rounds
"""


@pytest.fixture
def run(tmp_path):
    """A run of three rounds."""
    run = create_run(open_store(tmp_path / "store"), "one", SPEC, {}, None)
    commit_rounds(run, 1, 2, 3)
    return run


def commit_rounds(run, *numbers):
    with open_writer(run) as writer:
        for number in numbers:
            tables = {"rounds": [{"round": number}], "nodes": [{"node": number}]}
            writer.commit(tables, {"w": np.array([number])})


def assert_holds(run, rounds):
    numbers = list(range(1, rounds + 1))
    assert progsmith.sql(NUMBERS, store=run.store.root) == [{"a": numbers, "b": numbers}]
    assert run.weights()["w"].tolist() == [rounds]


def folders(run):
    return sorted(path.name for path in (run.folder / "commits").iterdir())


def every_row(store, leave_out=()):
    with progsmith.connect(store) as connection:
        names = (name for name in open_store(store).catalog.tables if name not in leave_out)
        return {name: connection.sql(f"FROM {name}").fetchall() for name in names}


def test_a_compacted_run_has_the_same_rows_and_resumes_to_the_same_result(store, tmp_path):
    plain = shutil.copytree(store, tmp_path / "plain")
    [outcome] = progsmith.compact(store=store)
    assert outcome["result"] == "compacted" and outcome["files"] < outcome["files_before"] / 2
    assert every_row(store) == every_row(plain)

    for home in (store, plain):
        progsmith.resume("toys", rounds=6, workers=1, store=home)
    assert every_row(store, ["rounds"]) == every_row(plain, ["rounds"])
    compacted, whole = (open_store(home).run("toys").weights() for home in (store, plain))
    np.testing.assert_equal(compacted, whole)
    assert progsmith.runs(store)[0]["rounds"] == 6


def test_a_kill_at_any_moment_of_compaction_loses_nothing(run, kills):
    stores = kills(run.store.root, "progsmith.compact(store=store)")
    assert {len(store.run("one").commits()) for store in stores} == {1, 4}
    for killed in (store.run("one") for store in stores):
        assert_holds(killed, 3)
        commit_rounds(killed, 4)
        progsmith.compact(store=killed.store.root)
        assert folders(killed) == ["000000-000004"]
        assert_holds(killed, 4)


def test_a_kill_while_a_run_is_made_or_deleted_leaves_all_or_nothing(run, kills):
    create = f"create_run(open_store(store), 'two', {SPEC}, {{'edges': [{{'edge': 7}}]}}, None)"
    stores = kills(run.store.root, f"{create}; progsmith.delete('two', store=store)")
    assert any(list(store.root.glob("runs/.draft*")) for store in stores)
    assert {len(store.runs()) for store in stores} == {1, 2}
    for store in stores:
        whole = [{"edge": 7}] if len(store.runs()) == 2 else []
        assert progsmith.sql("SELECT edge FROM edges", store=store.root) == whole
        with open_writer(store.run("one")):
            assert not list(store.root.rglob(".draft*"))


def test_an_open_connection_keeps_its_files_until_it_is_closed(run):
    connection = progsmith.connect(run.store.root)
    assert "kept for a reader" in progsmith.compact(store=run.store.root)[0]["result"]
    assert connection.sql("SELECT list(round ORDER BY round) FROM rounds").fetchall() == [
        ([1, 2, 3],)
    ]
    assert_holds(run, 3)
    connection.close()
    assert progsmith.compact(store=run.store.root)[0]["result"] == "compacted"
    assert folders(run) == ["000000-000003"]


def test_readers_see_whole_commits_while_a_long_run_merges_its_own(run, monkeypatch):
    monkeypatch.setattr(writing, "COMMITS_TO_MERGE", 4)
    with ThreadPoolExecutor() as pool:
        learning = pool.submit(commit_rounds, run, *range(4, 42))
        while not learning.done():
            [seen] = progsmith.sql(NUMBERS, store=run.store.root)
            assert seen["a"] == seen["b"] == list(range(1, len(seen["a"]) + 1))
            assert run.weights()["w"] >= len(seen["a"])
        learning.result()
    commit_rounds(run, 42)
    assert_holds(run, 42)
    merged = [f"{first:06}-{first + 3:06}" for first in range(0, 40, 4)]
    assert folders(run) == [*merged, "000040", "000041", "000042"]


def test_files_from_before_a_column_existed_merge_with_later_ones(run):
    pq.write_table(pa.table({"round": [1]}), run.commits()[1] / "rounds.parquet")
    (run.commits()[1] / "contents.json").unlink()
    with open_writer(run) as writer:
        writer.commit({"rounds": [{"round": 4, "phase": "train"}]})
    before = every_row(run.store.root)
    phases = progsmith.sql("SELECT phase FROM rounds ORDER BY round", store=run.store.root)
    assert [row["phase"] for row in phases][::3] == [None, "train"]
    progsmith.compact(store=run.store.root)
    assert every_row(run.store.root) == before


def test_a_damaged_file_stops_compaction_and_changes_nothing(run):
    (run.commits()[2] / "nodes.parquet").write_bytes(b"PAR1")
    with pytest.raises(ProgsmithError, match=r"000002.nodes\.parquet"):
        progsmith.compact(store=run.store.root)
    assert folders(run) == ["000000", "000001", "000002", "000003"]


def test_a_live_run_is_neither_compacted_nor_deleted(run):
    with open_writer(run):
        for action in (progsmith.compact, progsmith.delete):
            with pytest.raises(InputError, match="already running"):
                action("one", store=run.store.root)
        assert progsmith.compact(store=run.store.root)[0]["result"] == "skipped: it is running"
    assert len(folders(run)) == 4


def test_deleting_frees_the_name_and_leaves_other_runs(run):
    create_run(run.store, "two", SPEC, {"rounds": [{"round": 9}]}, None)
    progsmith.delete("two", store=run.store.root)
    assert not (run.store.root / "runs" / "two").exists()
    assert_holds(run, 3)
    create_run(run.store, "two", SPEC, {}, None)


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_deleting_a_linked_run_removes_only_the_link(run, tmp_path):
    (tmp_path / "other" / "runs").mkdir(parents=True)
    (tmp_path / "other" / "runs" / "link").symlink_to(run.folder)
    progsmith.delete("link", store=tmp_path / "other")
    assert progsmith.runs(tmp_path / "other") == []
    assert_holds(run, 3)


def test_opening_a_long_run_reads_few_more_files_than_a_short_one_and_none_twice(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # For speed.
    store, touched = open_store(tmp_path), []

    def counted(function):
        def call(path, *arguments, **options):
            touched.append(str(path))
            return function(path, *arguments, **options)

        return call

    def cost_of_opening(name):
        touched.clear()
        with monkeypatch.context() as patch:
            for function in ("stat", "scandir", "listdir"):
                patch.setattr(os, function, counted(getattr(os, function)))
            patch.setattr(Path, "read_bytes", counted(Path.read_bytes))
            run = store.run(name)
            for _ in range(3):
                views.round_totals(run)
        lists = [path for path in touched if path.endswith("contents.json")]
        assert len(run.commits()) <= len(lists) <= len(run.commits()) + 3
        return len(touched)

    for rounds in (100, 1000):
        commit_rounds(create_run(store, f"{rounds}", SPEC, {}, None), *range(1, rounds + 1))
    assert cost_of_opening("1000") <= 10 * cost_of_opening("100")


def test_a_file_that_goes_after_a_run_was_opened_is_noticed(run):
    commit = run.commits()[1]
    os.utime(commit, (0, 0))  # A disk's clock is coarse.
    assert run.damage() is None
    (commit / "nodes.parquet").unlink()
    assert "nodes.parquet is missing" in run.damage()
