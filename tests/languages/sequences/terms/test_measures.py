from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.terms import plain_value

from progsmith.languages.sequences.terms.measures import DISTANCES, STATISTICS, Measure, measured
from progsmith.languages.sequences.terms.pool import Pool, Series, standardised

MEASURES = st.builds(
    partial(Measure, step=1, shape=()),
    st.sampled_from(STATISTICS),
    st.integers(0, 1),
    st.booleans(),
    st.tuples(st.integers(0, 60), st.integers(0, 100)),
    st.booleans(),
) | st.builds(
    partial(Measure, span=(), percent=False),
    st.sampled_from(DISTANCES),
    st.integers(0, 1),
    st.booleans(),
    step=st.integers(1, 9),
    shape=st.lists(st.floats(-3, 3), min_size=2, max_size=6).map(tuple),
)


@given(MEASURES, st.integers(0, 10**6), st.integers(1, 40))
def test_a_term_has_its_plain_twins_value_whatever_the_padding(measure, seed, longest):
    rng = np.random.default_rng(seed)
    frames, lengths = rng.normal(5, 2, (6, longest, 2)), rng.integers(1, longest + 1, 6)
    unpadded = (
        series[:end, measure.column].tolist() for series, end in zip(frames, lengths, strict=True)
    )
    expected = [plain_value(measure, values) for values in unpadded]
    assert measured([measure], frames, lengths)[:, 0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e6, 0.01), (0, 1e-30), (1e60, 1e59)])
@pytest.mark.parametrize("shortest", [3, 40])
def test_the_pool_has_each_terms_value_in_any_units(offset, scale, shortest):
    rng = np.random.default_rng(0)
    series = Series(rng.normal(offset, scale, (20, 40, 2)), rng.integers(shortest, 41, 20))
    pool = Pool.draw(series, 200, rng)
    assert {measure.statistic for measure in pool.measures} == {*STATISTICS, *DISTANCES}
    expected = standardised(measured(pool.measures[::7], series.frames, series.lengths))
    np.testing.assert_allclose(pool.values[:, ::7], expected, atol=0.03)
