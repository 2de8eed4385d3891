"""The pool of terms, and the ranking of programs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.terms import plain_value
from sklearn.metrics import average_precision_score, precision_recall_curve

from progsmith.languages.poses.features.catalogue import catalogue, measures_of
from progsmith.languages.poses.features.signals import Signals
from progsmith.languages.poses.learning.pool import Pool, scale_of
from progsmith.languages.poses.learning.problem import average_precision, best_f1
from progsmith.languages.poses.programs.runtime import bounded
from progsmith.languages.sequences.windows import parse_windows


@pytest.mark.parametrize("seed", range(2))
def test_the_pool_holds_each_terms_plain_value(seed):
    rng, recipe = np.random.default_rng(seed), {"sensor": True, "parts": ["v", "w"]}
    values = 1000 + rng.normal(0, 1, (2, 300)).cumsum(axis=1)
    values[0, 100:130] = np.nan
    signals = Signals(recipe, values, 25, np.isfinite(values[0]))
    features = np.array([measure(signals) for measure in measures_of(signals)])
    windows = parse_windows(
        "share_over_1ms share_over_900ms share_over_99000ms max_over_300ms deviation_over_500ms "
        "slope_over_400ms power_over_800ms correlation_over_9000ms"
    )
    pool, frames = Pool(catalogue(recipe), windows, features), np.array([0, 3, 115, 299])
    stored, schema = pool.measured(signals, frames), pool.schema
    features = [bounded(feature, vars(schema), column) for column, feature in enumerate(features)]
    for term in pool.terms:
        reach, plain = round(term.milliseconds / 2000 * 25), []
        whole = term._replace(milliseconds=0, period=term.period * 25 / 1000)
        for at in frames:
            spanned = whole._replace(span=(max(at - reach, 0), at + reach + 1))
            value = plain_value(spanned, *(features[c].tolist() for c in (term.column, term.other)))
            plain.append(value * (25 if term.statistic == "slope" else 1))
        assert pool.restored(stored, term) == pytest.approx(
            plain, abs=0.002 * scale_of(term, schema)
        )


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.integers(1, 9)), max_size=30))
def test_rankings_are_scored_as_scikit_learn_scores_them(rows):
    scores, positive, weights = map(np.array, zip(*rows, (2, True, 1), strict=True))
    plain = average_precision_score(positive, scores, sample_weight=weights)
    assert average_precision(scores, positive, weights) == pytest.approx(plain)
    precision, recall, _ = precision_recall_curve(positive, scores, sample_weight=weights)
    plain = (2 * precision * recall / (precision + recall).clip(min=1e-12)).max()
    assert best_f1(scores, positive, weights) == pytest.approx(plain)
