"""What each release stored still opens. A zip file is never changed: make.py adds another.

Training rounds differently on another CPU, so a resumed run is checked only loosely here.
benchmarks/against_release.py compares it exactly, on one machine.
"""

import json
import pickle
import runpy
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import progsmith

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))
EXPECTED = {
    path.stem: json.loads(zipfile.Path(path, "expected.json").read_text()) for path in RELEASES
}
# The first two zip files hold fewer runs, and only the value of each prediction.
EARLY = "format-1", "format-2"
LATER = [release for release in EXPECTED if release not in EARLY]
RUNS = [(release, name) for release in LATER for name in EXPECTED[release]["runs"]]


@pytest.fixture
def home(release, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), tmp_path)
    return tmp_path


def nearly(value):
    """Return what equals `value`, with a tolerance on every float in it."""
    if isinstance(value, dict):
        return {key: nearly(part) for key, part in value.items()}
    if isinstance(value, list):
        return [nearly(part) for part in value]
    return pytest.approx(value, rel=1e-3, abs=2e-3) if isinstance(value, float) else value


def with_fields_of(old_rows, rows):
    """Later releases may add fields."""
    return [{key: row.get(key) for key in old} for old, row in zip(old_rows, rows, strict=True)]


def predictions(rows):
    return [row["prediction"] for row in rows]


def share_alike(first, second):
    return np.mean([one == nearly(other) for one, other in zip(first, second, strict=True)])


def sequences(home):
    return [np.load(home / "sequences" / f"{name}.npy") for name in ("data", "lengths")]


def assert_reports(name, home):
    page = progsmith.report(name, home / "page.html", store=home / "store")
    assert name in page.read_text("utf-8")


@pytest.mark.parametrize("release", EXPECTED)
def test_every_row_is_there(release, home):
    for view, count in EXPECTED[release]["rows"].items():
        assert len(progsmith.sql(f"FROM {view}", store=home / "store")) == count, view


@pytest.mark.parametrize(("release", "name"), RUNS)
def test_a_run_predicts_the_same_and_reports_and_resumes(release, name, home, prefect_url):
    old = EXPECTED[release]["runs"][name]
    given = {"store": home / "store", "language": old["file"] and home / old["file"]}
    if name == "poses":  # That release passed over workbooks.
        (home / name / "poses" / "weights.xlsx").write_bytes(b"")
    rows = progsmith.load(name, **given).predict(home / name)
    assert with_fields_of(old["predicted"], rows) == nearly(old["predicted"])
    assert_reports(name, home)

    run = progsmith.resume(name, rounds=old["resumed_rounds"], workers=1, **given)
    rounds = {row["run"]: row["rounds"] for row in progsmith.runs(home / "store")}
    assert rounds[name] == old["resumed_rounds"]
    assert share_alike(predictions(run.predict(home / name)), predictions(old["resumed"])) >= 0.5


@pytest.mark.parametrize("release", LATER)
def test_pins_and_rejections_still_hold(release, home):
    run = progsmith.load("scenes", store=home / "store")
    advice = progsmith.sql("FROM advice ORDER BY advice", store=home / "store")
    assert [row["verdict"] for row in advice] == ["pin", "reject"]
    pinned, rejected = advice
    assert run.ask(pinned["question"])["program"] == pinned["program"]
    assert run.ask(rejected["question"])["program"] != rejected["program"]


def test_a_run_that_records_no_reading_reads_no_signs(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("f624811.zip"), tmp_path)
    run = progsmith.load("scenes", store=tmp_path / "store")
    plain, signed = run.ask("How many cubes?"), run.ask("How many + cubes?")
    assert signed | {"question": plain["question"]} == plain


@pytest.mark.parametrize("release", LATER)
def test_a_pickled_estimator_loads_and_predicts_the_same(release, home):
    estimator = pickle.loads((home / "estimator.pickle").read_bytes())
    old = EXPECTED[release]["estimator"]
    assert estimator.program_ == old["program"]
    assert estimator.predict_proba(*sequences(home)).tolist() == nearly(old["probabilities"])


@pytest.mark.parametrize("release", LATER)
def test_a_new_export_gives_what_the_releases_export_gives(release, home):
    table = np.genfromtxt(home / "formulas" / "spring.csv", delimiter=",", names=True)
    tracks = min((home / "poses" / "poses").iterdir())
    keypoints = np.genfromtxt(tracks, delimiter=",", skip_header=4)[:, 1:].reshape(-1, 2, 7, 3)
    calls = {
        "sequences": lambda predict: np.asarray(predict(*sequences(home))).tolist(),
        "poses": lambda predict: predict(keypoints, fps=30)["labels"],
        "formulas": lambda predict: predict(table).tolist(),
    }
    (home / "new").mkdir()
    for name, old in EXPECTED[release]["runs"].items():
        if not old["export"]:
            continue
        language = old["file"] and home / old["file"]
        run = progsmith.load(name, store=home / "store", language=language)
        files = home / old["export"], run.export(home / "new" / old["export"])
        if name in calls:
            released, new = (calls[name](runpy.run_path(str(f))["predict"]) for f in files)
            assert new == nearly(released) == predictions(old["predicted"])[: len(new)], name
        elif old["export"].endswith(".json"):
            released, new = (json.loads(file.read_text()) for file in files)
            assert with_fields_of(released, new) == nearly(released), name
        else:
            assert files[1].read_text() == files[0].read_text(), name


@pytest.mark.parametrize("release", EARLY)
def test_an_early_store_answers_and_reports_and_resumes(release, home, prefect_url):
    for name, old in EXPECTED[release]["predictions"].items():
        rows = progsmith.load(name, store=home / "store").predict(home / name)
        # A better way to choose among a network's proposals may change a doubtful answer.
        assert share_alike(predictions(rows), old) >= (0.8 if name == "scenes" else 1)
        assert_reports(name, home)
    run = progsmith.resume("scenes", rounds=3, workers=1, store=home / "store")
    assert run.show()["rounds"] == 3


@pytest.mark.parametrize("release", EARLY)
def test_an_early_exported_classifier_still_runs(release, home):
    export = runpy.run_path(str(home / "classifier.py"))
    assert export["FORMAT_VERSION"] == 1
    labels = np.asarray(export["predict"](*sequences(home))).tolist()
    assert labels == EXPECTED[release]["predictions"]["sequences"]
