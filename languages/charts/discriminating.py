"""The published Discriminator modules. Each says what its network is to see."""

import math

from progsmith.languages.charts.chart import SLICE
from progsmith.languages.charts.finding import SOME, TRUTH, Found, Subject, each
from progsmith.languages.language import Settings
from progsmith.languages.module import Module, Undefined
from progsmith.models.masked_picture import Mask, MaskedPicture
from progsmith.models.settings import DiscriminatorSettings

NO_MASK = "picture"
MOST_FROZEN = 150

_TAKES = (f"{SOME}|{NO_MASK}",) * 2


def discriminating_modules(settings: Settings) -> list[Module]:
    """`whole_picture` is the paper's empty input, and `discriminator[N]` is the Nth one frozen."""
    from progsmith.models.discriminator import Discriminator  # It loads torch.

    chosen = DiscriminatorSettings(
        network=settings["discriminator.network"], epochs=settings["discriminator.epochs"]
    )
    network = Discriminator(chosen)
    return [
        Module("whole_picture", (), NO_MASK, _whole_picture),
        Module(
            "discriminator", _TAKES, TRUTH, _masked_picture, network=network, copies=MOST_FROZEN
        ),
    ]


def _whole_picture(_: Subject) -> tuple[int, ...]:
    return ()


def _masked_picture(subject: Subject, first: Found, second: Found) -> MaskedPicture:
    if subject.thumbnail is None:
        raise Undefined("there is no picture to look at")
    side = len(subject.thumbnail)
    return MaskedPicture(
        subject.thumbnail, (_mask(subject, first, side), _mask(subject, second, side))
    )


def _mask(subject: Subject, found: Found, side: int) -> Mask:
    chart = subject.chart
    elements = [chart.elements[at] for at in each(found)]
    if not elements:
        return Mask(((0, 0, side, side),))

    def cell(place: float, size: int, beyond: int) -> int:
        return min(max(math.floor(place * side / size) + beyond, 0), side)

    width, height = chart.width, chart.height
    boxes = tuple(
        (cell(left, width, 0), cell(top, height, 0), cell(right, width, 1), cell(bottom, height, 1))
        for left, top, right, bottom in (element.box for element in elements)
    )
    return Mask(boxes, next((e.colour for e in elements if e.role == SLICE), ()))
