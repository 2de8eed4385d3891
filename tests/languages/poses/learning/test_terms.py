"""The pool of terms, the choice among them, and the ranking of programs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_curve

from progsmith.languages.poses.features.catalogue import catalogue, measures_of
from progsmith.languages.poses.features.signals import Signals
from progsmith.languages.poses.learning.pool import Pool
from progsmith.languages.poses.learning.problem import average_precision, best_f1
from progsmith.languages.poses.learning.screening import Stepwise
from progsmith.languages.poses.programs.runtime import bounded, reach_of, term_values
from progsmith.languages.sequences.windows import parse_windows


@pytest.mark.parametrize("seed", range(3))
def test_the_pool_holds_what_prediction_computes(seed):
    rng, recipe = np.random.default_rng(seed), {"sensor": True, "parts": ["v"]}
    values = 1000 + rng.normal(0, 1, (1, 300)).cumsum(axis=1)
    values[0, 100:130] = np.nan
    signals = Signals(recipe, values, 25, np.isfinite(values[0]))
    features = np.array([measure(signals) for measure in measures_of(signals)])
    windows = parse_windows(
        "share_over_1ms share_over_900ms share_over_99000ms max_over_300ms deviation_over_500ms"
    )
    pool, frames = Pool(catalogue(recipe), windows, features), np.array([0, 3, 115, 299])
    schema = pool.schema
    found = pool.restored(pool.measured(signals, frames), range(len(pool.terms)))
    for values, (statistic, milliseconds, column, limit) in zip(found.T, pool.terms, strict=True):
        feature = bounded(features[column], vars(schema), column)
        plain = term_values(feature, statistic, reach_of(milliseconds, 25), limit)[frames]
        assert values == pytest.approx(
            plain, abs=0.005 * (1 if statistic == "share" else schema.spread[column])
        )


def test_screening_finds_the_planted_terms_and_weighs_them_by_logistic_regression():
    rng = np.random.default_rng(0)
    pool = rng.random((30, 3000))
    pool[0] = (pool[7] + pool[19]) / 2 + rng.normal(0, 0.05, 3000)
    pool = pool.astype(np.float16)
    positive = 9 * (pool[7] + pool[19] - 1) + rng.logistic(0, 1, 3000) > 0
    one, two = Stepwise(pool, positive, np.ones(3000), bouts=60).sums([1, 2])
    assert one.terms == [0]
    inputs = pool[two.terms].T.astype(float)
    plain = LogisticRegression(C=1 / 3, tol=1e-8).fit(inputs, positive)
    assert two.logits(pool) == pytest.approx(plain.decision_function(inputs), abs=0.01)
    *_, three = Stepwise(pool, positive, np.ones(3000), bouts=6000).sums([1, 2, 3])
    assert {7, 19} < set(three.terms)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(1, 9)), max_size=30))
def test_rankings_are_scored_as_scikit_learn_scores_them(rows):
    scores, positive, weights = map(np.array, zip(*rows, (2, True, 1), strict=True))
    plain = average_precision_score(positive, scores, sample_weight=weights)
    assert average_precision(scores, positive, weights) == pytest.approx(plain)
    precision, recall, _ = precision_recall_curve(positive, scores, sample_weight=weights)
    plain = (2 * precision * recall / (precision + recall).clip(min=1e-12)).max()
    assert best_f1(scores, positive, weights) == pytest.approx(plain)
