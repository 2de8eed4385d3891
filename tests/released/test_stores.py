"""What each release stored still opens. A zip file is never changed: make.py adds another."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import progsmith

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def home(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def expected(home, what):
    return json.loads((home / "expected.json").read_text())[what]


def test_every_row_is_there(home):
    assert len(RELEASES) >= 2
    for view, count in expected(home, "rows").items():
        assert len(progsmith.sql(f"FROM {view}", store=home / "store")) == count


def test_every_run_answers_and_reports(home):
    for name, predictions in expected(home, "predictions").items():
        rows = progsmith.load(name, store=home / "store").predict(home / name)
        alike = [row["prediction"] == old for row, old in zip(rows, predictions, strict=True)]
        # A better way to choose among a network's proposals may change a doubtful answer.
        assert np.mean(alike) >= (0.8 if name == "scenes" else 1)
        assert name in progsmith.report(name, home / "page.html", store=home / "store").read_text(
            "utf-8"
        )


def test_a_question_run_resumes(home, prefect_url):
    run = progsmith.resume("scenes", rounds=3, workers=1, store=home / "store")
    assert run.show()["rounds"] == 3


def test_the_exported_classifier_still_runs(home):
    export = runpy.run_path(str(home / "classifier.py"))
    labels = export["predict"](
        *(np.load(home / "sequences" / f"{n}.npy") for n in ("data", "lengths"))
    )
    assert export["FORMAT_VERSION"] == 1
    assert np.asarray(labels).tolist() == expected(home, "predictions")["sequences"]
