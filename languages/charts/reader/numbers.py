"""The numbers that a chart prints, and the scales that turn a place into a value."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats
from progsmith.languages.charts.chart import Box
from progsmith.languages.charts.reader.page import Page, blobs
from progsmith.languages.charts.reader.text import Line

_NUMBER = re.compile(
    r"(?P<sign>[-−–+]?) ?(?P<currency>(?:[A-Z]{1,2})?[$€£¥₹]?)(?P<later>[-−–]?)"  # noqa: RUF001
    r"(?P<digits>\d{1,3}(?:[ ,]{1,2}\d{3})+(?!\d)(?:\. ?\d+)?|\d*[.,] ?\d+|\d+)"
    r"(?:e(?P<power>[-+]?\d+))?"
    r" ?(?P<unit>%|[^\s\d.,+–/-][^\d]{0,15}\d?)?"  # noqa: RUF001
)
_TOKEN = re.compile(r"[-−]?[$€£]?\d[\d.,]*(?:%|[kKMB]\b)?")  # noqa: RUF001
_LETTERS = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "G": 1e9, "bn": 1e9, "T": 1e12}
_WORDS = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_OFF_THE_LINE, _SNAP = 3.0, 14  # In pixels.
_MOST_PAIRS = 30


class Number(NamedTuple):
    value: float
    unit: str
    step: float
    """What its last digit is worth."""
    line: Line
    """Its own characters."""
    whole: Line
    magnitude: str = ""
    """A word such as "million", which `value` has been multiplied by."""


@dataclass(frozen=True)
class Scale:
    slope: float
    offset: float
    is_log: bool
    numbers: Sequence[Number]
    """Those that agree with it."""

    def at(self, place: float) -> float:
        level = self.slope * place + self.offset
        return float(10 ** min(level, 300)) if self.is_log else level

    def per_pixel(self, place: float) -> float:
        return abs(self.at(place + 0.5) - self.at(place - 0.5))

    @property
    def box(self) -> Box:
        return Box.around(number.line.box for number in self.numbers)


def numbers_in(line: Line) -> Iterator[Number]:
    """Labels that run together could be one number or several, so both are given."""
    text = re.sub(r"^[O](?= ?%?$)|(?<=\d)O|O(?=\.\d)", "0", line.text)
    if found := _NUMBER.fullmatch(text):
        yield from _number(found, line, line)
    tokens = [*_TOKEN.finditer(text)]
    if tokens[1:] and line.places and not _TOKEN.sub("", text).strip():
        for token in tokens:
            if found := _NUMBER.fullmatch(token[0].rstrip(".,")):
                yield from _number(found, line.part(*token.span()), line)


def last_number(line: Line) -> tuple[str, Number | None]:
    """Split a label such as "Beer 32.4%" into a name and a number."""
    starts = [0, *(gap.end() for gap in re.finditer(r"[\s:(]+|[^\W\d](?=[\d.]+%)", line.text))]
    for start in starts:
        found = _NUMBER.fullmatch(line.text[start:].removesuffix(")"))
        if found and (found["unit"] or "%") in ("%", *_LETTERS) and " " not in found["digits"]:
            return line.text[:start].strip(" :,(-"), next(_number(found, line, line), None)
    return line.text, None


def _number(found: re.Match[str], line: Line, whole: Line) -> Iterator[Number]:
    digits, unit = found["digits"].replace(" ", ""), (found["unit"] or "").strip()
    if found["currency"].isalpha() or len(digits) > 18 or len(found["power"] or "") > 3:
        return
    is_decimal_comma = re.fullmatch(r"0,\d+|\d*,(\d\d?|\d{4,})", digits)
    digits = digits.replace(",", "." if is_decimal_comma else "")
    word, _, rest = unit.partition(" ")
    factor = (_LETTERS | _WORDS).get(word, 1) * 10.0 ** int(found["power"] or 0)
    unit = f"{found['currency']} {rest if word in _LETTERS | _WORDS else unit}".strip()
    sign = -1 if (found["sign"] + found["later"]).strip("+") else 1
    step = factor / 10 ** len(digits.partition(".")[2])
    yield Number(sign * float(digits) * factor, unit, step, line, whole, word * (word in _WORDS))


def size_of(magnitude: str) -> float:
    return _WORDS.get(magnitude, 1)


def fit_scale(places: Sequence[float], numbers: Sequence[Number], is_exact: bool) -> Scale | None:
    """Find the rising line, or logarithm, that most numbers lie on. Ticks are not rounded."""
    xs, values = np.array(places, float), np.array([number.value for number in numbers])
    steps = np.array([0 if is_exact else number.step for number in numbers])
    chosen, most = sorted({*np.linspace(0, len(xs) - 1, _MOST_PAIRS).astype(int).tolist()}), 1
    best: tuple[bool, Floats, Flags] | None = None
    for is_log in (False, True) if len(xs) else ():
        levels = np.log10(values.clip(1e-300)) if is_log else values
        for one, other in itertools.combinations(chosen, 2):
            if abs(xs[one] - xs[other]) < 5 or (is_log and min(values[[one, other]]) <= 0):
                continue
            if (slope := (levels[one] - levels[other]) / (xs[one] - xs[other])) > 0:
                line = levels[one] + slope * (xs - xs[one])
                # A minus sign is easily lost.
                signed = np.where((line < 0) & (not is_log), -np.abs(levels), levels)
                agree = np.abs(signed - line) <= _OFF_THE_LINE * slope + (0 if is_log else steps)
                if (count := len({*xs[agree].round()})) > most + (is_log and not best):
                    most, best = count, (is_log, signed, agree)
    if best is None:
        return None
    is_log, levels, agree = best
    slope, offset = np.polyfit(xs[agree], levels[agree], 1).tolist()
    return Scale(slope, offset, is_log, [*itertools.compress(numbers, agree)])


def find_axis(page: Page, numbers: Sequence[Number], is_upright: bool) -> Scale | None:
    """Return the scale of the best column, or row, of these. A place counts up, or to the right."""
    numbers = [_as_power(page, number) for number in numbers]
    boxes = [n.line.box if is_upright else n.line.box.transposed() for n in numbers]
    groups = {
        tuple(at for at, other in enumerate(boxes) if abs(other[side] - box[side]) < 7)
        for box in boxes
        for side in (0, 2)
    }
    groups |= {tuple(at for at, b in enumerate(boxes) if b.left < a.x < b.right) for a in boxes}
    scales = []
    for group in sorted(groups, key=lambda group: (-len(group), group))[:8]:
        places = [-boxes[at].y if is_upright else _anchor(numbers[at].line) for at in group]
        scale = fit_scale(places, [numbers[at] for at in group], is_exact=True)
        if scale and (len(scale.numbers) > 2 or len(group) == 2):
            scales.append(scale)
    if not (best := max(scales, key=lambda scale: len(scale.numbers), default=None)):
        return None
    return _snapped(page, _multiplied(best, numbers), is_upright)


def _anchor(line: Line) -> float:
    return line.upper_end[0] if line.upper_end else line.box.x


def _as_power(page: Page, number: Number) -> Number:
    """10³ is read as 103, so look for a raised end."""
    if not (found := re.fullmatch(r"10 ?\^?([-−–⁻]?)(\w\w?)", number.line.text)):  # noqa: RUF001
        return number
    box, power = number.line.box, found[2].translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"))
    parts = sorted(part.box for part in blobs(page.ink[box.pixels] > 70)[0] if part.box.height > 2)
    if not (
        parts[1:] and power.isdecimal() and parts[-1].bottom < parts[0].bottom - 0.2 * box.height
    ):
        return number
    return number._replace(value=10.0 ** (int(power) * (-1 if found[1] else 1)), unit="")


def _multiplied(scale: Scale, numbers: Sequence[Number]) -> Scale:
    """matplotlib prints a factor, such as 1e6, at the end of an axis."""
    near = (
        n for n in numbers if n.line.box.overlaps(scale.box.grown(70)) and n not in scale.numbers
    )
    factor = next((n.value for n in near if re.fullmatch(r"1e-?\d+", n.line.text)), 1)
    return replace(scale, slope=scale.slope * factor, offset=scale.offset * factor)


def _snapped(page: Page, scale: Scale, is_upright: bool) -> Scale:
    """Labels may sit above their grid lines, which say where the values really are."""
    levels: Floats = page.original.astype(np.float32).mean(2)
    levels = levels if is_upright else levels.T
    ridges = np.abs(2 * levels[2:-2] - levels[:-4] - levels[4:]) - np.abs(levels[:-4] - levels[4:])
    is_line = np.pad((ridges > 8).mean(1), 2 + 2 * _SNAP)
    boxes = [number.line.box for number in scale.numbers]
    places = np.array([box.y if is_upright else box.x for box in boxes]).astype(int) + 2 * _SNAP
    shifts = np.array(sorted(range(-_SNAP, _SNAP + 1), key=abs))
    near = np.max([is_line[places + shifts[:, None] + step] for step in (-1, 0, 1)], axis=0)
    worth = np.median(near, axis=1) + 0.1 * is_line[places + shifts[:, None]].mean(1)
    shift = shifts[(worth - 0.01 * np.abs(shifts)).argmax()] if worth.max() > 0.2 else 0
    return replace(scale, offset=scale.offset + scale.slope * shift * (1 if is_upright else -1))
