"""Recognise one line of text, with the model that ships in RapidOCR's wheel."""

import importlib.util
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from progsmith.common.errors import ProgsmithError
from progsmith.common.process import temporary_environment, unless_set
from progsmith.languages.charts.picture import Pixels

_HEIGHT, _MAX_WIDTH = 48, 1600
_BUNDLED = "PP-OCRv6_rec_small.onnx"
"""RapidOCR downloads the models of other languages into the same folder."""


class Text(NamedTuple):
    text: str
    confidence: float
    """The probability of its least certain character."""


def recognise(crop: Pixels) -> Text:
    """Read upright, dark text in a grey crop. Identical crops are read once."""
    return _recognise(crop.tobytes(), crop.shape[1])


@lru_cache(maxsize=4096)
def _recognise(content: bytes, width: int) -> Text:
    crop = np.frombuffer(content, np.uint8).reshape(-1, width)
    margin = max(2, len(crop) // 4)
    crop = np.pad(crop, [(margin, margin), (2 * margin, 2 * margin)], constant_values=255)
    size = min(_MAX_WIDTH, round(_HEIGHT * crop.shape[1] / len(crop))), _HEIGHT
    line = cv2.resize(crop, size, interpolation=cv2.INTER_CUBIC).astype(np.float32) / 127.5 - 1
    session, alphabet = _model()
    probabilities = session.run(None, {"x": np.tile(line, (1, 3, 1, 1))})[0][0]
    best = probabilities.argmax(1)
    kept = np.flatnonzero((best != 0) & (best != np.roll(best, 1)))
    letters = [at for at in kept if alphabet[best[at]] != " "]
    text = " ".join("".join(alphabet[at] for at in best[kept]).split())
    return Text(text, float(min(probabilities[letters, best[letters]], default=0)))


@cache
def _model() -> tuple[Any, list[str]]:
    with temporary_environment(unless_set({"ORT_DISABLE_TELEMETRY": "1"})):
        import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows ignores the variable.
    package = importlib.util.find_spec("rapidocr")
    model = Path(str(package and package.origin)).parent / "models" / _BUNDLED
    if not model.is_file():
        raise ProgsmithError(f"{model} is missing. Run: pip install 'rapidocr>=3.10,<4'")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    characters = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    return session, ["", *characters, " "]
