"""Classes of sequences, as a cross-validated problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.sequences.examples import DataSettings, SequenceExamples
from progsmith.languages.sequences.folded import Folded
from progsmith.languages.sequences.metrics import brier_score, f1_of, smooth_f1
from progsmith.languages.sequences.problem import SeriesProblem


@dataclass(frozen=True)
class CrossValidation(Folded[SequenceExamples]):
    settings: DataSettings
    most_rules: int

    def spell(self, program: Term) -> tuple[str, float]:
        confusion = self.splits[0].schema.for_scoring(np.array(self.confusion(program)))
        return self.text(program), f1_of(confusion)

    def confusion(self, program: Term) -> list[list[int]]:
        counts = [
            split.confusion(split.notation.expression(self.copies.term(program, copy)))
            for copy, split in enumerate(self.scored_splits)
        ]
        total: list[list[int]] = np.sum(counts, axis=0).tolist()
        return total

    def doubt(self, rules: int) -> float:
        """On few examples a small program wins by luck more often than a large one does."""
        return float(max(self.most_rules / rules, 1) ** self.settings.caution)

    def rank(self, problems: Sequence[SeriesProblem], logits: Any) -> float:
        labels = np.concatenate([problem.ranking_labels for problem in problems])
        brier, scores_first = self.settings.brier, self.splits[0].schema.scores_first
        f1 = smooth_f1(labels, logits, self.settings.softness, scores_first)
        return (1 - brier) * f1 + brier * (1 - brier_score(labels, logits))
