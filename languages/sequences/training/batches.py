"""Series laid out for training. Windows have no parameters, so they are computed once."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats
from progsmith.languages.sequences.expression import Expression, Notation
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import Window


class Batch(NamedTuple):
    """Examples lie along the last axis, so that one SIMD instruction serves several."""

    frames: NDArray[np.float32]
    """Frames x columns x examples. The first columns are the standardised features."""
    summaries: NDArray[np.float32]
    """Labelled positions x (windows x features, and then any offered terms) x examples."""
    lengths: NDArray[np.int64]
    labels: NDArray[np.int64]
    """Labelled positions x examples, and -1 for padding."""
    weights: NDArray[np.float32]
    """Each label's share of the batch's loss."""


class Examples(Protocol):
    """Labelled series of any kind, split for training and validation.

    The batches are made on first use, so that they are not sent to a worker but made there.
    """

    @property
    def schema(self) -> SeriesSchema: ...

    @property
    def windows(self) -> Sequence[Window]:
        """Those that the batches sum up. The first, if any, is the frame itself."""

    @property
    def batch_count(self) -> int: ...

    @property
    def notation(self) -> Notation: ...

    @property
    def train_batches(self) -> Sequence[Batch]: ...

    @property
    def ranking_batches(self) -> Sequence[Batch]:
        """Those on which the search compares graphs."""

    def logits(self, program: Expression) -> Floats:
        """Return those of each held-out label."""
