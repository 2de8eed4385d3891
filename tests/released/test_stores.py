"""What each release stored opens whole, answers and resumes. make.py wrote the zip files."""

import json
import pickle
import runpy
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import load_file

import progsmith
from progsmith.data.answers import as_text, normalise
from progsmith.jobs.registry import open_store
from progsmith.store.writer import open_writer

pytestmark = pytest.mark.slow

EXPECTED = {
    path.stem: json.loads(zipfile.Path(path, "expected.json").read_text())
    for path in sorted(Path(__file__).parent.glob("*.zip"))
}
# The first two zip files hold fewer runs, and only the value of each prediction.
EARLY = "format-1", "format-2"
LATER = [release for release in EXPECTED if release not in EARLY]
RUNS = [(release, name) for release in LATER for name in EXPECTED[release]["runs"]]
ON_GROUPS = [("f624811", "poses"), ("67b6137", "groups")]
"""Their programs are respelt as sums of terms."""
UNRECALLED = [("f624811", name) for name in ("scenes", "arithmetic", "table", "points")]
"""They answered every question by their models, and now answer Solved ones by their programs."""


@pytest.fixture
def home(release, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), tmp_path / "home")
    return tmp_path / "home"


def nearly(value):
    """Return what equals `value`, but for how another CPU rounds the floats in it."""
    if isinstance(value, dict):
        return {key: nearly(part) for key, part in value.items()}
    if isinstance(value, list):
        return [nearly(part) for part in value]
    return pytest.approx(value, rel=1e-3, abs=2e-3) if isinstance(value, float) else value


def fields(rows, *names):
    return [{name: row.get(name) for name in names} for row in rows]


def predictions(rows):
    return [row["prediction"] for row in rows]


def sequences(home):
    return [np.load(home / "sequences" / f"{name}.npy") for name in ("data", "lengths")]


def stored_rows(store):
    """Read the committed files with no help from the views."""
    return Counter(
        (run.name, file.stem, repr([value for value in row.items() if value[1] is not None]))
        for run in open_store(store).runs()
        for commit in run.commits()
        for file in commit.glob("*.parquet")
        for row in pq.read_table(file).to_pylist()
    )


def rounds_of(name, store):
    return next(row["rounds"] for row in progsmith.runs(store) if row["run"] == name)


def but(rows, left_out):
    return [row for at, row in enumerate(rows) if at not in left_out]


def recalled(run, data, store):
    """Return the examples that are Solved with trust, once each is seen to be answered so."""
    query = f"""
        SELECT example, answer FROM examples JOIN questions USING (run, question)
        WHERE run = '{run.name}' AND (run, search_id) IN (
            SELECT (run, search_id) FROM fits GROUP BY ALL HAVING sum(weight) > 0.5
        ) AND question NOT IN (SELECT question FROM advice)
    """
    answers = {row["example"]: row["answer"] for row in progsmith.sql(query, store=store)}
    predicted = predictions(run.predict(data))
    assert {at: as_text(normalise(predicted[at])) for at in answers} == answers
    return set(answers)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("release", EXPECTED)
def test_every_row_and_weight_is_there_before_and_after_a_writer(release, home):
    store = home / "store"
    untouched, rows = files(store / "runs"), stored_rows(store)
    weights = {
        run.name: load_file(path)
        for run in open_store(store).runs()
        for path in sorted(run.folder.glob("commits/*/weights.safetensors"))
    }
    for is_written in (False, True):
        for view, count in EXPECTED[release]["rows"].items():
            assert len(progsmith.sql(f"FROM {view}", store=store)) == count, view
        assert stored_rows(store) == rows
        for name, old in weights.items():
            new = open_store(store).run(name).weights()
            # The notes of a search are JSON, which the migration brings up to date.
            for key in (key for key in old if not key.endswith("notes")):
                np.testing.assert_array_equal(new[key], old[key])
        assert (files(store / "runs") != untouched) == is_written
        for run in open_store(store).runs():
            assert run.is_outdated != is_written
            with open_writer(run):
                pass


@pytest.mark.parametrize(("release", "name"), RUNS)
def test_a_run_predicts_the_same_and_reports_and_resumes(release, name, home, prefect_url):
    old, store = EXPECTED[release]["runs"][name], home / "store"
    given = {"store": store, "language": old["file"] and home / old["file"]}
    run, compared = progsmith.load(name, **given), {*old["predicted"][0]}
    compared -= {"program"} if (release, name) in ON_GROUPS else set()
    differing = recalled(run, home / name, store) if (release, name) in UNRECALLED else set()
    differing |= {20, 22} if name == "signs" else set()  # It misread `6 300`, and `+`.
    if name == "tables":  # Its SQL is now for the file itself, and one doubtful program differs.
        compared, differing = {"prediction", "program"}, {4}
    new, released = (
        fields(but(rows, differing), *compared)
        for rows in (run.predict(home / name), old["predicted"])
    )
    assert new == nearly(released)
    assert name in progsmith.report(name, home / "page.html", store=store).read_text("utf-8")

    rows, rounds = stored_rows(store), rounds_of(name, store)
    run = progsmith.resume(name, rounds=rounds + 1, workers=1, **given)
    assert rounds_of(name, store) == rounds + 1
    assert len(run.predict(home / name)) == len(old["predicted"])
    if name != "signs":  # Its questions are read anew, as a test below shows.
        assert not rows - stored_rows(store)


@pytest.mark.parametrize("release", LATER)
def test_pins_and_rejections_still_hold(release, home):
    run = progsmith.load("scenes", store=home / "store")
    advice = progsmith.sql("FROM advice ORDER BY advice", store=home / "store")
    assert [row["verdict"] for row in advice] == ["pin", "reject"]
    pinned, rejected = advice
    assert run.ask(pinned["question"])["program"] == pinned["program"]
    assert run.ask(rejected["question"])["program"] != rejected["program"]


@pytest.mark.parametrize("release", ["f624811"])
def test_an_old_run_compares_answers_as_a_new_one_does(home):
    question = "Al has 499,990 pins and finds 7. How many has he?"
    run = progsmith.load("arithmetic", store=home / "store")
    run.pin(question, "add(n1, n2)")
    for answer, accuracy in [(499_997, 1), ("$499,997", 1), (500_000, 0)]:
        (home / "questions.jsonl").write_text(json.dumps({"question": question, "answer": answer}))
        assert run.evaluate(home / "questions.jsonl")["accuracy"] == accuracy


def searches(store):
    query = """
        SELECT round, question, searches.program, list(nodes.program ORDER BY node) AS graph
        FROM searches JOIN nodes USING (run, search_id) GROUP BY ALL ORDER BY ALL
    """
    return progsmith.sql(query, store=store)


@pytest.mark.parametrize("release", ["67b6137"])
def test_a_migration_that_is_killed_at_any_moment_loses_nothing(home, kills, prefect_url):
    """The run read `6 300` as two numbers, and has an answer of 500,000."""
    store, data = home / "store", home / "signs"
    for run in open_store(store).runs():
        if run.name != "signs":
            shutil.rmtree(run.folder)
    graphs, weights = searches(store), open_store(store).run("signs").weights()
    query = "SELECT question, question_id, program, tries FROM questions"
    before = progsmith.sql(query, store=store)
    action = (
        "from pathlib import Path; from progsmith.jobs.migration import reread_questions\n"
        "from progsmith.store.writer import open_writer\n"
        "with open_writer(open_store(store).run('signs')) as writer:\n"
        f"    reread_questions(writer, Path({str(data)!r}), None)"
    )
    killed = kills(store, action)
    assert {moment.run("signs").is_outdated for moment in killed} == {True, False}
    outcomes = []
    for moment in killed:
        assert searches(moment.root) == graphs
        np.testing.assert_equal(moment.run("signs").weights(), weights)
    # Drafts are hidden, so moments that have published the same files are alike.
    distinct = {
        (
            moment.run("signs").commits()[-1].name,
            json.dumps(moment.run("signs").stored_spec),
        ): moment
        for moment in [*killed, open_store(store)]
    }
    assert len(distinct) >= 5
    for moment in distinct.values():
        progsmith.resume("signs", rounds=2, workers=1, data=data, store=moment.root)
        outcomes.append(progsmith.sql(query, store=moment.root))
    assert all(outcome == outcomes[0] for outcome in outcomes)
    # The nails, as they now read, are held out. So the two later triplets move up, graphs and all.
    *same, nails, pins, pen = before
    assert "nails" in nails["question"] and pen["tries"] == 2
    assert outcomes[0] == [*same, pins | {"question_id": 18}, pen | {"question_id": 19}]


@pytest.mark.parametrize("release", ["67b6137"])
def test_a_fit_to_a_large_answer_that_was_compared_roughly_is_tried_again(home, prefect_url):
    store = home / "store"
    query = "SELECT question FROM questions WHERE pool = 'solved' AND question LIKE '%pins and f%'"
    with open_writer(open_store(store).run("signs")) as writer:
        question = "Al has n1 pins and finds n2. How many has he?"
        search = {"search_id": 2 * 10**9 + 19, "round": 2, "question_id": 19, "question": question}
        search |= {"pool": "solved", "program": "add(n1, n2)", "accuracy": 1.0, "tries": 1}
        writer.commit({"searches": [search]})
    assert progsmith.sql(query, store=store) == [{"question": question}]
    progsmith.resume("signs", rounds=2, workers=1, store=store)
    assert progsmith.sql(query, store=store) == []


@pytest.mark.parametrize("release", ["67b6137"])
def test_an_old_run_still_refuses_data_that_has_changed(home, prefect_url):
    file = home / "signs" / "questions.jsonl"
    file.write_text(file.read_text().replace("6297", "6296"))
    with pytest.raises(progsmith.InputError, match="changed from"):
        progsmith.resume("signs", workers=1, store=home / "store")


@pytest.mark.parametrize("release", ["f624811"])
def test_the_lost_weights_of_a_run_that_lists_no_files_are_noticed(home):
    for file in home.glob("store/runs/sequences/commits/*/weights.safetensors"):
        file.unlink()
    with pytest.raises(progsmith.ProgsmithError, match=r"weights\.safetensors is missing"):
        progsmith.load("sequences", store=home / "store").show()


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
        "groups": lambda predict: predict(keypoints, fps=30)["labels"],
        "formulas": lambda predict: predict(table).tolist(),
    }
    (home / "new").mkdir()
    for name, old in EXPECTED[release]["runs"].items():
        if not old["export"]:
            continue
        language = old["file"] and home / old["file"]
        run = progsmith.load(name, store=home / "store", language=language)
        paths = home / old["export"], run.export(home / "new" / old["export"])
        if name in calls:
            released, new = (calls[name](runpy.run_path(str(f))["predict"]) for f in paths)
            assert new == nearly(released) == predictions(old["predicted"])[: len(new)], name
        elif old["export"].endswith(".json"):
            released, new = (json.loads(file.read_text()) for file in paths)
            assert fields(new, *released[0]) == nearly(released), name
        else:
            assert paths[1].read_text() == paths[0].read_text(), name


@pytest.mark.parametrize("release", EARLY)
def test_an_early_store_answers_and_reports_and_resumes(release, home, prefect_url):
    for name, old in EXPECTED[release]["predictions"].items():
        run = progsmith.load(name, store=home / "store")
        differing = recalled(run, home / name, home / "store")
        if (release, name) == ("format-1", "scenes"):
            differing.add(8)  # Its answer is doubtful, and proposals have since been ranked anew.
        assert but(predictions(run.predict(home / name)), differing) == but(old, differing), name
        assert name in progsmith.report(name, home / "page.html", store=home / "store").read_text(
            "utf-8"
        )
    run = progsmith.resume("scenes", rounds=3, workers=1, store=home / "store")
    assert run.show()["rounds"] == 3


@pytest.mark.parametrize("release", EARLY)
def test_an_early_exported_classifier_still_runs(release, home):
    export = runpy.run_path(str(home / "classifier.py"))
    assert export["FORMAT_VERSION"] == 1
    labels = np.asarray(export["predict"](*sequences(home))).tolist()
    assert labels == EXPECTED[release]["predictions"]["sequences"]
