"""Classes of sequences, or a number for each, as a cross-validated problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.sequences.metrics import (
    brier_score,
    confusion_of,
    f1_of,
    r_squared,
    smooth_f1,
)
from progsmith.languages.sequences.runtime import winners
from progsmith.languages.sequences.training.examples import Split
from progsmith.languages.sequences.training.folded import Folded


class Ranking(NamedTuple):
    """How the search compares programs. By default, it goes by plain F1."""

    softness: float = 0.0
    """How far to smooth F1."""
    brier: float = 0.0
    """The share that goes by the Brier score."""
    scales: Sequence[float] = (1,)
    """The Brier score is the best that these factors on the logits give.

    Otherwise a needless `if` or `multiply` could win by making the same answers more sure.
    """


@dataclass(frozen=True)
class CrossValidation(Folded):
    ranking: Ranking

    def spell(self, program: Term) -> tuple[str, float]:
        confusion = self.splits[0].schema.for_scoring(np.array(self.confusion(program)))
        return self.text(program), f1_of(confusion)

    def confusion(self, program: Term) -> list[list[int]]:
        truth = np.concatenate([split.truth for split in self.scored_splits])
        predicted = winners(self.held_out_outputs(program))
        return [*confusion_of(truth, predicted, len(self.splits[0].schema.classes)).tolist()]

    def rank(self, splits: Sequence[Split], outputs: Any) -> float:
        truth, ranking = np.concatenate([split.truth for split in splits]), self.ranking
        f1 = smooth_f1(truth, outputs, ranking.softness, splits[0].schema.scores_first)
        if not ranking.brier:
            return f1
        error = min(brier_score(truth, scale * outputs) for scale in ranking.scales)
        return (1 - ranking.brier) * f1 + ranking.brier * (1 - error)


class Regression(Folded):
    def spell(self, program: Term) -> tuple[str, float]:
        mean, spread = self.splits[0].schema.target
        outputs = (self.held_out_outputs(program) - mean) / spread
        return self.text(program), self.rank(self.scored_splits, outputs)

    def rank(self, splits: Sequence[Split], outputs: Any) -> float:
        return r_squared(np.concatenate([split.truth for split in splits]), outputs[:, 0])
