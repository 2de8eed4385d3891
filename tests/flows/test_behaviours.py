"""Pose runs through the real flow, store and commands. The tutorial makes the run they share."""

import contextlib
import csv
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

import progsmith
from progsmith.cli.main import app
from progsmith.jobs.series.poses.learner import PoseLearner
from progsmith.jobs.series.poses.settings import pose_settings
from progsmith.languages.poses.generate import ANIMALS, simulate, write_deeplabcut

TUTORIAL = (Path(__file__).parents[2] / "docs" / "poses.md").read_text(encoding="utf-8")
QUICK = {
    "rules.windows": "mean_over_200ms max_over_1000ms",
    "program.depth": 3,
    "program.refinements": 1,
    "program.epochs": 10,
    "graph.attempts": 1,
    "graph.levels": 0,
    "graph.epochs": 3,
}
FLAGS = [f"--set={name}={value}" for name, value in QUICK.items() if name != "rules.windows"]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


def command(*words, status=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture(scope="module", autouse=True)
def home(tmp_path_factory, prefect_url):
    """Follow the tutorial in an empty folder, with a shorter search, and stay there."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("poses")):
        Path("mice.toml").write_text(blocks("toml")[0])
        for line in "".join(blocks("sh")).splitlines():
            _, *words = shlex.split(line)
            command(*words, *([*FLAGS, "--workers=1"] if words[0] == "learn" else []))
        yield folder


def rows(view, run):
    return progsmith.sql(f"SELECT * EXCLUDE (run) FROM {view} WHERE run = '{run}' ORDER BY ALL")


def read_csv(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_tutorial_learns_both_behaviours_and_they_hold_on_new_recordings():
    scores = {
        row["behaviour"]: row["f1"] for row in progsmith.load("mice").evaluate("new")["behaviours"]
    }
    assert scores["groom"] > 0.9 and scores["sniff"] > 0.6
    assert "It is “groom” when" in command("show", "mice").stdout
    chosen = [row for row in rows("candidates", "mice") if row["chosen"]]
    assert sorted(row["behaviour"] for row in chosen) == ["groom", "sniff"]
    assert all("_px" not in row["program"] for row in chosen)


def test_the_tutorials_python_runs_and_the_export_agrees_with_predict():
    using, exported = blocks("python")
    Path("using.py").write_text(using)
    assert runpy.run_path("using.py")["totals"]
    alone = "import json, sys\nsys.modules['progsmith'] = None\n"
    script = f"{alone}{exported}print(json.dumps(result['labels']))"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    frames = progsmith.load("mice").predict("new/poses/trial_1DLC_simulated.csv")
    assert json.loads(output.splitlines()[-1]) == [row["prediction"] for row in frames]


def test_frames_bouts_and_totals_tell_one_story():
    frames = list(map(json.loads, Path("new.jsonl").read_text().splitlines()))
    bouts, totals = read_csv("new.bouts.csv"), read_csv("new.totals.csv")
    assert (len(frames), len(totals)) == (14_400, 12)
    assert min(float(bout["duration_s"]) for bout in bouts) >= 0.3
    for total in totals:
        lane = f"{total['subject']}: {total['behaviour']}"
        on = [f for f in frames if f["recording"] == total["recording"] and lane in f["prediction"]]
        listed = [b for b in bouts if list(b.values())[:3] == list(total.values())[:3]]
        spans = (range(int(b["start_frame"]), int(b["stop_frame"]) + 1) for b in listed)
        assert [frame["frame"] for frame in on] == [at for span in spans for at in span]
        assert min(frame["probabilities"][lane] for frame in on) >= 0.6
        assert (int(total["bouts"]), float(total["latency_s"])) == (len(listed), on[0]["time"])
        assert float(total["total_s"]) == pytest.approx(len(on) / 30, abs=1e-4)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_table_of_predictions_says_what_the_json_does_without_the_programs(suffix):
    run = progsmith.load("mice")
    run.write_predictions("new", f"frames.{suffix}")
    table = duckdb.sql(f"FROM 'frames.{suffix}'").to_arrow_table().to_pylist()
    assert "program" not in table[0]
    for row, frame in zip(table, run.predict("new"), strict=True):
        assert all(row[name] == frame[name] for name in ("recording", "frame", "prediction"))
        assert row["p_resident: sniff"] == frame["probabilities"]["resident: sniff"]
        assert row["is_resident: sniff"] == ("sniff" in frame["prediction"])


def test_totals_by_bin_and_by_group_add_up():
    Path("doses.csv").write_text("recording,dose\ntrial_1,0\ntrial_2,0\ntrial_3,5\ntrial_4,5\n")
    command("predict", "mice", "new", "--out=dosed.parquet", "--set=totals.groups=doses.csv")
    by_bin, by_group = read_csv("minutes.totals.csv"), read_csv("dosed.groups.csv")
    assert (len(by_bin), len(by_group)) == (24, 6)
    whole = sum(float(row["total_s"]) for row in by_bin)
    assert sum(2 * float(row["mean_total_s"]) for row in by_group) == pytest.approx(whole, abs=0.01)


def test_the_held_out_evidence_is_of_every_frame_and_gives_the_runs_score():
    run = progsmith.load("mice")
    evidence, labelled = run.held_out(), run.evaluate("mice")["behaviours"]
    assert (evidence["examples"], evidence["f1"]) == (14_400, run.show()["validation"])
    assert [b["labelled_bouts"] for b in evidence["behaviours"]] == [
        b["labelled_bouts"] for b in labelled
    ]
    assert {(row["behaviour"], row["of"]) for row in run.features()} == {("groom", 3), ("sniff", 3)}


def test_a_report_on_new_recordings_scores_them_if_they_have_labels():
    assert "These recordings" in Path("new.html").read_text(encoding="utf-8")
    page = progsmith.report("mice", "tracks.html", data="new/poses").read_text(encoding="utf-8")
    assert "These recordings" not in page and "By recording" in page and "trial_4" in page


@pytest.fixture(scope="module")
def actorless(tmp_path_factory):
    """`some` is either mouse grooming, and `mine` is the first one's."""
    folder = tmp_path_factory.mktemp("actorless")
    for kind in ("poses", "labels", "swapped"):
        (folder / kind).mkdir()
    for trial in range(3):
        keypoints, marks = simulate(3000, np.random.default_rng(trial))
        keypoints[1000:1400, 0] = np.nan
        write_deeplabcut(folder / f"poses/{trial}.csv", keypoints)
        write_deeplabcut(folder / f"swapped/{trial}.csv", keypoints[:, ::-1])
        first, other = (marks[animal, "groom"] for animal in ANIMALS)
        lines = (f"{a | b:d},{a:d}\n" for a, b in zip(first, other, strict=True))
        (folder / f"labels/{trial}.csv").write_text("some,mine\n" + "".join(lines))
    return folder


def test_labels_with_no_actor_are_either_animals_unless_the_first_track_does_better(actorless):
    run = progsmith.learn(actorless, fps=30, rounds=1, workers=1)
    said = " ".join(row["warning"] for row in run.show()["warnings"])
    assert "'some', so either animal" in said and "'mine', so the first track" in said
    frames, swapped = (run.predict(actorless / kind) for kind in ("poses", "swapped"))
    assert all(frame["prediction"] for frame in frames)

    def lane(rows, name):
        return [(name in row["prediction"], row["probabilities"][name]) for row in rows]

    assert lane(frames, "some") == lane(swapped, "some") and lane(frames, "mine") != lane(
        swapped, "mine"
    )
    assert min(row["f1"] for row in run.held_out()["behaviours"]) > 0.85


def test_a_resumed_run_offers_the_same_terms_when_behaviours_have_different_actors(actorless):
    settings = pose_settings(QUICK | {"poses.fps": 30, "rules.windows": "share_over_300ms"})
    first = PoseLearner.prepare(actorless, None, settings, "derivation", [])
    again = PoseLearner.prepare(actorless, None, settings, "derivation", [], first.design)
    assert [about["actor"] for about in first.design["behaviours"]] == ["first", "either"]
    for before, after in zip(first.samples.values(), again.samples.values(), strict=True):
        assert (before.pool.schema, before.pool.terms) == (after.pool.schema, after.pool.terms)


def test_the_report_has_the_words_and_the_ethogram_even_when_the_data_is_gone():
    page = Path("mice.html").read_text(encoding="utf-8")
    assert "It is “sniff” when" in page and "resident: sniff" in page and "trial_4" in page
    Path("mice").rename("moved")
    try:
        page = progsmith.report("mice", "bare.html").read_text(encoding="utf-8")
    finally:
        Path("moved").rename("mice")
    assert "It is “sniff” when" in page and "data has moved" in page


def test_a_run_on_two_workers_killed_and_resumed_equals_an_unbroken_one_on_none(cli):
    words = "learn", "mice", "--config=mice.toml", "--run=killed", "--workers=2", *FLAGS
    with cli.start(*words) as process:
        next(line for line in process.stderr if "round 2," in line)
        process.kill()
    assert progsmith.load("killed").show()["status"] == "interrupted"
    labels = Path("mice/labels/trial_2.csv")
    original = labels.read_bytes()
    labels.write_bytes(original.replace(b"sniff", b"nuzzle"))
    assert "labels/trial_2.csv was changed" in command("resume", "killed", status=2).stderr
    labels.write_bytes(original)
    busy = set()

    def note_workers(_):
        busy.update(p.pid for p in psutil.Process().children() if "LokyProcess" in str(p.cmdline()))

    progsmith.resume("killed", workers=5, progress=note_workers)
    assert len(busy) == 2  # One for each behaviour.
    for view in ("candidates", "derivations"):
        assert rows(view, "killed") == rows(view, "mice")


def test_predict_falls_back_on_the_runs_rate_and_gives_a_reason_for_a_gap(tmp_path, caplog):
    keypoints, _ = simulate(200, np.random.default_rng(0))
    keypoints[50:100] = np.nan
    write_deeplabcut(tmp_path / "gap.csv", keypoints)
    result = command("predict", "mice", tmp_path / "gap.csv", "--out", tmp_path / "out.jsonl")
    assert "the run's 30 frames/s" in caplog.text and "50 of 200" in result.stderr
    frames = progsmith.load("mice").using({"poses.fps": 25}).predict(tmp_path / "gap.csv")
    assert [row["frame"] for row in frames if row.get("reason")] == list(range(50, 100))
    assert (frames[50]["prediction"], frames[50]["probability"], frames[50]["time"]) == (
        None,
        None,
        2,
    )


def test_body_parts_are_matched_by_name_and_an_absent_one_is_named(tmp_path):
    source = Path("new/poses/trial_1DLC_simulated.csv")
    table = [line.split(",") for line in source.read_text().splitlines()[:200]]
    run, path, found = progsmith.load("mice"), tmp_path / "trial.csv", []
    for step in (1, -1):
        path.write_text("".join(",".join([row[0], *row[1:][::step]]) + "\n" for row in table))
        found.append([row["probabilities"] for row in run.predict(path)])
    assert found[0] == found[1]
    path.write_text(path.read_text().replace("neck", "collar"))
    with pytest.raises(progsmith.InputError, match="needs the body part 'neck'"):
        run.predict(path)


@pytest.mark.parametrize("change", ["program.depth=9", "zones.pool=1,2", "poses.pixels_per_cm=0"])
def test_what_a_program_depends_on_cannot_change_afterwards(change):
    assert "'mice'" in command("evaluate", "mice", "new", "--set", change, status=2).stderr


def test_a_sensor_table_is_learned_with_the_stored_score_and_its_own_spelling(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("train", "valid"):
        active = np.arange(900) // 60 % 3 == 1
        readings = rng.normal(0, np.where(active, 3, 1))
        lines = (
            f"{at / 20},{v:.3f},{on:d}\n"
            for at, (v, on) in enumerate(zip(readings, active, strict=True))
        )
        (tmp_path / f"{name}.csv").write_text("time,temp_%,label\n" + "".join(lines))
    valid = tmp_path / "valid.csv"
    run = progsmith.learn(tmp_path / "train.csv", valid=valid, language="sequences", settings=QUICK)
    assert run.evaluate(valid)["f1"] == run.show()["validation"] > 0.8
    predictions = [row["prediction"] for row in run.predict(valid)]
    assert set(predictions) == {0, 1}
    exported = runpy.run_path(str(run.export(tmp_path / "model.py")))["predict"]
    assert exported(readings.round(3)[:, None])["labels"] == predictions


def test_five_positive_frames_get_counts_and_no_claim_of_success(tmp_path):
    shutil.copytree("mice/poses", tmp_path / "poses")
    (tmp_path / "labels").mkdir()
    for trial in range(1, 5):
        bouts = "jump,100,104\n" * (trial == 1)
        (tmp_path / f"labels/trial_{trial}.csv").write_text(
            f"label,start_frame,stop_frame\n{bouts}"
        )
    counts = progsmith.check(tmp_path, fps=30)["behaviours"]
    assert [(row["split"], row["positive"]) for row in counts] == [("training", 5), ("held out", 0)]
    run = progsmith.learn(tmp_path, run="jump", fps=30, rounds=1, settings=QUICK)
    shown = run.show()
    assert (shown["validation"], shown["behaviours"][0]["f1"]) == (None, None)
    assert "too rare to learn" in command("show", "jump").stdout
    assert "too rare to learn" in command("export", "jump", "--out", "jump.py", status=2).stderr


def test_a_rare_behaviour_that_no_program_finds_is_left_out_and_the_rest_are_predicted(tmp_path):
    shutil.copytree("mice/poses", tmp_path / "poses")
    (tmp_path / "labels").mkdir()
    for trial in range(1, 5):
        bouts = [f"blink,{first},{first + 4}" for first in range(90 * trial, 3000, 700)]
        bouts += ["late,2000,3599"]
        (tmp_path / f"labels/trial_{trial}.csv").write_text(
            "\n".join(["label,start_frame,stop_frame", *bouts])
        )
    run = progsmith.learn(tmp_path, run="blink", fps=30, rounds=1, workers=1, settings=QUICK)
    shown = run.show()
    assert "'blink' is too rare to learn" in shown["warnings"][0]["warning"]
    assert {row["behaviour"] for row in [*shown["programs"], *run.totals(tmp_path)]} == {"late"}
    assert "too rare" in progsmith.report("blink", tmp_path / "r.html").read_text("utf-8")
