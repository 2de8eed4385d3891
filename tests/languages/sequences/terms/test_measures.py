import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.terms import plain_value

from progsmith import InputError
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.fitting import standardised
from progsmith.languages.sequences.terms.measures import MATCHES, STATISTICS, Measure, measured
from progsmith.languages.sequences.terms.pool import Pool, Series
from progsmith.languages.sequences.terms.words import term_in_words
from progsmith.languages.sequences.text import measure_text

SCHEMA = SeriesSchema(["change", "step"], True, {}, [0, 1], False, [], [], [], [])


@st.composite
def terms(draw):
    term = Measure(draw(st.sampled_from(STATISTICS)), draw(st.integers(0, 1)), draw(st.booleans()))
    if match := draw(st.sampled_from(["", "", *MATCHES])):
        statistic = draw(st.sampled_from(["share", "where", "max" if match == "swing" else "min"]))
        shape = np.random.default_rng(draw(st.integers(0, 99))).normal(size=draw(st.integers(3, 6)))
        term = term._replace(statistic=statistic, match=match, shape=(*shape.tolist(),))
        term = term._replace(step=draw(st.integers(1, 9)), dilated=draw(st.booleans()))
    else:
        span = draw(st.tuples(st.integers(0, 60), st.integers(0, 100)))
        term = term._replace(span=span, percent=draw(st.booleans()))
    extras = {"share": {"level": draw(st.sampled_from([0.3, 1.2, 5.5]))}, "power": {"period": 5}}
    return term._replace(**(extras | {"correlation": {"other": 1}}).get(term.statistic, {}))


def parsed(text):
    return parse(f"sum[1*t1] where t1 = {text}", SCHEMA)["terms"][0]


@settings(max_examples=300)
@given(terms(), st.integers(0, 10**6), st.integers(1, 40))
def test_a_term_has_its_plain_twins_value_whatever_the_padding(term, seed, longest):
    rng = np.random.default_rng(seed)
    frames, lengths = rng.normal(5, 2, (6, longest, 2)), rng.integers(1, longest + 1, 6)
    expected = [
        plain_value(term, *series[:end, [term.column, term.other]].T.tolist())
        for series, end in zip(frames, lengths, strict=True)
    ]
    assert measured([term], frames, lengths)[:, 0] == pytest.approx(expected, abs=1e-4)
    assert parsed(measure_text(term, SCHEMA.names)) == term


def test_a_power_is_the_size_of_its_own_rhythm_and_of_no_other():
    waves = 7 + 2 * np.sin(2 * np.pi * np.arange(600) / np.array([[12], [4], [40]]))
    found = measured([Measure("power", 0, period=12)], waves[..., None], np.full(3, 600))
    assert found[:, 0] == pytest.approx([2**0.5, 0, 0], abs=0.1)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e6, 0.01), (0, 1e-30), (1e60, 1e59)])
@pytest.mark.parametrize("shortest", [3, 40])
def test_the_pool_has_each_terms_value_in_any_units(offset, scale, shortest):
    rng = np.random.default_rng(0)
    series = Series(rng.normal(offset, scale, (20, 40, 2)), rng.integers(shortest, 41, 20))
    pool = Pool.joined([*series.statistics(), *series.shapes(400, rng)])
    some = [pool.measure(at) for at in range(0, len(pool.terms), 5)]
    some = [term._replace(shape=tuple(term.shape)) for term in some]
    assert {term.statistic for term, _ in pool.terms} == {*STATISTICS, "where"}
    assert {(term.match, term.dilated) for term in some} > {(match, False) for match in MATCHES}
    signs = [[-1 if term.match and term.statistic == "max" else 1] for term in some]
    expected = standardised(measured(some, series.frames, series.lengths).T) * signs
    errors = np.abs(pool.values[::5] - expected).max(axis=1)
    # In single precision, a near tie can move a piece across a level, or the best place.
    is_counted = np.array([bool(t.match) and t.statistic in ("share", "where") for t in some])
    assert errors[~is_counted].max() < 0.03
    assert (errors[is_counted] < 0.03).mean() > 0.9


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("slope(step[10:20])", "the slope of step, in frames 10 to 19"),
        ("share(change(step) < 2.5)", "the share of the time that the change in step is under 2.5"),
        ("power(step, period 8)", "the strength of a rhythm of about 8 frames in step"),
        ("correlation(step, change)", "the correlation of step with change"),
        (
            "share(distance(step, every 3, [0, 1, 2, 0]) < 0.5)",
            "the share of the time that step is within 0.5 of a shape that rises and falls over "
            "12 frames",
        ),
        (
            "where(swing(step, step 1, [1, 0, -1]))",
            "the frame from which step is most like a shape that falls over 3 frames",
        ),
    ],
)
def test_each_kind_of_term_has_a_reading(text, words):
    assert term_in_words(parsed(text), SCHEMA.names.__getitem__) == words


@pytest.mark.parametrize(
    "text",
    [
        *("step", "change(step)", "swing(step, step 1, [1, 2])", "mean(mean(step))", "where(step)"),
        *(
            "share(step)",
            "mean(step < 1)",
            "power(step)",
            "power(step, period 0)",
            "mean(step, step)",
        ),
        *("correlation(step)", "mean(distance(step, step 1, [1, 2]))", "mean_over_5ms(step[1:2])"),
        *("distance(step, step 0.5, [1, 2])", "mean(step[-1:2])", "mean(change(change(step)))"),
    ],
)
def test_a_term_that_means_nothing_is_refused_with_its_place(text):
    with pytest.raises(InputError, match=r"Program, character \d+"):
        parsed(text)
