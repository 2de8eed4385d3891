"""What screening offers to the search, and where the grammar finds it.

Rules name terms by rank, so one grammar serves every fold, though each has its own terms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.settings import setting
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.windows import WindowTerm

LEADERS, STATISTICS, FACTORS = 2, 3, 2
"""Graphs get the sums' first terms, the first among statistics, and those ones' best factors."""
SINGLES = LEADERS + STATISTICS + FACTORS


@dataclass(frozen=True)
class TermSettings:
    most: int = setting(12, "Terms in the largest sum. 0 omits terms.", high=1000)
    shapes: int = setting(
        3000, "Shapes that are screened. With 0, every term is a statistic.", high=100_000
    )

    @property
    def sizes(self) -> list[int]:
        """The numbers of terms in the sums: 1, 2, 3, 4, 6, 8, 12 and so on."""
        ladder = {base * 2**doublings for base in (1, 3) for doublings in range(10)}
        return sorted(size for size in {*ladder, self.most} if 0 < size <= self.most)


@dataclass(frozen=True)
class Offer:
    measures: Sequence[Measure | WindowTerm]
    mean: Floats
    spread: Floats
    singles: list[int]
    """The positions of the terms that graphs get."""
    sums: Mapping[int, Floats]
    """By size: for each output, weights on the first standardised terms, and then a bias."""

    def columns(self, values: Floats) -> Floats:
        """Return what training reads, from the terms' values: the singles, then each sum."""
        standard = (values - self.mean) / self.spread
        sums = (standard[:, : w.shape[1] - 1] @ w[:, :-1].T + w[:, -1] for w in self.sums.values())
        return np.hstack([standard[:, self.singles], *sums])
