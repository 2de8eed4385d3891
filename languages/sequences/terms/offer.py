"""What screening offers to the search, and where the grammar finds it.

Rules name terms by rank, so one grammar serves every fold, though each has its own terms.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.settings import setting
from progsmith.languages.sequences.terms.fitting import Goal, standardised, weighed
from progsmith.languages.sequences.terms.measures import Measure

SINGLES, GATES = 7, 3
TRAINED = (2, 4, 6)
"""The sizes of the sums that a graph may train further, as parts of a larger program."""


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


class Leaf(NamedTuple):
    """Some terms of one of an offer's lists, and where training finds them."""

    name: str
    source: str
    ranks: range
    columns: range
    """Those of the terms, if it has weights of its own."""
    summed: range = range(0)
    """Those of the sum as screening weighed it, to which any weights of its own are added."""


def leaves_of(sizes: Sequence[int], width: int) -> Iterator[Leaf]:
    """The columns are in the order of `Offer.columns`."""
    for rank in range(SINGLES):
        yield Leaf(f"term:{rank + 1}", "singles", range(rank, rank + 1), range(rank, rank + 1))
    yield Leaf("singles", "singles", range(SINGLES), range(SINGLES))
    for size in (1, GATES) if width == 1 else ():
        yield Leaf(f"gate:{size}", "gates", range(size), range(SINGLES, SINGLES + size))
    end = SINGLES + GATES
    for size in sizes:
        summed, name = range(end, end := end + width), f"sum:{size}"
        yield Leaf(name, name, range(size), range(0), summed)
        if width == 1 and size in TRAINED:
            yield Leaf(f"terms:{size}", name, range(size), range(end, end := end + size), summed)


@dataclass(frozen=True)
class Offer:
    measures: Sequence[Measure]
    values: Floats
    """Examples x measures, for held-out examples too."""
    mean: Floats
    spread: Floats
    """Infinite for a term that never varies."""
    lists: Mapping[str, list[int]]
    """The positions of the terms that screening chose for each purpose."""
    sums: Mapping[str, Floats]
    """For each output, a weight on each standardised term of a list, and then a bias."""

    @classmethod
    def of(
        cls,
        chosen: Mapping[str, list[Measure]],
        measure: Callable[[Measure], Floats],
        train: Integers,
        goal: Goal,
        decay: float,
    ) -> "Offer":
        """`measure` gives a term's value for every example, and `goal` is of the `train` rows."""
        measures = list(dict.fromkeys(term for terms in chosen.values() for term in terms))
        lists = {name: [*map(measures.index, terms)] for name, terms in chosen.items()}
        values = np.array([*map(measure, measures)])
        standard = standardised(known := values[:, train])
        spread = np.where(standard.any(axis=1), known.std(axis=1), np.inf)
        names = sorted((name for name in lists if "sum" in name), key=lambda name: len(lists[name]))
        sums = {name: weighed(goal, standard[lists[name]], decay) for name in names}
        return cls(measures, values.T, known.mean(axis=1), spread, lists, sums)

    def summed(self, name: str, rows: Integers) -> Floats:
        """Return a sum's examples x outputs."""
        return np.asarray(
            self._terms(name, rows) @ self.sums[name][:, :-1].T + self.sums[name][:, -1]
        )

    def columns(self, rows: Integers) -> Floats:
        """Return what training reads of some examples."""
        parts = [self._terms("singles", rows), self._terms("gates", rows)]
        for name, weights in self.sums.items():
            parts.append(self.summed(name, rows))
            if len(weights) == 1 and len(self.lists[name]) in TRAINED:
                parts.append(self._terms(name, rows))
        return np.hstack(parts)

    def weights(self, leaf: Leaf, parameters: Floats) -> Floats:
        """Return a row for each output: a weight on every standardised measure, and then a bias."""
        own = parameters.reshape(-1, len(leaf.ranks) + 1) if leaf.columns else 0
        rows = own + (self.sums[leaf.source] if leaf.summed else np.zeros(1))
        places = [*(self.lists[leaf.source][rank] for rank in leaf.ranks), -1]
        return np.asarray(rows @ np.eye(len(self.measures) + 1)[places])

    def _terms(self, name: str, rows: Integers) -> Floats:
        terms = self.lists[name]
        return (self.values[:, terms][rows] - self.mean[terms]) / self.spread[terms]
