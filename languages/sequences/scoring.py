"""Label arrays of sequences by a whole model, with NumPy alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from progsmith.languages.sequences.runtime import Floats, Inputs, evaluate, winners
from progsmith.languages.sequences.terms.measures import Measure, measured

_CHUNK_VALUES = 500_000


def chunks(
    model: dict[str, Any],
    data: ArrayLike,
    lengths: ArrayLike | None = None,
    terms: Floats | None = None,
) -> Iterator[Inputs]:
    """Yield a few examples at a time, with each feature held within its range in training.

    The program's terms are measured, unless their values are given.
    """
    data, features = np.asarray(data), len(model["names"])
    if data.ndim != 3 or data.shape[2] != features or 0 in data.shape:
        raise ValueError(f"Expected examples x frames x {features} features, not {data.shape}.")
    examples, longest, _ = data.shape
    ends = np.full(examples, longest) if lengths is None else np.asarray(lengths, np.int64)
    if ends.shape != (examples,) or ends.min() < 1 or ends.max() > longest:
        raise ValueError(f"Expected {examples} lengths from 1 to {longest}.")
    measures = [Measure(*fields) for fields in model["program"].get("terms", [])]
    stride = max(_CHUNK_VALUES // (longest * features), 1)
    for rows in (slice(start, start + stride) for start in range(0, examples, stride)):
        end = ends[rows, None]
        frames = np.where((np.arange(longest) < end)[..., None], data[rows], 0).astype(np.float64)
        if not np.isfinite(frames).all():
            raise ValueError("The data holds NaN or infinite values. Fill them in first.")
        at = np.minimum(np.arange(longest), end - 1) if model["per_frame"] else end - 1
        frames = np.clip(frames, model["low"], model["high"])
        values = measured(measures, frames, ends[rows]) if terms is None else terms[rows]
        yield Inputs(frames, ends[rows], at, values)


def scores(
    model: dict[str, Any],
    data: ArrayLike,
    lengths: ArrayLike | None = None,
    terms: Floats | None = None,
) -> Floats:
    """Return logits: examples x positions x classes, with one column for two classes.

    There is one position for a label on the whole sequence, and otherwise one for each frame.
    """
    parts = chunks(model, data, lengths, terms)
    return np.concatenate([evaluate(model["program"], inputs) for inputs in parts])


def classify(model: dict[str, Any], data: ArrayLike, lengths: ArrayLike | None = None) -> Any:
    """Return a label for each example, or each frame. Padding repeats the last real label."""
    labels = np.array(model["classes"])[winners(scores(model, data, lengths))]
    return labels if model["per_frame"] else labels[:, 0]
