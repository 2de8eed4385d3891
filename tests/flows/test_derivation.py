"""Sequence runs through the real flow, store and commands."""

import json
import re
import runpy
import shutil
from dataclasses import replace

import numpy as np
import pytest
from reference.data_sets import events
from typer.testing import CliRunner

import progsmith
from progsmith.cli.main import app
from progsmith.data.sequences.folder import read_folder, write_folder
from progsmith.jobs.series.sequences.learner import SequenceLearner
from progsmith.languages.sequences.generate import mice

QUICK = {"graph.attempts": 1, "graph.epochs": 3, "graph.levels": 0, "program.refinements": 2}
QUICK |= {"rules.fold": True}
NAMES = ("N", "class", "temp_%", "nose speed", "it's x_1")


@pytest.fixture(scope="module")
def home(tmp_path_factory, prefect_url):
    """A folder with train/ and valid/, and a store that holds the finished run 'whole'."""
    home = tmp_path_factory.mktemp("sequences")
    write_folder(home / "train", replace(mice(600, 0), names=NAMES))
    write_folder(home / "valid", replace(mice(200, 1), names=NAMES))
    learn(home, "whole")
    return home


def learn(home, name, data="train", **options):
    options = {"valid": home / "valid", "settings": QUICK} | options
    return progsmith.learn(home / data, run=name, store=home / "store", **options)


def command(home, *words):
    return CliRunner().invoke(app, [*map(str, words), "--store", str(home / "store")])


def rows(home, view, run):
    query = f"SELECT * EXCLUDE (run) FROM {view} WHERE run = '{run}' ORDER BY ALL"
    return progsmith.sql(query, store=home / "store")


def test_the_flow_finds_what_the_search_alone_finds(home):
    splits = (read_folder(home / name, need_labels=True) for name in ("train", "valid"))
    state = SequenceLearner.prepare(*splits, QUICK).search().run()
    candidates = rows(home, "candidates", "whole")
    assert [row["program"] for row in candidates] == [c.program for c in state.candidates]
    assert [row["program"] for row in candidates if row["chosen"]] == [state.chosen.program]


def test_a_run_resumed_after_every_round_equals_an_unbroken_one(home):
    run, rounds = learn(home, "broken", rounds=1), 1
    assert run.evaluate(home / "valid")["f1"] > 0
    while run.show()["stop_reason"] == "rounds":
        rounds += 1
        run = progsmith.resume("broken", rounds=rounds, store=home / "store")
    phases = {row["phase"] for row in rows(home, "rounds", "broken")}
    assert phases == {"screen", "train", "prune", "select", "simplify", "refine", "fine-tune"}
    for view in ("candidates", "derivations"):
        assert rows(home, view, "broken") == rows(home, view, "whole")


def test_a_run_killed_in_mid_search_resumes_to_the_same_rows(home, cli):
    store, flags = ("--store", home / "store"), [f"--set={k}={v}" for k, v in QUICK.items()]
    data = home / "train", "--valid", home / "valid"
    with cli.start("learn", *data, "--run", "killed", *flags, *store) as process:
        next(line for line in process.stderr if "round 2," in line)
        process.kill()
    assert cli.json("show", "killed", *store)["status"] == "interrupted"
    progsmith.resume("killed", store=home / "store")
    for view in ("candidates", "derivations"):
        assert rows(home, view, "killed") == rows(home, view, "whole")


def test_edge_weights_are_in_sql_with_what_was_pruned(home):
    query = """
        SELECT sum(weight) AS total, count(*) FILTER (kept) AS kept FROM derivations
        JOIN rounds USING (run, round)
        WHERE run = 'whole' AND node = 'root' AND phase = 'prune' GROUP BY round ORDER BY round
    """
    found = progsmith.sql(query, store=home / "store")
    assert [row["kept"] for row in found[:3]] == [4, 3, 2]
    assert [row["total"] for row in found] == pytest.approx([1] * len(found))


def test_every_row_of_the_table_scores_as_stored_and_exports(home, tmp_path):
    valid = read_folder(home / "valid", need_labels=True)
    table = json.loads(command(home, "show", "whole", "--json").stdout)["programs"]
    assert len(table) > 1
    for row in table:
        size = "--rules", row["rules"]
        scores = command(home, "evaluate", "whole", home / "valid", "--json", *size).stdout
        assert json.loads(scores)["f1"] == row["score"]
        command(home, "predict", "whole", home / "valid", "--out", tmp_path / "out.jsonl", *size)
        command(home, "export", "whole", "--out", tmp_path / "model.py", *size)
        lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
        exported = runpy.run_path(str(tmp_path / "model.py"))["predict"](
            valid.frames, valid.lengths
        )
        assert [line["prediction"] for line in lines] == exported.tolist()
        assert lines[0]["program"] == row["program"]


def test_show_prints_the_table_and_the_program_in_the_users_names(home):
    text = command(home, "show", "whole").stdout
    assert "rules  terms  score" in text
    assert '"nose speed"' in text and "x3" not in text


def test_an_example_with_a_gap_gets_a_reason_and_the_rest_are_predicted(home, tmp_path):
    data = replace(mice(3, 2), names=NAMES, labels=None)
    data.frames[1, 4, 3] = np.nan
    write_folder(tmp_path, data)
    found = progsmith.load("whole", store=home / "store").predict(tmp_path)
    assert [row["prediction"] is None for row in found] == [False, True, False]
    assert found[1]["reason"] == "frame 4, feature 'nose speed': the value is nan"


def test_the_lstm_labels_each_frame_but_does_not_export(home):
    data = mice(100, 0, "map(gap[1*gap_cm - 12])", per_frame=True)
    write_folder(home / "frames", data)
    settings = {"program.epochs": 5, "program.rate": 0.01}
    run = learn(home, "lstm", "frames", valid=None, strategy="lstm", settings=settings)
    assert [len(row["prediction"]) for row in run.predict(home / "frames")] == data.lengths.tolist()
    assert run.evaluate(home / "frames")["f1"] > 0.8
    with pytest.raises(progsmith.InputError, match="not a program"):
        run.export(home / "lstm.py")


def test_resume_refuses_changed_data_and_names_the_file(home):
    shutil.copytree(home / "train", home / "changing")
    learn(home, "changing", "changing", rounds=0)
    assert "no program yet" in command(home, "evaluate", "changing", home / "valid").stderr
    np.save(home / "changing" / "labels.npy", mice(600, 5).labels)
    with pytest.raises(progsmith.InputError, match=r"labels\.npy: changed since"):
        progsmith.resume("changing", store=home / "store")


def test_a_time_limit_stops_a_search_that_would_never_end(home):
    settings = {"baseline.programs": 10**9}
    run = learn(home, "endless", strategy="mcts", time=1, settings=settings)
    assert run.show()["stop_reason"] == "time"


def test_bad_data_gets_one_line_and_makes_no_run(home, tmp_path):
    write_folder(tmp_path, replace(mice(10, 0), labels=np.zeros(10)))
    result = command(home, "learn", tmp_path, "--run", "never")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "only one class" in result.stderr
    assert "never" not in {row["run"] for row in progsmith.runs(home / "store")}


def test_generated_data_is_recognised_and_described(tmp_path):
    found = progsmith.check(progsmith.generate("sequences", tmp_path, size=30))
    assert (found["language"], found["examples"]) == ("sequences", 30)
    assert found["groups"]["speed"] == ["own_speed", "other_speed"]
    assert "unreliable" in found["warnings"][0]


def test_the_history_can_be_queried_and_reported(home, check_worked_queries):
    check_worked_queries("Sequence classifiers", home / "store")
    page = progsmith.report("whole", home / "report.html", store=home / "store").read_text("utf-8")
    shown = progsmith.load("whole", store=home / "store").show()
    assert f"Validation F1 {shown['validation']:.1%}" in page and "The derivation graph" in page
    assert "Values flow from the leaves up" in page
    assert page.count("<pre>") == 1  # The listing, below a tree that could be drawn.
    for row in shown["programs"]:
        assert row["outline"].replace(">=", "≥") in page


def test_an_archive_problem_is_learned_from_train_and_scored_on_test(home):
    (folder := home / "Gap").mkdir()
    for split, size in ("TRAIN", 60), ("TEST", 30):
        levels = (
            np.random.default_rng(size).normal(size=(size, 12)) + np.arange(size)[:, None] % 2 * 4
        )
        lines = (f"{','.join(map(str, row))}:{at % 2 + 1}\n" for at, row in enumerate(levels))
        (folder / f"Gap_{split}.ts").write_text("@classLabel true 1 2\n@data\n" + "".join(lines))
    run = learn(home, "archive", "Gap", valid=None, rounds=1)
    assert [row["prediction"] for row in run.predict(folder)] == [1, 2] * 15
    assert run.evaluate(folder / "Gap_TRAIN.ts")["examples"] == 60
    with (folder / "Gap_TRAIN.ts").open("a") as file:
        file.write("1,2,3:1\n")
    with pytest.raises(progsmith.InputError, match=r"Gap_TRAIN\.ts: changed since"):
        progsmith.resume("archive", store=home / "store")


def test_a_cross_validated_run_resumes_explains_and_draws_its_terms(home, tmp_path):
    write_folder(home / "events", replace(events(45, 0), names=("<b>", "y"), units=("g", "")))
    whole = learn(home, "events", "events", valid=None, settings={})
    learn(home, "halted", "events", valid=None, settings={}, rounds=1)
    assert (
        progsmith.resume("halted", rounds=1000, store=home / "store").show()["listing"]
        == whole.show()["listing"]
    )
    assert rows(home, "candidates", "halted") == rows(home, "candidates", "events")
    assert re.search(r"always giving one answer +16.7%", command(home, "show", "events").stdout)

    out = tmp_path / "out.jsonl"
    command(home, "predict", "events", home / "events", "--out", out, "--set", "explain=true")
    terms = json.loads(out.read_text().splitlines()[0])["terms"]
    assert sum(abs(term["share"]) for term in terms) == pytest.approx(1)

    command(home, "report", "events", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(re.findall(r'class="(?:span|shape)"', page)) == 2 * 3 * len(terms)  # At two widths.
    assert "Confusion matrix" in page
    assert "<b>" not in page
    shutil.rmtree(home / "events")
    command(home, "report", "events", "--out", tmp_path / "report.html")
    assert "data has moved" in (tmp_path / "report.html").read_text(encoding="utf-8")
