import pytest

from progsmith.languages.charts.chart import (
    LABEL,
    LINE,
    SWATCH,
    Box,
    Chart,
    Element,
    line_pieces,
)
from progsmith.languages.charts.subject import find_label
from progsmith.languages.module import Undefined

X, Y = (f"find_same(look_left(find[{blank}]))" for blank in "XY")


def label(text, left=0, top=0, doubtful=False):
    return Element(LABEL, Box(left, top, left + 10, top + 10), text=text, doubtful=doubtful)


def chart_of(*elements):
    return Chart.of(LINE, (400, 400), elements, precision=1)


def lines(**heights):
    elements = []
    for row, (name, curve) in enumerate(heights.items()):
        points = [(50.0 * at, 300.0 - height) for at, height in enumerate(curve)]
        swatch = Element(SWATCH, Box(270, 20 * row, 290, 20 * row + 10), (row, 0, 0))
        elements += [label(name, 300, 20 * row), swatch, *line_pieces(points, swatch.colour)]
    return chart_of(*elements)


def test_looking_finds_the_closest_element_within_45_degrees_or_stays(run):
    here, steep, shallow = label("here", 100, 100), label("steep", 130, 20), label("near", 160, 80)
    chart = chart_of(here, steep, shallow, label("far", 300, 60))
    found = [run(f"look_{way}(find[X])", chart, "here") for way in ("up", "right", "down", "left")]
    assert found == [1, 2, 0, 0]


def test_looking_prefers_what_is_straight_ahead(run):
    chart = chart_of(label("here", 0, 100), label("aside", 40, 80), label("ahead", 200, 100))
    assert run("look_right(find[X])", chart, "here") == 2


def test_curves_that_touch_cross_and_neither_stays_below(run):
    chart = lines(low=[0, 10, 20], touching=[0.5, 40, 60], high=[70, 80, 90])
    assert run(f"crosses({X}, {Y})", chart, "low", "touching")
    assert not run(f"stays_below({X}, {Y})", chart, "low", "touching")
    assert not run(f"crosses({X}, {Y})", chart, "low", "high")
    assert run(f"stays_below({X}, {Y})", chart, "low", "high")


def test_ranks_and_medians_pick_their_series(run):
    chart = lines(c=[30, 30], a=[10, 10], d=[40, 40], b=[20, 20])
    for rank, name in zip(
        ["smallest", "low_median", "high_median", "largest"], "abcd", strict=True
    ):
        program = f"same_series({X}, {rank}(area_under(all_series)))"
        assert [other for other in "abcd" if run(program, chart, other)] == [name]


def test_roughness_adds_up_changes_of_slope_but_not_the_readers_error(run):
    chart = lines(zigzag=[0, 50, 0, 50], straight=[0, 10.4, 19.7, 30])
    values = [run(f"roughness({X})", chart, name)[0].value for name in ("zigzag", "straight")]
    assert values == [4, 0]


def test_a_measure_of_the_wrong_mark_has_no_value(run):
    with pytest.raises(Undefined, match="needs a bar"):
        run(f"length({X})", lines(a=[1, 2]), "a")


def test_only_a_doubtful_label_may_match_nearly():
    chart = chart_of(label("Iceland"), label("Gree Yellow", doubtful=True), label("lran"))
    assert [find_label(chart, name) for name in ("ICELAND", "Green Yellow", "Iran")] == [0, 1, 2]
    with pytest.raises(Undefined, match="has no 'Ireland'; it has Iceland, Gree Yellow"):
        find_label(chart, "Ireland")
