"""Give each mark its value: from its printed label where it has one, and else from the scale."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from progsmith.languages.charts.chart import Box, Colour, Datum
from progsmith.languages.charts.reader.numbers import Number, Scale, fit_scale, numbers_in, size_of
from progsmith.languages.charts.reader.text import SURE

_SLACK = 2.5  # In pixels: how far a mark may be from where its label says.


class Mark(NamedTuple):
    category: str
    series: str
    colour: Colour
    box: Box
    end: float
    """Its place along the scale."""
    start: float | None
    """The same, for a bar that stands on another."""
    reach: Box
    """Where its label surely is its own."""
    doubt: str = ""


def measured(marks: Sequence[Mark], axis: Scale | None, numbers: Sequence[Number]) -> list[Datum]:
    """With no axis, the labels themselves give a scale, by which they are then checked."""
    nearest = _paired(marks, numbers, None)
    scale = axis
    if axis is None or len(axis.numbers) < 3:
        sizes = [abs(m.end - (m.start or 0)) if axis is None else m.end for m in marks]
        labelled = fit_scale([sizes[at] for at in nearest], [*nearest.values()], is_exact=False)
        if labelled and len(labelled.numbers) >= max(3, len(nearest) / 2):
            scale = labelled
            if axis is None:
                pairs = zip(marks, sizes, strict=True)
                marks = [mark._replace(end=size, start=None) for mark, size in pairs]
    agreed = _paired(marks, numbers, scale) if scale else nearest
    if scale:  # The labels of bars that stand close may have been read as one.
        rest = [at for at in range(len(marks)) if at not in agreed]
        spare = {n.whole for n in numbers if n.whole.places} - {n.whole for n in agreed.values()}
        for at in rest:
            left, _, right, _ = marks[at].reach
            near = (line for line in spare if line.box.overlaps(marks[at].reach.grown(10)))
            parts = [n._replace(whole=t) for t in near for n in numbers_in(t.between(left, right))]
            if found := _paired([marks[at]], parts, scale):
                agreed[at] = found[0]
    taken = {number.whole for number in agreed.values()}
    unused = [number for number in numbers if number.whole not in taken]
    unlabelled = [at for at in range(len(marks)) if at not in agreed]
    is_labelled = len(nearest) > len(marks) / 2
    odd = _paired([marks[at] for at in unlabelled], unused * is_labelled, None)
    disputed = {unlabelled[at]: number for at, number in odd.items()}
    printed = [*agreed.values(), *(axis.numbers if axis else ())]
    unit, size = _unit_of(printed)
    return [
        datum._replace(value=float(f"{datum.value / size:.12g}"), unit=unit)
        for at, mark in enumerate(marks)
        for datum in _datum(mark, scale, agreed.get(at), disputed.get(at))
    ]


def left_out(marks: Sequence[Mark], data: Sequence[Datum]) -> list[str]:
    count = len(marks) - len(data)
    return [f"{count} of its {len(marks)} marks have no number, and it has no scale"] * (count > 0)


def _datum(
    mark: Mark, scale: Scale | None, label: Number | None, odd: Number | None
) -> Iterator[Datum]:
    datum = Datum(mark.category, mark.series, 0.0, "", mark.colour, mark.box, "label", mark.doubt)
    if scale is None:
        if label:
            unsure = "its label is hard to read" * (label.line.confidence < SURE)
            yield datum._replace(value=label.value, doubt=mark.doubt or unsure)
        return
    estimate = _estimate(mark, scale)
    rounded = round(estimate, -math.floor(math.log10(scale.per_pixel(mark.end))))
    if label and (agreed := _agreeing(label, mark, scale)) is not None:
        yield datum._replace(value=agreed)
    elif odd and odd.line.confidence > SURE:
        doubt = f"its label says {odd.line.text}, but it is drawn at {rounded:g}"
        is_misread = not abs(estimate) / 3 < abs(odd.value) < 3 * abs(estimate)  # Cut, or run on.
        value, source = (rounded, "axis") if is_misread else (odd.value, "label")
        yield datum._replace(value=value, source=source, doubt=doubt)
    else:
        doubt = "the axis has only two numbers" * (len(scale.numbers) < 3)
        yield datum._replace(value=rounded, source="axis", doubt=mark.doubt or doubt)


def _estimate(mark: Mark, scale: Scale) -> float:
    return scale.at(mark.end) - (0 if mark.start is None else scale.at(mark.start))


def _agreeing(number: Number, mark: Mark, scale: Scale) -> float | None:
    """A minus sign or a decimal point may have been missed, as only the mark can show."""
    estimate, slack = _estimate(mark, scale), _SLACK * scale.per_pixel(mark.end)
    can_lose_point = number.step == 1 and abs(number.value) >= 10
    for shift in (1, 10, 100) if can_lose_point else (1,):
        for value in number.value / shift, -number.value / shift:
            is_plausible = value == number.value or abs(value) > 3 * slack
            if is_plausible and abs(value - estimate) <= slack + min(
                number.step / shift / 2, 7 * slack
            ):
                return value
    return None


def _paired(
    marks: Sequence[Mark], numbers: Sequence[Number], scale: Scale | None
) -> dict[int, Number]:
    """The nearest go first. A label that agrees with the scale may stand further off."""
    pairs = []
    for at, mark in enumerate(marks):
        for number in numbers:
            box = number.line.box
            reach = mark.reach.grown(1.5 * number.line.height if scale else 0)
            is_near = reach.overlaps(box if scale else Box(box.x, box.y, box.x, box.y))
            if is_near and (not scale or _agreeing(number, mark, scale) is not None):
                gap = mark.box.distance(box.x, box.y) + mark.reach.distance(box.x, box.y)
                off = min(abs(box.x - mark.box.x), abs(box.y - mark.box.y))
                pairs.append((gap + off + 3 * (number.line is not number.whole), at, number))
    found: dict[int, Number] = {}
    used: list[Box] = []
    for _, at, number in sorted(pairs, key=lambda pair: pair[:2]):
        if at not in found and not any(map(number.line.box.grown(-2).overlaps, used)):
            found[at] = number
            used.append(number.line.box.grown(-1))
    return found


def _unit_of(numbers: Sequence[Number]) -> tuple[str, float]:
    """Where all say "million", the values stay in millions."""
    [(unit, count)] = Counter(n.unit for n in numbers if n.unit).most_common(1) or [("", 0)]
    unit *= count > len(numbers) / 5
    words = {number.magnitude for number in numbers if number.value}
    word = words.pop() if len(words) == 1 else ""
    return f"{word} {unit}".strip(), size_of(word)
