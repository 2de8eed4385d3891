"""The example language, from outside the checkout, through the real flow, store and commands."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import progsmith

EXAMPLE = Path(__file__).parents[2] / "examples" / "formula.py"
SHORT = {"graph.depth": 2, "program.refinements": 4}


@pytest.fixture(scope="module")
def home(tmp_path_factory, prefect_url):
    """A folder with the example, its data, and the run 'whole', which had one worker."""
    home = tmp_path_factory.mktemp("formulas")
    language = shutil.copy(EXAMPLE, home)
    for seed, name in enumerate(["train", "valid"]):
        progsmith.generate(language, home / name, size=300, seed=seed)
    options = {"valid": home / "valid", "settings": SHORT, "store": home / "progsmith-store"}
    progsmith.learn(home / "train", run="whole", language=language, workers=1, **options)
    return home


def load(home, language="formula.py"):
    return progsmith.load("whole", store=home / "progsmith-store", language=home / language)


def rows(home, view, run):
    query = f"SELECT * EXCLUDE (run) FROM {view} WHERE run = '{run}' ORDER BY ALL"
    return progsmith.sql(query, store=home / "progsmith-store")


def test_a_run_on_two_workers_killed_and_resumed_equals_an_unbroken_one_on_one(home, cli):
    common = "--language", "formula.py", "--workers", 2
    flags = ["--valid", "valid", "--run", "killed", *(f"--set={k}={v}" for k, v in SHORT.items())]
    with cli.start("learn", "train", *flags, *common, cwd=home) as process:
        next(line for line in process.stderr if "round 2," in line)
        process.kill()
    assert rows(home, "runs", "killed")[0]["status"] == "interrupted"
    assert "Add: --language" in cli("resume", "killed", cwd=home, status=2).stderr
    assert "height = " in cli("resume", "killed", *common, cwd=home).stdout
    for view in ("candidates", "derivations"):
        assert rows(home, view, "killed") == rows(home, view, "whole") != []


def test_a_run_is_shown_and_reported_without_its_code_or_torch(home):
    script = (
        "import json, sys; sys.modules['torch'] = None; import progsmith; "
        "progsmith.report('whole', 'report.html'); "
        "print(json.dumps(progsmith.load('whole').show()))"
    )
    shown = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=home))
    assert shown == load(home).show()
    page = (home / "report.html").read_text(encoding="utf-8")
    assert f"Validation R² {shown['validation']:.1%}" in page and "The derivation graph" in page
    assert "<pre>" not in page  # The program could be drawn.


def test_every_row_of_the_table_scores_as_stored_and_exports(home, tmp_path):
    run, table = load(home), np.genfromtxt(home / "valid/spring.csv", delimiter=",", names=True)
    programs = run.show()["programs"]
    assert len(programs) > 2
    for row in programs:
        sized = run.row(row["rules"])
        assert sized.evaluate(home / "valid")["r2"] == row["score"]
        exported = runpy.run_path(str(sized.export(tmp_path / "model.py")))["predict"](table)
        found = sized.predict(home / "valid")
        assert [line["prediction"] for line in found] == pytest.approx(exported.tolist())
        assert found[0]["program"] == row["program"]


def test_predict_matches_columns_by_name_and_gives_a_reason_for_a_gap(home, tmp_path):
    run, path = load(home), tmp_path / "new.csv"
    header, row, *_ = (home / "valid/spring.csv").read_text().splitlines()
    names, cells = header.upper().split(",")[-2::-1], row.split(",")[-2::-1]
    path.write_text("\n".join(map(",".join, [names, cells, [*cells[:-1], ""]])))
    first, second = run.predict(path)
    assert first["prediction"] == pytest.approx(run.predict(home / "valid")[0]["prediction"])
    assert (second["prediction"], second["reason"]) == (None, "'time' has no value")
    path.write_text("load,friction,humidity\n1,0,0\n")
    with pytest.raises(progsmith.InputError, match="no column is named 'time'"):
        run.predict(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("def decay", "def fade", "needs the rule 'decay'"),
        ("torch.sin", "torch.cos", r"line \d+: the rule 'wave' has changed"),
    ],
)
def test_a_rule_that_is_gone_or_changed_is_named(home, tmp_path, old, new, cause):
    edited = tmp_path / "edited.py"
    edited.write_text(EXAMPLE.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(progsmith.InputError, match=cause):
        load(home, edited).predict(home / "valid")
    with pytest.raises(progsmith.InputError, match=cause):
        progsmith.resume("whole", language=edited, store=home / "progsmith-store")


def test_resume_refuses_changed_data_and_names_the_file(home):
    options = {"language": home / "formula.py", "store": home / "progsmith-store"}
    with pytest.raises(progsmith.InputError, match=r"spring\.csv: changed since"):
        progsmith.resume("whole", data=home / "valid", **options)


def test_check_says_what_was_read(home):
    settings = {"data.target": "load"}
    found = progsmith.check(home / "train", language=home / "formula.py", settings=settings)
    assert (found["examples"], found["target"], found["features"][-1]) == (300, "load", "height")
    assert found["rules"] == ["multiply", "decay", "add", "wave"]
