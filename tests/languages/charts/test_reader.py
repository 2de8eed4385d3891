import io
import json
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image

from progsmith.languages.charts.annotations import annotated_chart, annotations_beside
from progsmith.languages.charts.chart import KINDS, Chart, Unreadable
from progsmith.languages.charts.picture import decode
from progsmith.languages.charts.reader.read import read_chart, read_file
from progsmith.languages.charts.subject import labels

COUNTRIES = ["Egypt", "South Africa", "Niger", "Nigeria"]
SERIES = "find_same(look_left(find[X]))"
YEARS = np.arange(2000, 2006)
CURVES = [[1, 2, 3, 4, 5, 6], [8, 5, 9, 4, 8, 3], [10, 10, 11, 11, 12, 14], [6, 4, 2, 1, 0.5, 0]]
SAVED = [{}, {"format": "jpeg"}, {"transparent": True}, {"dpi": 200}]


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def test_generated_charts_read_as_their_annotations_say(sample, run):
    programs = {
        "vertical bar": "length(look_up(find[X]))",
        "horizontal bar": "length(look_right(find[X]))",
        "pie": f"angle({SERIES})",
    }
    records = annotations_beside(sample / "png" / "0.png")
    for number, kind in enumerate(KINDS):
        pixels = decode((sample / "png" / f"{number}.png").read_bytes())
        read, exact = read_chart(pixels), annotated_chart(records[str(number)], pixels)
        assert read.kind == exact.kind == kind
        assert Chart.from_json(json.loads(json.dumps(asdict(read)))) == read
        assert len(labels(read)) == len(labels(exact))
        for name in labels(exact).values():
            program = programs.get(kind, f"area_under({SERIES})")
            [ours], [true] = (run(program, chart, name) for chart in (read, exact))
            assert ours.value == pytest.approx(true.value, abs=2), (kind, name)


@pytest.mark.parametrize("options", SAVED, ids=str)
def test_bars_of_one_colour_are_measured_however_the_picture_is_saved(drawn, run, options):
    values = np.array([30, 0, 80, 55])
    chart = drawn(lambda axes: axes.bar(COUNTRIES, values), **options)
    lengths = np.array([run("length(look_up(find[X]))", chart, c)[0].value for c in COUNTRIES])
    np.testing.assert_allclose(80 * lengths / lengths.max(), values, atol=1)


@pytest.mark.parametrize("options", SAVED, ids=str)
def test_lines_are_followed_through_crossings_however_the_picture_is_saved(drawn, run, options):
    def draw(axes):
        for name, curve, dash in zip(COUNTRIES, CURVES, ["-", "--", "-", "-."], strict=True):
            axes.plot(YEARS, curve, dash, label=name)
        axes.legend()

    chart = drawn(draw, **options)
    lows = np.array([run(f"lowest_point({SERIES})", chart, name)[0].value for name in COUNTRIES])
    np.testing.assert_allclose(10 * (lows - lows.min()) / np.ptp(lows), [1, 3, 10, 0], atol=0.25)
    assert run(f"same_series({SERIES}, largest(roughness(all_series)))", chart, "South Africa")


def test_bars_below_the_baseline_have_negative_length(drawn, run):
    chart = drawn(lambda axes: axes.barh(COUNTRIES, [4, -2, 1, -1]))
    lengths = np.array([run("length(look_right(find[X]))", chart, c)[0].value for c in COUNTRIES])
    np.testing.assert_allclose(4 * lengths / lengths.max(), [4, -2, 1, -1], atol=0.1)


def test_a_pie_may_be_labelled_at_its_rim(drawn, run):
    chart = drawn(lambda axes: axes.pie([1, 2, 3, 6], labels=COUNTRIES))
    angles = [run(f"angle({SERIES})", chart, name)[0].value for name in COUNTRIES]
    assert angles == pytest.approx([30, 60, 90, 180], abs=1)


def test_a_dot_that_another_covers_is_put_beneath_it(drawn, run):
    def draw(axes):
        axes.plot(YEARS, [1, 2, 3, 4, 5, 6], "o", label="Chile")
        axes.plot(YEARS, [1, 3, 5, 7, 9, 11], "o", label="Niger")
        axes.legend()

    chart = drawn(draw)
    [under], [over] = (run(f"lowest_point({SERIES})", chart, name) for name in ("Chile", "Niger"))
    assert (chart.kind, len(under.marks), under.value) == ("dot-line", 6, over.value)


def two_alike(axes):
    for name, curve in zip(COUNTRIES[:2], CURVES, strict=False):
        axes.plot(curve, color="red", label=name)
    axes.legend()


def test_series_that_cannot_be_told_apart_are_refused(drawn):
    with pytest.raises(Unreadable, match="have the same colour"):
        drawn(two_alike)


def test_a_legend_that_is_too_long_is_refused_rather_than_read_in_part(drawn, monkeypatch):
    def draw(axes):
        for name, curve in zip(COUNTRIES, CURVES, strict=True):
            axes.plot(YEARS, curve, label=name)
        axes.legend()

    monkeypatch.setattr("progsmith.languages.charts.reader.legend._MAX_ENTRIES", 3)
    with pytest.raises(Unreadable, match="more than 3 entries"):
        drawn(draw)


def test_files_that_hold_no_chart_say_why(sample):
    whole = (sample / "png" / "0.png").read_bytes()
    enormous = io.BytesIO()
    Image.new("1", (9000, 9000)).save(enormous, "PNG")
    noise = np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)
    for content, reason in [
        (b"", "not a PNG or JPEG"),
        (whole[: len(whole) // 2], "damaged"),
        (enormous.getvalue(), "over the limit of 40 million pixels"),
        (png(noise), "no chart"),
        (png(np.full((300, 400, 3), 255, np.uint8)), "no chart"),
        (png(noise[:5, :5]), "too small"),
    ]:
        assert reason in read_file(content)["unreadable"]
