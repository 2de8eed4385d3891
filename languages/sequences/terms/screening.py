"""Choose a few terms from the pool, by the labels of some examples alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.data.sequences.arrays import Sequences
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.scoring import chunks
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.terms.offer import (
    FACTORS,
    LEADERS,
    SINGLES,
    STATISTICS,
    Offer,
    TermSettings,
)
from progsmith.languages.sequences.terms.pool import Pool, Series, standardised
from progsmith.languages.sequences.terms.refining import refined_shape, refined_span
from progsmith.languages.sequences.terms.selection import Selection, Standardised
from progsmith.languages.sequences.terms.sums import fit_sum

_MOST_EXAMPLES = 2000
_MOST_FRAMES, _FEWEST_EXAMPLES = 4_000_000, 100
"""Long series are screened on fewer examples, to bound the memory of their pieces."""
_RIDGE = 0.7
"""More favours terms that agree with those chosen."""
_PER_CLASS = 8
"""Most terms in a class's rule, among several classes."""
_SPAN_REACH, _SHAPE_REACH = 0.15, 0.5
"""How far a span's end may move, in spans, and a shape, in deviations of its distance."""


@dataclass(frozen=True)
class Screening:
    """The pool is measured once, with no labels, and serves every fold."""

    schema: SeriesSchema
    data: Sequences
    class_weights: Floats
    settings: TermSettings
    sample: Integers
    series: Series
    pool: Pool

    @classmethod
    def of(
        cls,
        schema: SeriesSchema,
        data: Sequences,
        class_weights: Floats,
        settings: TermSettings,
        rng: np.random.Generator,
    ) -> "Screening":
        size = min(_MOST_EXAMPLES, max(_MOST_FRAMES // data.frames.shape[1], _FEWEST_EXAMPLES))
        sample = np.sort(data.interleaved(rng)[:size])
        series = Series(schema.clipped(data.take(sample)), data.lengths[sample])
        pool = Pool.draw(series, settings.shapes, rng)
        return cls(schema, data, class_weights, settings, sample, series, pool)

    def offer(self, rows: Integers) -> tuple[Offer, Sequences]:
        """Learn from these rows. Return the offer, and all the data with its terms measured."""
        targets = np.diag(self.class_weights)[self.schema.positions(self.data)[:, 0]]
        screened = np.flatnonzero(np.isin(self.sample, rows))
        measures, singles = self._choose(screened, targets[self.sample[screened]])
        data = with_terms(self.schema, self.data, measures)
        assert data.terms is not None
        values, targets = data.terms[rows], targets[rows] / targets[rows].sum()
        standard = standardised(values).astype(float)
        spread = np.where(standard.any(axis=0), values.std(axis=0), np.inf)
        sums = {
            size: fit_sum(standard[:, :size], targets, _PER_CLASS) for size in self.settings.sizes
        }
        return Offer(measures, values.mean(axis=0), spread, singles, sums), data

    def _choose(self, rows: Integers, targets: Floats) -> tuple[list[Measure], list[int]]:
        """Return the terms, with the sums' own first, and the positions of the singles."""
        pool = self.pool
        values, wanted = pool.within(rows), targets.astype(np.float32)
        summed = self._forward(Selection(values, wanted, _RIDGE), rows, self.settings.most)
        # A shape can mimic part of an `if` or a product, and so hide the terms that it is made of.
        plain = Selection(values[:, : np.sum(pool.sources < 0)], wanted, _RIDGE)
        statistics = self._forward(plain, rows, STATISTICS)
        gains = plain.gains_as_factors(np.transpose([*statistics.values()]))
        factors = [pool.measures[at] for at in np.argsort(-gains, kind="stable")[:FACTORS]]
        singles = [*[*summed][:LEADERS], *statistics, *factors]
        measures = list(dict.fromkeys([*summed, *singles]))
        return measures, np.resize([*map(measures.index, singles)], SINGLES).tolist()

    def _forward(
        self, selection: Selection, rows: Integers, count: int
    ) -> dict[Measure, Standardised]:
        """Add the best term, refined, again and again. Return each with its values."""
        pool, sources = self.pool, self.pool.sources_within(rows)
        is_open = ((sources >= 0) | (pool.sources < 0))[: selection.pool.shape[1]]
        chosen: dict[Measure, Standardised] = {}
        while len(chosen) < count and is_open.any():
            best = int(np.where(is_open, selection.gains(), -1).argmax())
            is_open[best] = False
            measure, values = self._refined(pool.measures[best], rows, sources[best], selection)
            if measure not in chosen:
                chosen[measure] = standardised(values)
                selection.add(chosen[measure])
        return chosen

    def _refined(
        self, measure: Measure, rows: Integers, source: int, selection: Selection
    ) -> tuple[Measure, Floats]:
        signal = self.series.signal(measure).take(rows)
        if measure.shape:
            return refined_shape(measure, signal, source, selection, _SHAPE_REACH)
        return refined_span(measure, self.series, signal, selection, _SPAN_REACH)


def with_terms(schema: SeriesSchema, data: Sequences, measures: Sequence[Any]) -> Sequences:
    parts = chunks(vars(schema) | {"program": {"terms": measures}}, data.frames, data.lengths)
    return replace(data, terms=np.vstack([inputs.terms for inputs in parts]))
