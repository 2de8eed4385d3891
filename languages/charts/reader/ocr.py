"""Find and recognise lines of text, with the two models that ship in RapidOCR's wheel."""

import importlib.util
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.errors import ProgsmithError
from progsmith.common.process import temporary_environment, unless_set
from progsmith.languages.charts.picture import Pixels

_HEIGHT, _MAX_WIDTH = 48, 2400
_AREA, _MOST_ENLARGED, _STRIDE = 1100 * 780, 2.5, 32
_IS_TEXT, _IS_A_LINE, _UNCLIP = 0.3, 0.4, 1.5


class Text(NamedTuple):
    text: str
    chances: tuple[float, ...] = ()
    """The probability of each character."""
    places: tuple[float, ...] = ()
    """Of each character, from 0 to 1 across the crop."""

    @property
    def confidence(self) -> float:
        """That of its least certain letter or digit."""
        pairs = zip(self.text, self.chances, strict=True)
        return min((chance for sign, chance in pairs if sign.isalnum()), default=0.0)


class Region(NamedTuple):
    x: float
    y: float
    length: float
    height: float
    angle: float
    """In degrees, clockwise from flat, between -90 and 90."""


def detect(pixels: Pixels) -> list[Region]:
    """The model marks each line's core, which is then grown (Liao et al. 2020)."""
    scale = min((_AREA / pixels[..., 0].size) ** 0.5, _MOST_ENLARGED)
    size = [max(round(side * scale / _STRIDE), 1) * _STRIDE for side in pixels.shape[1::-1]]
    resized = cv2.resize(
        pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    chances, regions = _run("det", resized)[0], []
    _, numbers, stats, _ = cv2.connectedComponentsWithStats((chances > _IS_TEXT).astype(np.uint8))
    stretch = np.divide(pixels.shape[1::-1], size)
    for number, (left, top, width, height, area) in enumerate(stats.tolist()[1:], 1):
        ys, xs = np.nonzero(numbers[top : top + height, left : left + width] == number)
        if area < 6 or chances[ys + top, xs + left].mean() < _IS_A_LINE:
            continue
        points = (np.column_stack([xs + left, ys + top]) + 0.5) * stretch
        (x, y), (long, short), angle = cv2.minAreaRect(points.astype(np.float32))
        if long < short:
            long, short, angle = short, long, angle + 90
        long, short = long + stretch[0], short + stretch[1]
        margin = _UNCLIP * long * short / (long + short)
        regions.append(Region(x, y, long + margin, short + margin, (angle + 90) % 180 - 90))
    return regions


def recognise(crop: Pixels) -> Text:
    """Read upright text, in any colours."""
    size = int(np.clip(_HEIGHT * crop.shape[1] / len(crop), 16, _MAX_WIDTH)), _HEIGHT
    chances = _run("rec", cv2.resize(crop, size, interpolation=cv2.INTER_CUBIC))
    best, alphabet = chances.argmax(1), _alphabet()
    kept = np.flatnonzero((best != 0) & (best != np.roll(best, 1)))
    text, places = "".join(alphabet[at][:1] for at in best[kept]), (kept + 0.5) / len(best)
    return Text(text, tuple(chances[kept, best[kept]].tolist()), tuple(places.tolist()))


def _run(model: str, pixels: Any) -> Floats:
    """Both were trained on blue, green and red."""
    given = pixels[None, ..., ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1
    return np.asarray(_session(model).run(None, {"x": given})[0][0])


@cache
def _alphabet() -> list[str]:
    return ["", *_session("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


@cache
def _session(model: str) -> Any:
    with temporary_environment(unless_set({"ORT_DISABLE_TELEMETRY": "1"})):
        import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows ignores the variable.
    package = importlib.util.find_spec("rapidocr")
    file = Path(str(package and package.origin)).parent / "models" / f"PP-OCRv6_{model}_small.onnx"
    if not file.is_file():
        raise ProgsmithError(f"{file} is missing. Run: pip install 'rapidocr>=3.10,<4'")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
