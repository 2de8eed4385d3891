"""Classes of sequences, as a cross-validated problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.sequences.metrics import brier_score, f1_of, smooth_f1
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
        counts = [
            split.confusion(self.held_out_logits(program, copy))
            for copy, split in enumerate(self.scored_splits)
        ]
        total: list[list[int]] = np.sum(counts, axis=0).tolist()
        return total

    def held_out_logits(self, program: Term, copy: int) -> Any:
        """Return a row for each label, from the program as it is printed."""
        return self.splits[copy].logits(self.expression(program, copy))

    def error_factor(self, rules: int) -> float:
        """On few examples a small program wins by chance more often than a large one does."""
        return float(max(self.most_rules / rules, 1) ** self.ranking.caution)

    def rank(self, splits: Sequence[SequenceExamples], logits: Any) -> float:
        truth, ranking = np.concatenate([split.truth for split in splits]), self.ranking
        f1 = smooth_f1(truth, logits, ranking.softness, splits[0].schema.scores_first)
        error = min(brier_score(truth, scale * logits) for scale in ranking.scales)
        return (1 - ranking.brier) * f1 + ranking.brier * (1 - error)
