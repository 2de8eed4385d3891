"""What a discriminator sees: one picture, through two masks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Mask(NamedTuple):
    boxes: tuple[tuple[int, int, int, int], ...]
    """The left, top, right and bottom of each part that shows."""
    colour: tuple[int, ...] = ()
    """If given, only this colour shows. A slice's box holds much of its neighbours."""


SAME_COLOUR = 24
"""A pixel has a mask's colour if its channels differ from it by no more than this in all."""


@dataclass(frozen=True, eq=False)
class MaskedPicture:
    picture: NDArray[np.uint8]
    """A square of [row, column, red green blue]."""
    masks: tuple[Mask, Mask]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, MaskedPicture)
            and self.picture is other.picture
            and self.masks == other.masks
        )

    def __hash__(self) -> int:
        return hash(self.masks)


def shown(picture: NDArray[np.uint8], mask: Mask) -> NDArray[np.bool_]:
    """Return the pixels that a mask lets through."""
    inside = np.zeros(picture.shape[:2], bool)
    for left, top, right, bottom in mask.boxes:
        inside[top:bottom, left:right] = True
    if mask.colour:
        inside[inside] = np.abs(picture[inside] - np.array(mask.colour)).sum(1) <= SAME_COLOUR
    return inside
