"""A table of counts, by what was true and what was predicted."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.markup import tag


def confusion_table(
    true: Sequence[str], predicted: Sequence[str], counts: Sequence[Sequence[int]]
) -> Element:
    """Each cell is shaded by its share of its row."""

    def cell(count: int, total: int, is_right: bool) -> Element:
        shade = draw.tint(draw.BLUE if is_right else draw.RED, 0.5 * count / max(total, 1))
        return tag("td", f"{count:,}", class_="number", style=f"background: {shade}")

    names = (tag("th", name, class_="number") for name in predicted)
    rows = (
        tag("tr", tag("th", name), (cell(n, sum(row), at == right) for at, n in enumerate(row)))
        for right, (name, row) in enumerate(zip(true, counts, strict=True))
    )
    head = tag("thead", tag("tr", tag("th", "True ↓, predicted →"), names))
    return tag("table", head, tag("tbody", rows))
