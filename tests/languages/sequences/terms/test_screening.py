from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from progsmith.data.sequences.arrays import checked
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.fitting import Goal, standardised, weighed
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.terms.moving import moved_shape, moved_statistic
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.terms.pool import Series
from progsmith.languages.sequences.terms.screening import Candidates, Pick, Stepwise, screened
from progsmith.languages.sequences.terms.whole import WholeSeries

DECAY = 0.3


def goal_of(labels):
    return Goal(1.0 * labels[None], np.ones(len(labels)))


def judge_of(labels):
    return Stepwise(np.zeros((1, len(labels)), np.float32), goal_of(labels), DECAY).judge([])


def chosen(values, labels, **options):
    values = standardised(values)
    pool = Candidates(values, lambda at, _: Pick(at, at, values[at]), len(values), range(10))
    return screened(pool, goal_of(labels), [1, 2, 3], 0.001, **options)


@pytest.mark.parametrize("seed", range(5))
def test_a_terms_gain_is_the_fall_in_ridge_regressions_loss(seed):
    rng = np.random.default_rng(seed)
    pool = standardised(rng.normal(size=(12, 4)) @ rng.normal(size=(4, 30)) + rng.random((12, 30)))
    targets = standardised(rng.normal(size=(2, 30))).astype(float)
    judge = Stepwise(pool, Goal(targets, np.ones(30), True), DECAY).judge([*pool[:3]])

    def loss(rows):
        x = pool[rows].astype(float)
        weights = np.linalg.solve(x @ x.T / 30 + DECAY * np.eye(len(rows)), x @ targets.T / 30).T
        return ((targets - weights @ x) ** 2).sum() / 30 + DECAY * (weights**2).sum()

    expected = [loss([0, 1, 2]) - loss([0, 1, 2, row]) for row in range(3, 12)]
    assert judge.gains(pool[3:]) == pytest.approx(expected, abs=1e-4)
    nudges = 0.01 * standardised(rng.normal(size=(20, 30)))
    ahead, behind = (judge.gains(standardised(pool[5] + side * nudges)) for side in (1, -1))
    assert np.corrcoef(nudges @ judge.ascent(pool[5]), ahead - behind)[0, 1] > 0.999


def test_a_sum_is_logistic_regression_and_keeps_few_terms_for_each_class():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20, 200))
    labels = (values[:3] + rng.normal(size=(3, 200))).argmax(axis=0)
    plain = LogisticRegression(C=1, tol=1e-8).fit(values.T, labels == 0)
    [found] = weighed(goal_of(labels == 0), values, 1 / 200)
    assert found == pytest.approx([*plain.coef_[0], *plain.intercept_], abs=0.01)
    several = weighed(Goal(np.eye(3)[labels].T, np.ones(200)), values, 1 / 200)[:, :-1]
    assert (several != 0).sum(axis=1).max() <= 8
    assert several.argmax(axis=1).tolist() == [0, 1, 2]


def test_a_swap_drops_a_term_that_later_ones_made_idle():
    rng = np.random.default_rng(0)
    values = rng.random((30, 3000))
    values[0] = (values[7] + values[19]) / 2 + rng.normal(0, 0.1, 3000)
    labels = 20 * (values[7] + values[19] - 1) + rng.logistic(0, 1, 3000) > 0
    assert 0 in chosen(values, labels)["sum:2"]
    assert set(chosen(values, labels, swaps=True)["sum:3"]) > {7, 19}


def test_two_terms_that_are_useless_alone_are_offered_for_their_product():
    values = np.random.default_rng(0).normal(size=(500, 400))
    found = chosen(values, values[4] * values[321] > 0)
    assert {4, 321} <= set(found["singles"])
    assert not {4, 321} & set(found["sum:3"])


def test_a_span_and_a_level_move_to_where_they_matter():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    frames = rng.normal(size=(400, 100, 1))
    frames[labels == 1, 28:60] += 0.5
    series = Series(frames, np.full(400, 100))
    starts = Measure("mean", 0, span=(20, 60)), Measure("share", 0, span=(28, 60), level=-2)
    span, level = (moved_statistic(s, series, series.channels, judge_of(labels))[0] for s in starts)
    assert span.span == (28, 60)
    assert level.level > -2


def test_a_shape_cut_from_a_noisy_series_moves_towards_the_true_one():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    frames, true = rng.normal(0, 0.5, (200, 40, 1)), np.array([0, 1, 2, 1, 0, -1.0])
    for example, first in zip(np.flatnonzero(labels), rng.integers(34, size=100), strict=True):
        frames[example, first : first + 6, 0] += true
    start = Measure("min", 0, match="distance", shape=tuple(true + rng.normal(0, 0.7, 6)))
    channels = Series(frames, np.full(200, 40)).channels
    moved, _ = moved_shape(start, channels, 1, judge_of(labels))
    after, before = (np.corrcoef(term.of(channels)[:, 0], labels)[0, 1] for term in (moved, start))
    assert after < before
    assert np.corrcoef(moved.shape, true)[0, 1] > np.corrcoef(start.shape, true)[0, 1]


def test_held_out_labels_have_no_say_in_what_is_offered():
    rng, rows = np.random.default_rng(0), np.arange(30)
    data = checked(rng.normal(size=(40, 30, 2)), np.arange(40) % 2)
    flipped = replace(data, labels=np.r_[data.labels[:30], 1 - data.labels[30:]])
    offer, other = (
        WholeSeries(SeriesSchema.of(data), each, np.ones(2))
        .screening(TermSettings(), 0)
        .offer(rows)
        for each in (data, flipped)
    )
    assert offer.measures == other.measures
    assert (offer.sums["sum:12"] == other.sums["sum:12"]).all()
    # A shape that was cut from a held-out series would fit that one best.
    cut = [at for at, term in enumerate(offer.measures) if term.match and term.statistic == "min"]
    assert cut and (offer.values[:, cut].argmin(axis=0) < 30).all()
