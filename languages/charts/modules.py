"""The published modules: those that find elements, and the discriminators that look at them.

An element is its position in the chart's list.
"""

from functools import partial

import numpy as np

from progsmith.languages.charts.chart import SLICE
from progsmith.languages.charts.subject import Subject
from progsmith.languages.module import Module, Undefined
from progsmith.languages.templates import BLANKS
from progsmith.models.masked_picture import Mask, MaskedPicture
from progsmith.models.settings import DiscriminatorSettings

ELEMENT, ELEMENTS, TRUTH, NO_MASK = "element", "elements", "truth", "picture"
SOME = f"{ELEMENT}|{ELEMENTS}"
MOST_FROZEN = 150

Found = int | tuple[int, ...]

_DIRECTIONS = ("up", "down", "left", "right")


def each(found: Found) -> tuple[int, ...]:
    return (found,) if isinstance(found, int) else found


def finding_modules() -> list[Module]:
    return [
        *(Module(f"find[{blank}]", (), ELEMENT, partial(_find, blank)) for blank in BLANKS),
        *(Module(f"look_{way}", (ELEMENT,), ELEMENT, partial(_look, way)) for way in _DIRECTIONS),
        Module("find_same", (ELEMENT,), ELEMENTS, _find_same),
    ]


def discriminator_modules(settings: DiscriminatorSettings) -> list[Module]:
    """`whole_picture` is the paper's empty input, and `discriminator[N]` is the Nth one frozen."""
    from progsmith.models.discriminator import Discriminator  # It loads torch.

    takes, network = (f"{SOME}|{NO_MASK}",) * 2, Discriminator(settings)
    return [
        Module("whole_picture", (), NO_MASK, _whole_picture),
        Module("discriminator", takes, TRUTH, _masked, network=network, copies=MOST_FROZEN),
    ]


def _find(blank: str, subject: Subject) -> int:
    if BLANKS.index(blank) >= len(subject.keywords):
        raise Undefined(f"the question has no keyword {blank}")
    return subject.keywords[BLANKS.index(blank)]


def _look(way: str, subject: Subject, start: int) -> int:
    """Return the closest element within 45°. One that is straight ahead beats one to the side."""
    left, top, right, bottom = subject.chart.boxes.T
    near, low, far, high = {  # The edges, turned so that `way` points to the right.
        "right": (left, top, right, bottom),
        "left": (-right, top, -left, bottom),
        "down": (top, left, bottom, right),
        "up": (-bottom, left, -top, right),
    }[way]
    middle = (low[start] + high[start]) / 2
    ahead = (near - far[start]).clip(0)
    aside = np.maximum(low - middle, middle - high).clip(0)
    straight = (low <= high[start]) & (high >= low[start])
    in_view = ((near + far) / 2 > far[start]) & ~subject.chart.covered
    for wanted in (straight, aside <= ahead):
        if len(found := np.flatnonzero(in_view & wanted)):
            return int(found[np.hypot(ahead, aside)[found].argmin()])
    return start


def _find_same(subject: Subject, start: int) -> tuple[int, ...]:
    elements = subject.chart.elements
    colour = elements[start].colour
    return tuple(at for at, element in enumerate(elements) if element.colour == colour)


def _whole_picture(_: Subject) -> tuple[int, ...]:
    return ()


def _masked(subject: Subject, first: Found, second: Found) -> MaskedPicture:
    if (picture := subject.thumbnail) is None:
        raise Undefined("there is no picture to look at")
    chart, side = subject.chart, len(picture)

    def mask(found: Found) -> Mask:
        if not (chosen := list(each(found))):
            return Mask(((0, 0, side, side),))
        cells = np.floor(chart.boxes[chosen] * side / ((chart.width, chart.height) * 2))
        boxes = np.add(cells, (0, 0, 1, 1)).clip(0, side).astype(int).tolist()
        slices = (chart.elements[at] for at in chosen if chart.elements[at].role == SLICE)
        return Mask(tuple(map(tuple, boxes)), next((element.colour for element in slices), ()))

    return MaskedPicture(picture, (mask(first), mask(second)))
