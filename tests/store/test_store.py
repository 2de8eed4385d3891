import json
import re
import shutil
import sys

import numpy as np
import pytest

import progsmith
from progsmith import InputError, ProgsmithError
from progsmith.jobs.registry import open_store
from progsmith.store.writer import create_run, open_writer

SPEC = {"language": "scenes", "strategy": "graph", "seed": 0, "data": {"path": "-"}, "settings": {}}


@pytest.fixture
def run(tmp_path):
    return create_run(open_store(tmp_path), "one", SPEC, {"rounds": [{"round": 1}]}, None)


def rounds(run):
    return [
        row["round"] for row in progsmith.sql("FROM rounds ORDER BY round", store=run.store.root)
    ]


def test_an_empty_store_has_every_view_and_is_not_created(tmp_path):
    views = {row["name"] for row in progsmith.sql("SHOW TABLES", store=tmp_path / "none")}
    assert views >= {"runs", "rounds", "questions", "pool_events", "searches", "nodes", "edges"}
    for view in views:
        assert progsmith.sql(f"SELECT run FROM {view}", store=tmp_path / "none") == []
    assert not (tmp_path / "none").exists()


def test_the_debris_of_a_killed_commit_is_ignored_and_then_replaced(run):
    commits = run.folder / "commits"
    (commits / ".draft").mkdir()
    for debris in (".draft/rounds.parquet", ".draft/nodes.parquet", "000001.parquet"):
        (commits / debris).touch()
    assert rounds(run) == [1]
    with open_writer(run) as writer:
        writer.commit({"rounds": [{"round": 2}]})
    assert rounds(run) == [1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_disk_that_fills_during_a_commit_loses_nothing(run):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with open_writer(run) as writer:
        writer.commit({}, {"w": np.zeros(1)})
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        try:
            with pytest.raises(ProgsmithError, match="Cannot write to the store"):
                writer.commit({"rounds": [{"round": 2}]}, {"w": np.ones(100_000)})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (rounds(run), run.weights()["w"].tolist()) == ([1], [0])
        writer.commit({"rounds": [{"round": 2}]}, {"w": np.ones(2)})
    assert (rounds(run), run.weights()["w"].tolist()) == ([1, 2], [1, 1])
    assert len(list(run.folder.rglob("*.safetensors"))) == 1


def test_a_run_is_running_only_while_its_writer_lives(run):
    with open_writer(run):
        assert run.state()["status"] == "running"
        with pytest.raises(InputError, match="already running"), open_writer(run):
            pass
    assert run.state()["status"] == "interrupted"


def test_a_newer_format_asks_for_an_upgrade(run):
    (run.folder / "run.json").write_text(json.dumps({"format": 4}))
    with pytest.raises(InputError, match="upgrade progsmith"):
        progsmith.runs(run.store.root)


@pytest.mark.parametrize("harm", ["delete", "empty"])
@pytest.mark.parametrize(
    "part",
    [
        "run.json",
        "state.json",
        "commits/000001",
        "commits/000001/rounds.parquet",
        "commits/000002/weights.safetensors",
    ],
)
def test_a_damaged_run_is_named_and_the_others_still_work(run, part, harm, caplog):
    with open_writer(run) as writer:
        for number in (2, 3):
            writer.commit({"rounds": [{"round": number}]}, {"w": np.ones(2)})
    root, path = run.store.root, run.folder / part
    create_run(run.store, "whole", SPEC, {"rounds": [{"round": 7}]}, None)
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.write_bytes(b"") if harm == "empty" else path.unlink()
    for action in (progsmith.load, progsmith.resume):
        with pytest.raises(ProgsmithError, match=f"'one' is damaged: .*{re.escape(str(path))}"):
            action("one", store=root)
    assert {row["run"]: row["status"] for row in progsmith.runs(root)}["one"] == "damaged"
    assert rounds(run) == [7] and "'one' is damaged" in caplog.text
    assert progsmith.delete("one", store=root)["deleted"] == "one"


@pytest.mark.parametrize("name", ["one", "ONE"])
def test_a_name_in_use_points_to_resume(run, name):
    with pytest.raises(InputError, match="progsmith resume"):
        create_run(run.store, name, SPEC, {}, None)
