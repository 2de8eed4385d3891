"""Label arrays of sequences by a whole model, with NumPy alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from progsmith.languages.sequences.runtime import Floats, Inputs, evaluate, labelled_frames, winners
from progsmith.languages.sequences.terms.measures import measured

_CHUNK_VALUES = 500_000


def chunks(model: dict[str, Any], data: ArrayLike, lengths: ArrayLike | None) -> Iterator[Inputs]:
    """Yield a few examples at a time, with each feature held within its range in training."""
    data, features = np.asarray(data), len(model["names"])
    if data.ndim != 3 or data.shape[2] != features or 0 in data.shape:
        raise ValueError(f"Expected examples x frames x {features} features, not {data.shape}.")
    examples, longest, _ = data.shape
    ends = np.full(examples, longest) if lengths is None else np.asarray(lengths, np.int64)
    if ends.shape != (examples,) or ends.min() < 1 or ends.max() > longest:
        raise ValueError(f"Expected {examples} lengths from 1 to {longest}.")
    stride = max(_CHUNK_VALUES // (longest * features), 1)
    for rows in (slice(start, start + stride) for start in range(0, examples, stride)):
        end = ends[rows, None]
        frames = np.where((np.arange(longest) < end)[..., None], data[rows], 0).astype(np.float64)
        if not np.isfinite(frames).all():
            raise ValueError("The data holds NaN or infinite values. Fill them in first.")
        frames = np.clip(frames, model["low"], model["high"])
        terms = measured(model["program"].get("terms", []), frames, ends[rows])
        at = labelled_frames(ends[rows], longest, model["per_frame"])
        yield Inputs(terms, frames, ends[rows], at)


def scores(model: dict[str, Any], data: ArrayLike, lengths: ArrayLike | None = None) -> Floats:
    """Return examples x positions x outputs: a number, a logit, or one for each of many classes.

    There is one position for a label on the whole sequence, and otherwise one for each frame.
    """
    return np.concatenate([evaluate(model["program"], x) for x in chunks(model, data, lengths)])


def answers(model: dict[str, Any], outputs: Floats) -> Any:
    """Return a label for each example, or each frame. Padding repeats the last real label."""
    labels = np.array(model["classes"])[winners(outputs)] if model["classes"] else outputs[..., 0]
    return labels if model["per_frame"] else labels[:, 0]
