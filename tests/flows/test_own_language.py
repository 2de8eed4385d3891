import json
import shutil
import signal
import sys
import time
from pathlib import Path
from typing import Literal, NewType

import httpx
import numpy as np
import pytest
import torch

import progsmith
from progsmith.jobs.registry import open_store

EXAMPLE = Path(__file__).parents[2] / "examples" / "table.py"
QUICK = {"neighbour.enabled": False, "predictor.width": 32}
Pair, Point = NewType("Pair", list), NewType("Point", list)


@pytest.fixture(scope="module")
def home(cli, tmp_path_factory):
    """A folder outside the checkout, with the run "cut": killed, and resumed on two workers."""
    home = tmp_path_factory.mktemp("table")
    source = EXAMPLE.read_text() + f"\nopen({str(home / 'loaded')!r}, 'w').close()\n"
    (home / "table.py").write_text(source)
    progsmith.generate(home / "table.py", home / "data", size=300)
    options = ["--language=table.py", "--workers=2"]
    changes = [f"--set={name}={value}" for name, value in QUICK.items()]
    process = cli.start("learn", "data", "--run=cut", "--rounds=5", *options, *changes, cwd=home)
    next(line for line in process.stderr if "round 1," in line)
    process.kill()
    process.communicate()
    assert progsmith.runs(home / "progsmith-store")[0]["status"] == "interrupted"
    cli("resume", "cut", *options, cwd=home)
    return home


def test_the_example_survives_a_kill_and_equals_an_unbroken_run(home, tmp_path):
    given = {"language": home / "table.py", "settings": QUICK, "store": tmp_path}
    run = progsmith.learn(home / "data", run="cut", rounds=5, workers=1, **given)
    stores = tmp_path, home / "progsmith-store"
    np.testing.assert_equal(*(progsmith.sql("FROM searches", store=store) for store in stores))
    np.testing.assert_equal(*(open_store(store).run("cut").weights() for store in stores))
    assert run.evaluate(home / "data")["accuracy"] > 0.9
    reply = run.ask("Total weight of tea Oslo?", home / "data" / "sales.csv")
    rows = [line.split(",") for line in (home / "data" / "sales.csv").read_text().splitlines()]
    assert reply["answer"] == sum(int(row[3]) for row in rows if row[:2] == ["Oslo", "tea"])


def test_a_run_loads_no_code_that_the_user_did_not_name(cli, home):
    (home / "loaded").unlink()
    assert cli.json("show", "cut", cwd=home)["solved"]
    cli("report", "cut", "--out=report.html", cwd=home)
    for command in ("resume", "cut"), ("ask", "cut", "Count sales?"):
        assert f"Add: --language {home / 'table.py'}" in cli(*command, cwd=home, status=2).stderr
    forged = shutil.copytree(home / "progsmith-store", home / "forged") / "runs/cut/run.json"
    forged.write_text(json.dumps(json.loads(forged.read_text()) | {"language": "table.py"}))
    cli("resume", "cut", "--store=forged", cwd=home, status=2)
    assert not (home / "loaded").exists()


def test_a_module_that_has_gone_from_the_file_is_named(home, tmp_path):
    (tmp_path / "less.py").write_text(
        EXAMPLE.read_text().replace("@language.module\ndef to", "def to")
    )
    run = progsmith.load("cut", store=home / "progsmith-store", language=tmp_path / "less.py")
    with pytest.raises(progsmith.InputError, match="began with the module 'total'"):
        run.ask("Count sales?")


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_served_language_has_a_deployment_of_its_own(
    cli, home, tmp_path, prefect_url, prefect_login
):
    def ask(path, **query):
        reply = httpx.post(f"{prefect_url}/{path}", json=query, auth=prefect_login, timeout=60)
        return reply.raise_for_status().json()

    server = cli.start("serve", "--language=table.py", "--workers=1", "--store", tmp_path, cwd=home)
    try:
        assert server.stdout.readline().startswith("http")
        [found] = ask("deployments/filter", deployments={"name": {"any_": ["learn own language"]}})
        form = {"data": str(home / "data"), "run": "served", "rounds": 1}
        form["settings"] = "neighbour.enabled=false"
        made = ask(f"deployments/{found['id']}/create_flow_run", parameters=form)
        for _ in range(300):
            [run] = ask("flow_runs/filter", flow_runs={"id": {"any_": [made["id"]]}})
            if run["end_time"]:
                break
            time.sleep(1)
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=90)
    assert run["state_type"] == "COMPLETED", run["state"]["message"]
    assert progsmith.runs(tmp_path)[0]["rounds"] == 1


def points_language(folder):
    language = progsmith.Language("points", input=Pair, answers=[bool, str], settings=QUICK)

    @language.module(each=["first", "second"])
    def point(pair: Pair, *, which) -> Point:
        return pair[which == "second"]

    rng, rows = np.random.default_rng(0), []
    for at, pair in enumerate(rng.uniform(-1, 1, (150, 2, 2)).tolist()):
        (folder / f"{at}.json").write_text(json.dumps(pair))
        for which, (x, y) in zip(("first", "second"), pair, strict=True):
            rows.append((f"Is the {which} one high?", at, y > x / 2))
            rows.append((f"Where is the {which} one?", at, "east" if x > 0 else "west"))
    lines = (
        json.dumps(dict(zip(("question", "input", "answer"), row, strict=True))) for row in rows
    )
    (folder / "questions.jsonl").write_text("\n".join(lines))
    return language


def test_torch_modules_are_trained_from_the_answers(tmp_path, prefect_url):
    language = points_language(tmp_path)

    @language.module(takes=[Point], gives=bool)
    class High(torch.nn.Linear):
        def __init__(self):
            super().__init__(2, 1)

    @language.module(takes=[Point], gives=Literal["east", "west"])
    class Side(torch.nn.Linear):  # No question has its name.
        def __init__(self):
            super().__init__(2, 2)

    given = {"language": language, "settings": {"validation.holdout": 0}, "store": tmp_path / "s"}
    progsmith.learn(tmp_path, rounds=6, workers=2, **given)
    run = progsmith.load("points", store=tmp_path / "s")
    assert run.evaluate(tmp_path)["accuracy"] > 0.95
    assert run.ask("Where is the second one?")["program"] == "side(point[second])"


def test_a_slow_module_does_not_hold_a_run_past_its_time(tmp_path, prefect_url):
    language = points_language(tmp_path)

    @language.module
    def ponder(point: Point) -> bool:
        time.sleep(0.5)
        return True

    run = progsmith.learn(tmp_path, language=language, time=12, workers=1, store=tmp_path / "s")
    assert (run.show()["stop_reason"], run.show()["rounds"]) == ("time", 0)


def test_a_table_that_lacks_a_column_answers_the_questions_that_do_not_need_it(home, tmp_path):
    (tmp_path / "short.csv").write_text("town,good\nOslo,tea\nLima,rye\n")
    (tmp_path / "broken.parquet").write_text("town")
    asked = [("Count sales?", "short"), ("Total weight?", "short"), ("Count sales?", "broken")]
    lines = (json.dumps({"question": question, "input": name}) for question, name in asked)
    (tmp_path / "questions.jsonl").write_text("\n".join(lines))
    run = progsmith.load("cut", store=home / "progsmith-store", language=home / "table.py")
    count, total, broken = run.predict(tmp_path)
    assert count["prediction"] == 2
    assert total["prediction"] is None and "KeyError: 'weight'" in total["reason"]
    assert broken["prediction"] is None and "broken.parquet" in broken["reason"]
    assert run.ask("Count sales?", tmp_path / "short.csv")["answer"] == 2


UNTIDY = """
from functools import lru_cache
from typing import NewType
import progsmith

Numbers = NewType("Numbers", list)
settings = {"neighbour.enabled": False, "predictor.width": 8, "validation.holdout": 0.5}
language = progsmith.Language("untidy", input=Numbers, answers=[int], settings=settings)

@lru_cache
def summed(numbers):
    return numbers[0] + summed(numbers[1:]) if numbers else 0

@language.module
def total(numbers: Numbers) -> int:
    print("debug", numbers)
    return summed(tuple(numbers)) + 0 * numbers[0]
"""


@pytest.fixture
def untidy(tmp_path):
    """A language that prints and caches, and whose module raises on an empty list."""
    (tmp_path / "untidy.py").write_text(UNTIDY)
    (tmp_path / "inputs").mkdir()
    for at in range(30):
        (tmp_path / "inputs" / f"{at:c>2}.json").write_text(json.dumps([at, 1]))
    rows = [
        {"question": f"Total {at}?", "input": f"{at:c>2}", "answer": at + 1} for at in range(30)
    ]
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pins = ({"question": row["question"], "program": "total"} for row in rows)
    (tmp_path / "pins.jsonl").write_text("\n".join(map(json.dumps, pins)))
    return tmp_path


def test_a_module_may_print_and_cache_and_its_pins_are_not_held_out(cli, untidy):
    words = ".", "--language=untidy.py", "--rounds=1", "--workers=1", "--programs=pins.jsonl"
    printed = cli("learn", *words, "--json", cwd=untidy)
    shown = json.loads(printed.stdout)
    assert 0 < shown["solved"] < 30 and shown["validation"] is None
    assert "debug [" in printed.stderr


def test_a_module_that_raises_while_learning_is_named_with_its_input(untidy, prefect_url):
    (untidy / "inputs" / "11.json").write_text("[]")
    message = r"untidy.py, line 17: module 'total' raised IndexError.*, on input 11\. Go on with"
    with pytest.raises(progsmith.InputError, match=message):
        progsmith.learn(untidy, language=untidy / "untidy.py", workers=1, store=untidy / "s")
