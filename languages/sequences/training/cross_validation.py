"""Classes of sequences, as a cross-validated problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.sequences.metrics import brier_score, confusion_of, f1_of, smooth_f1
from progsmith.languages.sequences.runtime import winners
from progsmith.languages.sequences.training.examples import SequenceExamples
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
    caution: float = 0.0
    """A program's error is scaled by its rules to minus this power."""


@dataclass(frozen=True)
class CrossValidation(Folded[SequenceExamples]):
    ranking: Ranking
    most_rules: int

    def spell(self, program: Term) -> tuple[str, float]:
        confusion = self.splits[0].schema.for_scoring(np.array(self.confusion(program)))
        return self.text(program), f1_of(confusion)

    def confusion(self, program: Term) -> list[list[int]]:
        truth = np.concatenate([split.truth for split in self.scored_splits])
        predicted = winners(self.held_out_logits(program))
        return [*confusion_of(truth, predicted, len(self.splits[0].schema.classes)).tolist()]

    def error_factor(self, rules: int) -> float:
        """On few examples a small program wins by chance more often than a large one does."""
        return float(max(self.most_rules / rules, 1) ** self.ranking.caution)

    def rank(self, splits: Sequence[SequenceExamples], logits: Any) -> float:
        truth, ranking = np.concatenate([split.truth for split in splits]), self.ranking
        f1 = smooth_f1(truth, logits, ranking.softness, splits[0].schema.scores_first)
        if not ranking.brier:
            return f1
        error = min(brier_score(truth, scale * logits) for scale in ranking.scales)
        return (1 - ranking.brier) * f1 + ranking.brier * (1 - error)
