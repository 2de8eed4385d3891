import csv
import io
import json
import os
import socket
import subprocess
import sys
import time

import pytest

import progsmith


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.mark.usefixtures("learned")  # It compiles the kernels, which could take the demo's time.
def test_a_demo_shows_programs_and_a_held_out_accuracy(cli, tmp_path):
    result = cli("demo", "scenes", "--size=300", "--set=pools.batch=32", cwd=tmp_path)
    [run] = progsmith.runs(tmp_path / "progsmith-store")
    assert "validation (held out)" in result.stdout and "(scene)" in result.stdout
    assert "round 1, unmet" in result.stderr and "left" in result.stderr
    assert "Warning" not in result.stderr
    assert f"{run['validation']:.1%}" in result.stdout


def test_with_no_network_and_no_model_the_demo_says_what_to_do(cli, tmp_path, closed_port):
    offline = {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_ENDPOINT": closed_port}
    message = cli("demo", "scenes", "--store", tmp_path, env=offline, status=2).stderr
    assert "--set neighbour.model=FOLDER" in message and message.count("\n") == 1
    assert progsmith.runs(tmp_path) == []


@pytest.mark.parametrize(
    "words", [["--help"], ["runs"], ["sql", "FROM nodes LIMIT 1"], ["show", "toys"]]
)
def test_quick_commands_load_neither_torch_nor_prefect(cli, learned, words):
    result = cli(*words, env={"PROGSMITH_STORE": str(learned), "PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded and result.stdout
    assert not loaded & {"torch", "prefect"}


def test_ask_shows_each_step_with_its_value(cli, store, tmp_path):
    things = [{"color": "red", "shape": "cube"}, {"color": "blue"}, {"color": "red"}]
    (tmp_path / "scene.json").write_text(json.dumps({"objects": things}))
    question = "How many red things are there?"
    result = cli("ask", "toys", question, "--input", tmp_path / "scene.json", "--store", store)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "answer 2" in lines
    assert lines[-3:] == ["1 scene {#0, #1, #2}", "2 filter_color[red] 1 {#0, #2}", "3 count 2 2"]


def test_with_no_question_ask_answers_each_line(cli, learned, toys):
    here = ["--input", toys / "scenes.json", "--store", learned]
    questions = ["How many red things are there?", "Are there any bricks?"]
    process = cli.start("ask", "toys", *here, "--json", stdin=subprocess.PIPE)
    replies = process.communicate("\n\n".join(questions), timeout=120)[0].strip().split("\n\n")
    run = progsmith.load("toys", store=learned)
    assert [*map(json.loads, replies)] == [run.ask(q, toys / "scenes.json") for q in questions]


def test_a_runs_seconds_are_those_of_its_commands(tmp_path, prefect_url):
    problems, started = progsmith.generate("circuits", tmp_path / "c", size=2), time.monotonic()
    settings = {"progress": lambda _: time.sleep(0.5), "workers": 1, "store": tmp_path}
    slow = {"gradient.examples": 1}
    progsmith.learn(problems, run="c", rounds=1, strategy="gradient", settings=slow, **settings)
    progsmith.resume("c", rounds=2, **settings)
    [run] = progsmith.runs(tmp_path)
    [rounds] = progsmith.sql("SELECT sum(seconds) AS seconds FROM rounds", store=tmp_path)
    assert rounds["seconds"] + 1 < run["seconds"] < time.monotonic() - started


def test_a_command_that_is_kept_waiting_says_what_it_is_doing():
    script = (
        "import sys; from progsmith.common import activity; activity.keep_telling()\n"
        "with activity.doing('downloading'): sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stderr.readline().startswith("Working: downloading")


def test_predict_needs_no_answers_and_agrees_with_evaluate(cli, store, tmp_path):
    fresh = tmp_path / "fresh"
    cli("generate", "scenes", "--out", fresh, "--size", 100, "--seed", 7)
    assert cli.json("check", fresh)["answered"] == 100
    score = cli.json("evaluate", "toys", fresh, "--store", store)

    rows = [json.loads(line) for line in (fresh / "questions.jsonl").read_text().splitlines()]
    answers = [row.pop("answer") for row in rows]
    rows.append({"question": "Any cones?", "input": "nowhere"})
    (fresh / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = cli("predict", "toys", fresh, "--out", tmp_path / "out.jsonl", "--store", store)
    *answered, lost = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())

    right = sum(row["prediction"] == answer for row, answer in zip(answered, answers, strict=True))
    assert right == score["correct"] > 60
    assert lost["prediction"] is None and "line 101: input nowhere" in lost["reason"]
    assert f"{score['unanswered'] + 1} of 101" in result.stderr


def test_sql_keeps_users_text_as_text(cli, tmp_path):
    query = "SELECT '=1+1' AS a, '[bold]x\"' AS a, -2 AS n, 'nan'::DOUBLE AS d, 1.5 AS e"

    def printed(form):
        return cli("sql", query, "--format", form, "--store", tmp_path).stdout

    assert list(csv.reader(io.StringIO(printed("csv"))))[1][:3] == ["'=1+1", '[bold]x"', "-2"]
    assert list(json.loads(printed("json"))[0].values()) == ["=1+1", '[bold]x"', -2, None, 1.5]
    assert '[bold]x"' in printed("table")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["learn", "{data}", "--set", "graph.step=3"], "Did you mean 'graph.steps'"),
        (["learn", "{data}", "--set", "steps"], "steps=VALUE"),
        (["learn", "{data}", "--run", "toys"], "progsmith resume toys"),
        (["learn", "{data}", "--workers", "0"], "'workers' must be a number of 1 or more"),
        (["learn", "{data}", "--time", "nan"], "'time' must be a number"),
        (["learn", "{data}", "--device", "abacus"], "Unknown device 'abacus'"),
        (["learn", "{data}", "--strategy", "grahp"], "Did you mean 'graph'"),
        (["learn", "{data}", "--valid", "absent"], "absent: no such file or folder"),
        (["check", "{store}"], "not a data folder"),
        (["show", "tosy"], "Did you mean 'toys'"),
        (["demo", "scene"], "Did you mean 'scenes'"),
        (["sql", "SELECT nothing FROM runs"], "nothing"),
    ],
)
def test_bad_usage_gets_one_error_and_changes_nothing(cli, toys, learned, words, message):
    words = [word.format(data=toys, store=learned) for word in words]
    result = cli(*words, "--store", learned, status=2)
    assert result.stderr.startswith("Error: ") and message in result.stderr
    assert [run["run"] for run in progsmith.runs(learned)] == ["toys"]


def test_a_truncated_file_is_named_before_any_run_is_made(cli, data, tmp_path):
    os.truncate(data / "scenes.json", 5000)
    message = cli("learn", data, "--store", tmp_path / "store", status=2).stderr
    assert "scenes.json, line 1" in message and "cut short" in message
    assert not (tmp_path / "store").exists()


def test_a_server_that_does_not_answer_leaves_a_run_to_resume(cli, toys, tmp_path, closed_port):
    env = {"PREFECT_API_URL": f"{closed_port}/api"}
    message = cli("learn", toys, "--store", tmp_path, env=env, status=1).stderr
    assert "does not answer" in message and "progsmith resume scenes" in message
    assert progsmith.runs(tmp_path)[0]["status"] == "failed"


@pytest.mark.skipif(sys.platform != "linux", reason="sets POSIX permissions")
def test_a_read_only_store_can_be_read_but_not_written(cli, toys, store):
    def obey_permissions():
        import ctypes

        drop_capability, override_permissions = 24, 1  # Root would ignore them otherwise.
        ctypes.CDLL(None).prctl(drop_capability, override_permissions)

    subprocess.run(["chmod", "-R", "a-w", store], check=True)
    try:
        options = {"preexec_fn": obey_permissions, "env": {"PROGSMITH_STORE": str(store)}}
        for words in (["resume", "toys"], ["learn", toys]):
            assert "Cannot write to the store" in cli(*words, status=1, **options).stderr
        assert cli.json("show", "toys", **options)["rounds"] == 5
    finally:
        subprocess.run(["chmod", "-R", "u+w", store], check=True)


def test_a_run_whose_module_is_missing_names_it(cli, store):
    path = store / "runs" / "toys" / "run.json"
    spec = json.loads(path.read_text())
    path.write_text(json.dumps(spec | {"modules": [*spec["modules"], "teleport"]}))
    assert "'teleport'" in cli("ask", "toys", "Any cones?", "--store", store, status=2).stderr
