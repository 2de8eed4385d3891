import json
import os
import signal
import sys
import time

import numpy as np
import psutil
import pytest
from prefect import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

import progsmith
from progsmith import InputError
from progsmith.data.questions import group
from progsmith.jobs.registry import open_store
from progsmith.languages.program import pack

VIEWS = ["questions", "searches", "fits", "nodes", "edges", "pool_events", "embeddings"]
NO_EMBEDDINGS = {"neighbour.enabled": False}


def history(store):
    queries = [f"FROM {view}" for view in VIEWS] + ["SELECT * EXCLUDE (seconds) FROM rounds"]
    with progsmith.connect(store) as connection:
        return [connection.sql(f"{query} ORDER BY ALL").fetchall() for query in queries]


def wait_for_round(process, round):
    for line in process.stderr:
        if f"round {round}," in line:
            return
    pytest.fail(f"the run ended before round {round}")


def append(data, *rows):
    with (data / "questions.jsonl").open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_run_that_is_killed_and_interrupted_equals_an_unbroken_one(
    cli, toys, learned, quick_settings, tmp_path
):
    changes = [f"--set={name}={value}" for name, value in quick_settings.items()]
    here = ["--store", tmp_path]
    own_server = {"PREFECT_API_URL": ""}
    process = cli.start(
        "learn", toys, "--run=toys", "--rounds=5", "--workers=1", *changes, *here, env=own_server
    )
    wait_for_round(process, 1)
    assert cli.json("sql", "SELECT status FROM runs", *here) == [{"status": "running"}]
    assert "already running" in cli("resume", "toys", *here, status=2).stderr
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    _, alive = psutil.wait_procs(children, timeout=10)
    assert len(children) >= 2
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    [run] = progsmith.runs(tmp_path)
    assert run["status"] == "interrupted"

    process = cli.start("resume", "toys", "--workers=2", *here, start_new_session=True)
    wait_for_round(process, run["rounds"] + 1)
    os.killpg(process.pid, signal.SIGINT)
    _, message = process.communicate()
    assert process.returncode == 130
    assert "progsmith resume toys" in message and "Traceback" not in message

    process = cli.start("resume", "toys", "--workers=3", *here)
    while process.poll() is None:  # A reader never sees part of a commit.
        counts = "SELECT (SELECT sum(searched) FROM rounds) = count(*) AS whole FROM searches"
        assert progsmith.sql(counts, store=tmp_path) == [{"whole": True}]
        time.sleep(1)
    assert process.communicate() and process.returncode == 0
    assert history(tmp_path) == history(learned)
    np.testing.assert_equal(*(open_store(s).run("toys").weights() for s in (tmp_path, learned)))


def test_every_stored_program_parses_and_scores_as_stored(learned, library, graders, toy_data):
    triplets = {triplet.question: triplet for triplet in group(toy_data.examples)}
    rows = progsmith.sql("FROM questions WHERE pool != 'unmet'", store=learned)
    assert len(rows) > 400
    for row in rows:
        triplet = triplets[row["question"]]
        [accuracy] = graders(triplet.inputs, triplet.answers)(pack([library.parse(row["program"])]))
        assert accuracy == row["accuracy"]
        assert (row["pool"] == "solved") == (accuracy >= 0.9)


def test_five_small_rounds_answer_most_held_out_questions(learned):
    assert progsmith.load("toys", store=learned).show()["validation"] > 0.8


def test_progress_on_training_questions_is_measured_before_the_search(learned):
    rounds = progsmith.sql("FROM rounds ORDER BY round", store=learned)
    assert rounds[0]["training"] < rounds[0]["solved"] / rounds[0]["searched"]
    assert rounds[0]["training"] < rounds[-1]["training"]
    assert progsmith.load("toys", store=learned).show()["training"] == rounds[-1]["training"]


def test_trusted_questions_get_their_stored_programs_and_confidence_is_scored(learned, toys):
    query = """
        SELECT question, questions.program FROM questions JOIN fits USING (search_id)
        GROUP BY ALL HAVING sum(weight) > 0.5
    """
    stored = {row["question"]: row["program"] for row in progsmith.sql(query, store=learned)}
    run, lines = progsmith.load("toys", store=learned), (toys / "questions.jsonl").read_text()
    asked = [json.loads(line)["question"] for line in lines.splitlines()]
    given = {
        question: row["program"] for question, row in zip(asked, run.predict(toys), strict=True)
    }
    assert len(stored) > 400 and stored.items() <= given.items()

    score = run.evaluate(toys)
    tenths = score["by_confidence"]
    assert [tenth["examples"] for tenth in tenths] == [90] * 10
    assert np.mean([tenth["accuracy"] for tenth in tenths]) == pytest.approx(score["accuracy"])
    assert tenths[-1]["accuracy"] < score["surest_half"]
    assert "calibration/prior" in open_store(learned).run("toys").weights()


def test_show_lists_laws_and_bans(learned):
    shown = progsmith.load("toys", store=learned).show(laws=True)
    assert {"law": "union(x, y) = union(y, x)"} in shown["laws"]
    assert {"law": "intersect(scene, y) = y"} in shown["laws"]
    assert {"ban": "union(_, scene)"} in shown["bans"]


def test_the_server_sees_each_step_as_a_named_task(learned, prefect_url):
    steps = {"sample", "initialise graphs", "mutate and evaluate", "promote", "train predictor"}
    with temporary_settings({PREFECT_API_URL: prefect_url}):
        client = get_client(sync_client=True)
        assert "toys" in {run.name for run in client.read_flow_runs()}
        assert {task.name for task in client.read_task_runs()} >= {f"round 2: {s}" for s in steps}


def test_appended_questions_join_unmet(store, data):
    [old] = progsmith.sql("FROM questions WHERE pool = 'solved' LIMIT 1", store=store)
    new = {"question": "Count the zebras, please.", "input": 0, "answer": 0}
    append(data, new, new | {"question": old["question"], "input": 89})
    mine = f"FROM questions WHERE question LIKE '%zebras%' OR question_id = {old['question_id']}"
    progsmith.resume("toys", data=data, store=store, workers=1)
    rows = progsmith.sql(mine, store=store)
    assert [(row["pool"], row["examples"]) for row in rows] == [
        ("unmet", old["examples"] + 1),
        ("unmet", 1),
    ]
    progsmith.resume("toys", data=data, store=store, workers=1, rounds=7)
    assert progsmith.sql(mine, store=store)[1]["tries"] > 0


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("questions.jsonl", lambda t: t.replace("?", "!", 1), r"jsonl, line 1: changed from"),
        ("questions.jsonl", lambda t: t[: t.rindex("{")], "1 examples were removed"),
        ("scenes.json", lambda t: t.replace("red", "blue", 1), r"scenes\.json: the inputs changed"),
    ],
)
def test_any_other_change_to_the_data_is_refused(store, learned, data, file, change, message):
    (data / file).write_text(change((data / file).read_text()))
    with pytest.raises(InputError, match=message):
        progsmith.resume("toys", data=data, store=store, rounds=6)
    assert progsmith.runs(store) == progsmith.runs(learned)


def test_a_second_try_goes_on_from_the_stored_graph(data, tmp_path, prefect_url, caplog):
    both = {"question": "Is there a cone?", "inputs": [0, 0], "answers": ["yes", "no"]}
    (data / "questions.jsonl").write_text(json.dumps(both))
    settings = NO_EMBEDDINGS | {"preset": "paper", "graph.steps": 20, "pools.max_tries": 3}
    run = progsmith.learn(data, settings=settings, store=tmp_path / "store", rounds=9, workers=1)
    assert "conflicting answers" in caplog.text
    assert run.show()["stop_reason"] == "no work left"
    query = "SELECT sum(visits) AS visits FROM nodes GROUP BY search_id ORDER BY search_id"
    assert [row["visits"] for row in progsmith.sql(query, store=tmp_path / "store")] == [21, 41, 61]


def test_with_no_budget_learning_stops_when_validation_does_not_improve(tmp_path, prefect_url):
    data = progsmith.generate("scenes", tmp_path / "data", size=40)
    settings = NO_EMBEDDINGS | {"validation.patience": 2, "validation.holdout": 0.3}
    run = progsmith.learn(data, settings=settings, store=tmp_path, workers=1)
    scores = [r["validation"] for r in progsmith.sql("FROM rounds ORDER BY round", store=tmp_path)]
    assert run.show()["stop_reason"] == "converged"
    assert np.argmax(scores) == len(scores) - 3


def test_a_run_whose_time_ends_before_its_first_round_can_still_answer(toys, tmp_path):
    run = progsmith.learn(toys, time=0, store=tmp_path)
    assert (run.show()["stop_reason"], run.show()["rounds"]) == ("time", 0)
    assert run.ask("Count red things.")["program"] == "count(filter_color[red](scene))"
