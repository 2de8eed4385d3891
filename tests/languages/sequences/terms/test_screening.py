from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from progsmith.data.sequences.arrays import checked
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.terms.pool import Series, standardised
from progsmith.languages.sequences.terms.refining import refined_shape, refined_span
from progsmith.languages.sequences.terms.screening import Screening
from progsmith.languages.sequences.terms.selection import Selection
from progsmith.languages.sequences.terms.sums import fit_sum

RIDGE = 0.3


def selection_for(labels, pool=None):
    pool = np.zeros((len(labels), 1), np.float32) if pool is None else pool
    return Selection(pool, np.eye(labels.max() + 1, dtype=np.float32)[labels], RIDGE)


@pytest.mark.parametrize("seed", range(5))
def test_a_terms_gain_is_the_fall_in_ridge_regressions_loss(seed):
    rng = np.random.default_rng(seed)
    pool = standardised(rng.normal(size=(30, 4)) @ rng.normal(size=(4, 12)) + rng.random((30, 12)))
    selection = selection_for(np.arange(30) % 3, pool)
    targets = selection.residual

    def loss(columns):
        x = pool[:, columns].astype(float)
        weights = np.linalg.solve(x.T @ x + 30 * RIDGE * np.eye(len(columns)), x.T @ targets)
        return ((targets - x @ weights) ** 2).sum() + 30 * RIDGE * (weights**2).sum()

    for column in range(3):
        selection.add(pool[:, column])
    expected = [loss([0, 1, 2]) - loss([0, 1, 2, column]) for column in range(3, 12)]
    assert selection.gains()[3:] == pytest.approx(expected, abs=1e-4)
    values, nudge = pool[:, 5], 0.01 * standardised(rng.normal(size=30))
    ahead, behind = (selection.gain(standardised(values + side * nudge)) for side in (1, -1))
    assert selection.slope(values) @ nudge == pytest.approx((ahead - behind) / 2, abs=1e-5)


def test_a_sum_is_logistic_regression_and_keeps_few_terms_for_each_class():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(100, 8))
    labels = (values[:, :3] + rng.normal(size=(100, 3))).argmax(axis=1)
    targets = np.eye(3)[labels] / 100
    expected = LogisticRegression(C=1).fit(values, labels).coef_
    found = fit_sum(values, targets, 8)[:, :-1]
    np.testing.assert_allclose(found[found != 0], expected[found != 0], atol=0.05)
    assert np.abs(expected[found == 0]).max() < 0.15
    assert ((fit_sum(values, targets, 1)[:, :-1] != 0) == np.eye(3, 8)).all()


def test_a_span_moves_onto_the_frames_that_matter():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    frames = rng.normal(size=(400, 100, 1))
    frames[labels == 1, 30:60] += 0.5
    series, start = Series(frames, np.full(400, 100)), Measure("mean", 0, span=(20, 60))
    moved, _ = refined_span(start, series, series.signal(start), selection_for(labels), 0.25)
    assert moved.span == (30, 60)


def test_a_shape_cut_from_a_noisy_series_moves_towards_the_true_one():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    frames, true = rng.normal(0, 0.5, (200, 40, 1)), np.array([0, 1, 2, 1, 0, -1.0])
    for example, first in zip(np.flatnonzero(labels), rng.integers(34, size=100), strict=True):
        frames[example, first : first + 6, 0] += true
    start = Measure("distance", 0, shape=tuple(true + rng.normal(0, 0.7, 6)))
    signal = start.signal(frames, np.full(200, 40))
    moved, _ = refined_shape(start, signal, 1, selection_for(labels), 1.0)
    assert np.corrcoef(moved.of(signal), labels)[0, 1] < np.corrcoef(start.of(signal), labels)[0, 1]
    assert np.corrcoef(moved.shape, true)[0, 1] > np.corrcoef(start.shape, true)[0, 1]


def test_held_out_labels_have_no_say_in_what_is_offered():
    rng, rows = np.random.default_rng(0), np.arange(30)
    data = checked(rng.normal(size=(40, 30, 2)), np.arange(40) % 2)
    screening = Screening.of(SeriesSchema.of(data), data, np.ones(2), TermSettings(), rng)
    flipped = replace(data, labels=np.r_[data.labels[:30], 1 - data.labels[30:]])
    offer, other = screening.offer(rows)[0], replace(screening, data=flipped).offer(rows)[0]
    assert offer.measures == other.measures
    assert (offer.sums[12] == other.sums[12]).all()
    assert not screening.pool.within(rows)[:, screening.pool.sources >= 30].any()
