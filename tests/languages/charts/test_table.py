"""A chart as a table, and questions about it."""

import csv
import logging
from pathlib import Path

import matplotlib.style
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from typer.testing import CliRunner

import progsmith
from progsmith.cli.main import app

COUNTRIES, YEARS = ["Egypt", "South Africa", "Niger", "Peru"], ["2018", "2019", "2020", "2021"]
WHEAT, RICE = np.array([12, 47, 31, 25]), np.array([38, 9, 16, 21])


def saved(file, draw, style="default"):
    with matplotlib.style.context(style):
        draw((figure := Figure(layout="constrained")).subplots())
        figure.savefig(file)
    return file


def rows_of(names, **series):
    return {
        (name, key.strip("_")): value
        for key, values in series.items()
        for name, value in zip(names, values, strict=True)
    }


def stacked(axes):
    axes.bar(COUNTRIES, WHEAT, label="Wheat")
    axes.bar(COUNTRIES, RICE, bottom=WHEAT, label="Rice")
    axes.figure.legend(loc="outside lower center", ncols=2)


def grouped(axes):
    axes.barh(COUNTRIES, WHEAT, -0.3, align="edge", label="Wheat")
    axes.barh(COUNTRIES, RICE, 0.3, align="edge", label="Rice")
    axes.legend()


def slanted(axes):
    axes.bar(COUNTRIES, WHEAT - 28)
    axes.tick_params("x", labelrotation=45)


def named_at_their_ends(axes):
    for name, values in ("Wheat", WHEAT), ("Rice", RICE):
        [line] = axes.plot(YEARS, values, marker="o")
        axes.text(3.08, values[-1], name, color=line.get_color(), va="center")
    axes.spines[["top", "right"]].set_visible(False)


def ring(axes):
    axes.pie([10, 45, 30, 15], labels=COUNTRIES, wedgeprops={"width": 0.4})


def labelled(axes, labels=None):
    bars = axes.bar(COUNTRIES, [12.4, 47.3, 31.8, 25.1], color=["red", "green", "blue", "orange"])
    axes.bar_label(bars, labels, fmt="%.1f%%", padding=3)
    axes.set(title="Forest cover", ylabel="Share of land", ylim=(0, 55))


@pytest.fixture(scope="module", autouse=True)
def empty_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "progsmith.data.databases.cache._folder", tmp_path_factory.mktemp("cache").absolute
        )
        yield


@pytest.fixture(scope="module")
def forests(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("chart") / "forests.png", labelled)


@pytest.mark.parametrize(
    ("draw", "style", "ending", "expected"),
    [
        (stacked, "default", "png", rows_of(COUNTRIES, Wheat=WHEAT, Rice=RICE)),
        (grouped, "dark_background", "png", rows_of(COUNTRIES, Wheat=WHEAT, Rice=RICE)),
        (slanted, "ggplot", "jpg", rows_of(COUNTRIES, _=WHEAT - 28)),
        (named_at_their_ends, "default", "png", rows_of(YEARS, Wheat=WHEAT, Rice=RICE)),
        (lambda axes: axes.plot(YEARS, RICE), "default", "jpg", rows_of(YEARS, _=RICE)),
        (ring, "default", "png", rows_of(COUNTRIES, _=[10, 45, 30, 15])),
    ],
)
def test_values_with_no_labels_are_measured(tmp_path, draw, style, ending, expected):
    rows = progsmith.read_table(saved(tmp_path / f"chart.{ending}", draw, style)).to_pylist()
    read = {(row["category"], row["series"]): row["value"] for row in rows}
    assert read == pytest.approx(expected, abs=0.6)
    assert not any(row["doubt"] or row["source"] == "label" for row in rows)


def test_an_axis_may_be_logarithmic(tmp_path):
    values = [3, 5200, 140, 800]
    file = saved(tmp_path / "chart.png", lambda axes: axes.bar(COUNTRIES, values, log=True))
    assert progsmith.read_table(file)["value"].to_pylist() == pytest.approx(values, rel=0.05)


def test_the_command_writes_the_printed_values_with_their_unit_and_titles(forests, tmp_path):
    result = CliRunner().invoke(
        app, ["table", str(forests), "--out", str(out := tmp_path / "a.csv")]
    )
    assert result.exit_code == 0, result.stderr
    rows = [*csv.DictReader(out.read_text("utf-8-sig").splitlines())]
    assert [float(row["value"]) for row in rows] == [12.4, 47.3, 31.8, 25.1]
    assert rows[1] == {
        "category": "South Africa", "series": "", "value": "47.3", "unit": "%", "colour": "green",
        "source": "label", "doubt": "", "title": "Forest cover", "measure": "Share of land",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which country has the largest share?", "South Africa"),
        ("What is the value of the leftmost bar?", 12.4),
        ("What does the blue bar represent?", "Niger"),
        ("What is the difference between Niger and Peru?", pytest.approx(6.7)),
    ],
)
def test_a_picture_is_asked_like_any_table(forests, question, answer):
    assert progsmith.ask(forests, question)["answer"] == answer


def test_the_marks_that_gave_an_answer_are_outlined(forests, tmp_path):
    def changed(name):
        program = f'values(column["value"], where["category", "{name}"])'
        run.ask("Which?", forests, program=program, picture=tmp_path / "out.png")
        before, after = (
            np.array(Image.open(f).convert("RGB")) for f in (forests, tmp_path / "out.png")
        )
        return np.flatnonzero((before != after).any((0, 2))) / before.shape[1]

    run = progsmith.load("pretrained")
    assert changed("Egypt").max() < 0.35 and changed("Peru").min() > 0.7


def test_a_label_that_disagrees_with_its_mark_is_never_sure(tmp_path, caplog):
    file = saved(tmp_path / "a.png", lambda axes: labelled(axes, ["12.4", "47.3", "20.5", "25.1"]))
    with caplog.at_level(logging.WARNING):
        doubts = progsmith.read_table(file)["doubt"].to_pylist()
    assert [*map(bool, doubts)] == [False, False, True, False] and "says 20.5" in caplog.text
    reply = progsmith.ask(file, "What is the value of Niger?")
    assert not reply["sure"] and "its label says 20.5" in reply["doubt"]


def test_a_mark_that_has_no_value_makes_a_total_unsure(tmp_path):
    def draw(axes):
        labelled(axes, ["12.4", "47.3", "", ""])
        axes.set_yticks([])

    reply = progsmith.ask(saved(tmp_path / "a.png", draw), "What is the sum of all the bars?")
    assert not reply["sure"] and "2 of its 4 marks have no number" in reply["doubt"]


def test_a_picture_with_no_chart_gets_one_error(tmp_path):
    Image.new("RGB", (300, 200), "white").save(file := tmp_path / "blank.png")
    for words in ["table", str(file)], ["ask", str(file), "How many?"]:
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 2 and "blank.png: no chart could be read" in result.stderr


def test_a_folder_of_pictures_is_predicted(forests, tmp_path):
    Path(tmp_path, "forests.png").write_bytes(forests.read_bytes())
    line = '{"question": "What is the value of Peru?", "input": "forests.png"}'
    Path(tmp_path, "questions.jsonl").write_text(line)
    assert [row["prediction"] for row in progsmith.load("pretrained").predict(tmp_path)] == [25.1]
