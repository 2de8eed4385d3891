import pytest

from progsmith._page.chart import chart
from progsmith._page.values import shown
from progsmith.jobs.reply import Reply


@pytest.mark.parametrize(
    ("cell", "form", "text"),
    [
        (1234567, "number", "1,234,567"),
        (1234.567, "number", "1,234.57"),
        (0.000012345, "number", "1.23e-05"),
        (2024, "period", "2024"),
        (10001.125, "cell", "10001.125"),
        (-0.0734, "share", "-7.3%"),
        (0.0004, "share", "0.04%"),
        (12.5, "percent", "12.5%"),
        (True, "number", "yes"),
        (None, "number", ""),
    ],
)
def test_a_cell_is_shown_as_people_write_it(cell, form, text):
    assert shown(cell, form) == text


def drawn(rows, *formats):
    return chart(Reply(answer=rows, formats=[*formats]))


def test_bars_start_at_zero_and_are_in_proportion():
    loss, gain = (bar.attrib for bar in drawn([["a", -1], ["b", 3]], "cell", "number").iter("rect"))
    x, width, next_x, next_width = (
        float(b[key][:-1]) for b in (loss, gain) for key in ("x", "width")
    )
    assert (x + width, 3 * width) == pytest.approx((next_x, next_width))


def test_only_a_series_has_a_chart():
    assert drawn([[2023, 1], [2024, None]], "period", "number") is not None
    assert drawn([["a", 1]], "cell", "number") is None
    assert drawn([["a", 1], ["a", 2]], "cell", "cell") is None
    assert drawn([[1, 5], [2, 6]], "cell", "cell") is None
    assert drawn([["a", "x", 1], ["b", "y", 2]], "cell", "cell", "number") is None
