"""Decode a picture file, within limits, to plain colours on white."""

import io
import warnings
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps, UnidentifiedImageError

from progsmith.common.errors import InputError
from progsmith.common.files import writing_to
from progsmith.languages.charts.chart import Box, Chart, Unreadable

Pixels = NDArray[np.uint8]
"""[row, column, red green blue]"""

MAX_PIXELS = 40_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")
_TOO_LARGE = f"the picture is over the limit of {MAX_PIXELS // 10**6} million pixels"


def save_png(out: Path, content: bytes) -> None:
    if out.suffix.lower() != ".png":
        raise InputError(f"{out}: the marked picture is a PNG, so give it a name that ends in .png")
    with writing_to(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)


def as_png(picture: Image.Image) -> bytes:
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def decode(content: bytes) -> Pixels:
    try:
        with warnings.catch_warnings(action="ignore"):
            opened = Image.open(io.BytesIO(content), formats=_FORMATS)
            if opened.width * opened.height > MAX_PIXELS:
                raise Unreadable(_TOO_LARGE)
            image = ImageOps.exif_transpose(opened)
            if not image.has_transparency_data:
                return np.array(image.convert("RGB"))
            image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise Unreadable(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise Unreadable("not a PNG or JPEG picture") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise Unreadable(f"the picture is damaged: {error}") from None
    white = Image.new("RGBA", image.size, "white")
    return np.array(Image.alpha_composite(white, image).convert("RGB"))


def outlined(pixels: Pixels, chart: Chart, boxes: Iterable[Box]) -> Image.Image:
    """Return the picture at the size at which it was read. An outline shows on any colour."""
    picture = Image.fromarray(pixels).resize((chart.width, chart.height))
    for box, (colour, width) in product(boxes, [("white", 3), ("black", 2)]):
        ImageDraw.Draw(picture).rectangle(box.grown(2), None, colour, width)
    return picture


def thumbnail(pixels: Pixels, side: int) -> Pixels:
    """Shrink to a square. Each cell keeps its least white pixel, so thin lines survive."""
    red, green, blue = channels = pixels.transpose(2, 0, 1).astype(np.int32, order="C")
    palest, deepest = channels.max(0), channels.min(0)
    boldness = (255 - deepest + (palest - deepest) // 2) // 4
    packed = boldness << 24 | red << 16 | green << 8 | blue
    for axis in (0, 1):
        packed = np.maximum.reduceat(packed, np.arange(side) * packed.shape[axis] // side, axis)
    return np.asarray(packed[..., None] >> np.array([16, 8, 0]) & 255, np.uint8)
