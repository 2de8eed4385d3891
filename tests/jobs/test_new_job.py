from pathlib import Path

import pytest

import progsmith
from progsmith import _forms
from progsmith.jobs import registry


@pytest.fixture
def data(tmp_path, monkeypatch, prefect_url):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setattr(registry, "PACKAGES", [*registry.PACKAGES, "commonest"])
    monkeypatch.setenv("PROGSMITH_STORE", str(tmp_path / "store"))
    (tmp_path / "lines.txt").write_text("tea\n" * 10 + "rye\n" * 15)
    return tmp_path


def test_a_package_and_one_line_get_learn_resume_sql_and_report(data):
    assert progsmith.learn(data, rounds=1).predict(data)[0]["prediction"] == "tea"

    run = progsmith.resume("lines", rounds=9)
    assert (run.show()["rounds"], run.show()["stop_reason"]) == (3, "all counted")
    assert run.evaluate(data) == {"accuracy": 0.6}

    assert progsmith.sql(
        "SELECT run, line, count(*) AS n FROM counted GROUP BY ALL ORDER BY n"
    ) == [
        {"run": "lines", "line": "tea", "n": 10},
        {"run": "lines", "line": "rye", "n": 15},
    ]
    page = progsmith.report("lines", data / "page.html").read_text("utf-8")
    assert "Validation: 60.0% after 3 rounds. The best, 100.0%, was in round 1." in page
    assert "learn_commonest" in _forms.offered()


def test_a_flag_that_a_job_does_not_take_is_refused(data):
    with pytest.raises(progsmith.InputError, match="--fps is not for lines"):
        progsmith.learn(data, fps=30)
