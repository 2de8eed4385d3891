"""A chart's lines of text, each in a box that is tight about its letters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from progsmith.common.arrays import Flags, Integers
from progsmith.languages.charts.chart import LABEL, Box, Colour, Element, Point, Unreadable
from progsmith.languages.charts.picture import Pixels
from progsmith.languages.charts.reader.ocr import Region, Text, recognise
from progsmith.languages.charts.reader.page import blobs, dilated, median_colour, morph_open, runs

SURE = 0.9
_MOST_LINES, _MOST_MISSED, _FLAT = 500, 40, 8
_WORDS_APART, _WIDEST_SPACE = 0.9, 1.45  # In heights of the text.
_TICKS = ("T", "L", "I", "H")  # What a tick on an axis is read as.
_STRAY = re.compile(
    r"""^(?:[^\w\-\u2212+$€£¥<>(\'\u2018\u2019"#%.]|_|[-.]+(?!\.?\d))+|[\s●•·■|_—\u2013!-]+$"""
)
"""What a swatch, a tick or a leader adds at either end."""


@dataclass(frozen=True)
class Line:
    text: str
    box: Box
    confidence: float = 1.0
    height: float = 10.0
    """Of its letters, whichever way it runs."""
    colour: Colour = (0, 0, 0)
    baseline: float = 0.0
    places: tuple[float, ...] = ()
    """The x of each character, if it lies flat."""
    upper_end: Point | None = None
    """If it slants, or stands on end."""

    @property
    def is_flat(self) -> bool:
        return self.upper_end is None

    @property
    def has_letters(self) -> bool:
        return any(map(str.isalpha, self.text))

    def part(self, start: int, end: int) -> "Line":
        """Return some of a flat line's characters."""
        xs, box, half = self.places[start:end], self.box, 0.35 * self.height
        left = xs[0] - half if start else box.left
        right = xs[-1] + half if end < len(self.text) else box.right
        box = box._replace(left=left, right=right)
        return replace(self, text=self.text[start:end], box=box, places=xs)

    def between(self, left: float, right: float) -> "Line":
        inside = [at for at, x in enumerate(self.places) if left < x < right]
        return self.part(inside[0], inside[-1] + 1) if inside else self

    def as_label(self) -> Element:
        return Element(LABEL, self.box, text=self.text, doubtful=self.confidence < SURE)


def read_lines(pixels: Pixels, regions: Sequence[Region]) -> list[Line]:
    if len(regions) > _MOST_LINES:
        raise Unreadable(f"it has more than {_MOST_LINES} lines of text")
    lines = [line for region in _mended(regions) for line in _lines_in(pixels, region)]
    usual = float(np.median([line.height for line in lines if line.text[2:]] or [10]))
    kept = [line for line in lines if _is_text(line) and line.height < 4 * usual]
    kept = [line for line in kept if line.text[2:] or line.height > 0.55 * usual]
    missed = (line for box in _missed(pixels, kept, usual) for line in _flat_lines(pixels, box))
    kept += [t for t in missed if _is_text(t) and t.confidence > SURE and t.text not in _TICKS]
    words = [line.box.grown(-1) for line in kept if line.text[2:]]
    kept = [line for line in kept if line.text[1:] or not any(map(line.box.overlaps, words))]
    # A label that the picture's edge cuts has lost letters.
    edge = pixels.shape[1] - 2
    kept = [line if line.box.left > 2 and line.box.right < edge else _unsure(line) for line in kept]
    return sorted(kept, key=lambda line: (line.box.top, line.box.left))


def _mended(regions: Sequence[Region]) -> list[Region]:
    """The detector may part a letter from its word, or the words of a line that stands on end."""
    found: list[Region] = []
    for region in sorted(regions, key=lambda region: -region.length):
        for at, line in enumerate(found):
            is_on_end, is_letter = abs(line.angle) > 90 - _FLAT, region.length < 1.5 * line.height
            along, across = np.subtract(region[:2], line[:2])[:: -1 if is_on_end else 1]
            overlap = (line.length + region.length) / 2 - abs(along)
            joins = overlap > 0 if is_on_end else is_letter and overlap > line.height / 3
            if joins and abs(across) < line.height / 4 and (is_on_end or abs(line.angle) < _FLAT):
                more = max(region.length - overlap, 0)
                x, y = np.add(
                    line[:2], np.sign(along) * more / 2 * np.eye(2)[int(is_on_end)]
                ).tolist()
                found[at] = line._replace(x=x, y=y, length=line.length + more)
                break
        else:
            found.append(region)
    return found


def _unsure(line: Line) -> Line:
    return replace(line, confidence=min(line.confidence, 0.85))


def _missed(pixels: Pixels, lines: Sequence[Line], height: float) -> list[Box]:
    """The detector passes over many lone digits. Return where ink has the size of letters."""
    levels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    paper = cv2.medianBlur(levels, 2 * round(height) + 1)
    is_free = ~text_mask(levels.shape, lines, 2)
    parts, numbers = blobs((cv2.absdiff(levels, paper) > 45) & is_free)
    letters = [
        number
        for box, area, number in parts
        if 0.5 * height < box.height < 1.4 * height
        and box.width < 3 * height
        and area < 0.72 * max(box.width, 4) * box.height
    ]
    words = blobs(dilated(np.isin(numbers, letters), 0, round(height / 3)))[0]
    boxes, margin = (box for box, *_ in words[:_MOST_MISSED]), height / 3
    return [box._replace(top=box.top - margin, bottom=box.bottom + margin) for box in boxes]


def _is_text(line: Line) -> bool:
    """Markers, ticks and icons are read as a letter or two."""
    letters = "".join(filter(str.isalnum, line.text))
    if len(letters) > 2 or not letters:
        return bool(letters) and line.confidence > 0.15
    if line.is_flat and line.box.width > 1.5 * line.height * len(line.text):
        return False
    if letters.isdecimal():
        return line.confidence > (0.5 if letters[1:] else 0.95 if letters in "17" else 0.7)
    return line.confidence > 0.55 if letters[1:] else line.confidence > SURE and letters.isascii()


def joined(lines: Sequence[Line]) -> Line:
    """Make one label of a wrapped one's lines."""
    if not lines[1:]:
        return lines[0]
    if lines[0].is_flat:
        lines = sorted(lines, key=lambda line: (round(line.baseline / 6), line.box.left))
    text = re.sub(r"(?<=\w-) (?=\w)", "", " ".join(line.text for line in lines))
    confidence = min(line.confidence for line in lines)
    box = Box.around(line.box for line in lines)
    return replace(lines[0], text=text, box=box, confidence=confidence, places=())


def blocks(lines: Iterable[Line]) -> list[list[Line]]:
    """Gather the flat lines that are wrapped below each other, in one colour."""
    found: list[list[Line]] = []
    for line in sorted((line for line in lines if line.is_flat), key=lambda line: line.baseline):
        above = next((block for block in found if _goes_on(block[-1], line)), None)
        above.append(line) if above else found.append([line])
    return found


def text_mask(shape: tuple[int, ...], lines: Iterable[Line], margin: float = 1) -> Flags:
    mask = np.zeros(shape[:2], bool)
    for line in lines:
        mask[line.box.grown(margin).pixels] = True
    return mask


def _goes_on(above: Line, line: Line) -> bool:
    is_near = 0 < line.baseline - above.baseline < 1.75 * max(above.height, line.height)
    is_below = above.box.left < line.box.right and line.box.left < above.box.right
    return is_near and is_below and np.abs(np.subtract(above.colour, line.colour)).max() < 80


def _lines_in(pixels: Pixels, region: Region) -> Iterator[Line]:
    corners = cv2.boxPoints((region[:2], region[2:4], region.angle))
    box = Box(*corners.min(0).clip(0).tolist(), *corners.max(0).tolist())
    is_short = region.length < (1.9 if abs(region.angle) > 20 else 3) * region.height
    if abs(region.angle) < _FLAT or is_short:
        if abs(region.angle) < 3:
            box = box._replace(
                top=region.y - region.height / 2, bottom=region.y + region.height / 2
            )
        flat = [*_flat_lines(pixels, box)]
        is_good = flat and min(line.confidence * bool(line.text[1:]) for line in flat) > SURE
        if abs(region.angle) < _FLAT or region.length < 1.25 * region.height or is_good:
            yield from flat
            return
        turned = _turned(pixels, region, box)
        is_better = turned.text[1:] and turned.confidence > min(
            [SURE * bool(flat), *(f.confidence for f in flat)]
        )
        yield from [turned] if is_better else flat
    else:
        turned = _turned(pixels, region, box)
        is_one_letter = len(turned.text) < 2 or turned.confidence < 0.5
        yield from _flat_lines(pixels, box) if is_one_letter and region.length < 30 else [turned]


def _turned(pixels: Pixels, region: Region, box: Box) -> Line:
    """Text that stands on end may run up or down."""
    is_on_end, found = abs(region.angle) > 90 - _FLAT, Text("")
    for angle in (-90.0, 90.0) if is_on_end else (region.angle,):
        zoom, (length, height) = 2.0, np.add(region[2:4], [2, 3 * is_on_end])
        turn = cv2.getRotationMatrix2D((region.x - 0.5, region.y - 0.5), angle, zoom)
        turn[:, 2] += np.array([length, height]) * zoom / 2 - region[:2]
        size = int(zoom * length), int(zoom * height)
        crop = cv2.warpAffine(pixels, turn, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        found = max(found, recognise(np.asarray(crop, np.uint8)), key=_worth)
        if found.confidence > 0.98 and not found.text.isdigit():
            break
    radians, reach = np.radians(region.angle), (region.length - 0.6 * region.height) / 2
    end = (
        region.x - reach * np.cos(radians) * np.sign(radians),
        region.y - reach * abs(np.sin(radians)),
    )
    text, inner = " ".join(_STRAY.sub("", found.text).split()), box.grown(-region.height / 5)
    return Line(text, inner, found.confidence, 0.6 * region.height, upper_end=end)


def _worth(found: Text) -> float:
    return found.confidence + 0.1 * min(len(found.text), 8)


def _flat_lines(pixels: Pixels, region: Box) -> Iterator[Line]:
    """A region may take in a swatch, or run over several labels."""
    area = rows, columns = region.pixels
    if min(pixels[area].shape[:2]) < 4:
        return
    strokes, colour, paper = _strokes(pixels[area])
    # An axis goes on above or below.
    beyond = pixels[region._replace(top=region.top - 4, bottom=region.bottom + 4).pixels]
    is_off = np.abs(beyond.astype(np.int16) - paper).max(2) > 30
    strokes[:, np.maximum(is_off[:-3].mean(0), is_off[3:].mean(0)) > 0.95] &= is_off.mean() > 0.45
    if not strokes.any():
        return
    filled = np.flatnonzero(strokes.any(1))
    is_blank = np.abs(pixels[area][filled].astype(np.int16) - paper).max((0, 2)) < 40
    for run in _phrases(np.flatnonzero(strokes.any(0)), is_blank, float(np.ptp(filled))):
        run = _without_dashes(run, strokes)
        profile = strokes[:, run[0] : run[-1] + 1].sum(1)
        top, bottom = np.flatnonzero(profile)[[0, -1]] + rows.start
        is_tick = profile[profile > 0].min() == len(run) < 4
        if (height := float(bottom + 1 - top)) < 4 or is_tick:
            continue
        box = Box(
            *map(float, (columns.start + run[0], top, columns.start + run[-1] + 1, bottom + 1))
        )
        body = np.flatnonzero(profile >= 0.4 * np.median(profile[profile > 0]))
        baseline = float(rows.start + body[-1] + 1)
        around = Box(box.left - 1, box.top - 2, box.right + 1, box.bottom + 2).pixels
        margins = (round(height / 8),) * 2 + (round(height / 3),) * 2
        crop = cv2.copyMakeBorder(pixels[around], *margins, cv2.BORDER_CONSTANT, value=paper)
        found = recognise(np.asarray(crop, np.uint8))
        if re.search("[gjpqy]", found.text):
            baseline = min(baseline, round(box.bottom - height / 5))
        places = around[1].start - margins[2] + np.multiply(found.places, crop.shape[1])
        xs = tuple(places.tolist())
        line = Line(found.text, box, found.confidence, height, colour, baseline, xs)
        for between in re.finditer(r"(?:(?!--)[^—●■…])+", found.text):
            if kept := _STRAY.sub("", between[0]):
                start = found.text.index(kept, between.start())
                yield line.part(start, start + len(kept))


def _phrases(columns: Integers, is_blank: Flags, height: float) -> list[Integers]:
    """A space may be wide. A swatch that parts two labels may not."""
    parts = runs(columns, max(_WORDS_APART * height, 5))
    found = parts[:1]
    for part in parts[1:]:
        gap = is_blank[found[-1][-1] + 2 : part[0] - 1]
        is_space = len(gap) + 3 < _WIDEST_SPACE * height and gap.all()
        found += [np.concatenate([found.pop(), part]) if is_space else part]
    return found


def _without_dashes(columns: Integers, strokes: Flags) -> Integers:
    """A tick may follow a label, and a swatch or a leader come before it. A minus is shorter."""
    tall = columns[strokes[:, columns].sum(0) > max(2, len(strokes) / 7)]
    if not len(tall):
        return columns
    parts = runs(columns, 1)
    first = next(part[0] for part in parts if part[-1] >= tall[0])
    last = next(part[-1] for part in parts if part[-1] >= tall[-1])
    start = first if first - columns[0] > 0.7 * len(strokes) else columns[0]
    return np.asarray(columns[(columns >= start) & (columns <= last)])


def _strokes(crop: Pixels) -> tuple[Flags, Colour, Colour]:
    """Return the letters' pixels, their colour and the paper's. Letters are thin, and alike."""
    levels, height = crop.astype(np.float32).mean(2), len(crop)
    shape = np.ones((max(3, round(0.3 * height)) | 1,) * 2, np.uint8)
    rim = np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]])
    paper = median_colour(rim)
    is_light = levels[height // 4 : -(height // 4) or None].mean() > np.mean(paper)
    kind = cv2.MORPH_TOPHAT if is_light else cv2.MORPH_BLACKHAT
    ink = cv2.morphologyEx(crop, kind, shape).astype(np.float32)
    strength = ink.sum(2)
    marked = strength > max(0.3 * np.percentile(strength, 97), 40)
    marked &= ~morph_open(marked, 1, round(1.1 * height)) | morph_open(marked, 3, 1)
    if not marked.any():
        return marked, paper, paper
    inked = np.flatnonzero(marked.any(0))
    cores = (strength * marked).argmax(0)[inked], inked
    soft = cv2.blur(ink, (3, 1))  # Screens give letters coloured fringes.
    is_grey = np.ptp(soft, axis=2) < 0.4 * soft.max(2) + 8
    if is_grey[cores].mean() > 0.45:
        marked &= is_grey
        cores = cores[0][is_grey[cores]], inked[is_grey[cores]]
    else:
        usual = np.median(soft[cores], axis=0)
        marked &= soft @ usual > 0.92 * np.linalg.norm(soft, axis=2) * np.linalg.norm(usual)
    parts, numbers = blobs(marked)
    # What only touches the top or the bottom belongs to another line.
    middle = [p.number for p in parts if p.box.bottom > 0.27 * height and p.box.top < 0.85 * height]
    strongest = strength[cores] >= np.percentile(strength[cores], 60)
    return np.isin(numbers, middle), median_colour(crop[cores][strongest]), paper
