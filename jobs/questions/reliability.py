"""How well the confidence of some answers tells the right ones from the wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_PARTS = 10


def reliability(confidences: Sequence[float], right: Sequence[bool]) -> dict[str, Any]:
    """Return the accuracy of the surest half, and of each tenth of the examples, surest first."""
    order = np.argsort(-np.array(confidences), kind="stable")
    stated, scores = np.array(confidences)[order], np.array(right)[order]
    tenths = np.array_split(np.arange(len(order)), min(_PARTS, len(order)))
    return {
        "surest_half": float(scores[: (len(order) + 1) // 2].mean()),
        "by_confidence": [
            {
                "examples": len(tenth),
                "confidence": float(stated[tenth].mean()),
                "accuracy": float(scores[tenth].mean()),
            }
            for tenth in tenths
        ],
    }
