"""Programs of terms, as a user of the estimator meets them."""

import re
import runpy

import numpy as np
import pytest
from reference.data_sets import events

from progsmith import InputError, SequenceClassifier
from progsmith.data.sequences.arrays import checked
from progsmith.jobs.series.sequences.methods import METHODS
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import to_lines, to_text

NAMES, UNITS = ["where", 'a, "b"'], ["m/s", "g"]
TERMS_ALONE = METHODS["short"].settings | {"method": "short"}
"""Noise gives terms no lead, so by default it would get the slow search on frames too."""


def fitted(data, **options):
    model = SequenceClassifier(feature_names=NAMES, units=UNITS, **options)
    return model.fit(data.frames, data.labels, data.lengths)


@pytest.fixture(scope="module")
def model():
    return fitted(events(60, 0, uneven=True))


def test_a_shape_is_found_wherever_it_lies_and_the_score_holds_on_new_series(model):
    test = events(300, 1, uneven=True)
    accuracy = model.score(test.frames, test.labels, lengths=test.lengths)
    low, high = model.validation_["validation_interval"]
    assert accuracy > 0.9
    assert low < accuracy <= high
    assert model.validation_["one_answer"] == pytest.approx(1 / 6)
    assert model.validation_["validation_labels"] == 60


def test_random_labels_validate_at_chance_though_the_program_fits_them():
    rng = np.random.default_rng(0)
    frames, labels = rng.normal(size=(60, 50, 1)), np.arange(60) % 3
    model = SequenceClassifier(settings=TERMS_ALONE).fit(frames, labels)
    assert (model.predict(frames, rules=12) == labels).mean() > 0.9
    assert max(row["score"] for row in model.table_) < 0.55


def test_the_table_runs_from_one_term_and_each_class_has_a_named_rule(model):
    sizes = [row["terms"] for row in model.table_]
    assert sizes[0] == 1
    assert 8 < sizes[-1] <= 12
    assert re.findall(r"(?:\[|; )(\w+): ", model.table_[-1]["program"]) == ["bump", "calm", "dip"]


def test_one_term_of_two_classes_is_a_threshold_in_the_users_unit():
    rng = np.random.default_rng(0)
    level = rng.uniform(20, 40, 200)
    frames = level[:, None, None] + rng.normal(0, 0.1, (200, 10, 1))
    model = SequenceClassifier(feature_names=["heat"], units=["°C"], settings={"terms.shapes": 0})
    program = model.fit(frames, np.where(level > 30, "hot", "cool")).table_[0]["program"]
    found = re.search(r'\(t1 - ([\d.]+) "°C"\)|share\(heat.* < ([\d.]+)\)', program)
    assert program.startswith("sum[hot: ")
    assert float(found[1] or found[2]) == pytest.approx(30, abs=0.5)


def test_within_a_few_seeds_the_search_finds_an_if_that_no_sum_can_say():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(1400, 3))
    frames = levels[:, None] + rng.normal(0, 0.3, (1400, 30, 3))
    labels = np.where(levels[:, 0] > 0, levels[:, 1], levels[:, 2]) > 0
    models = (
        SequenceClassifier(settings=TERMS_ALONE, random_state=s).fit(frames[:400], labels[:400])
        for s in range(3)
    )
    model = next(model for model in models if model.program_.startswith("if sum["))
    assert model.score(frames[400:], labels[400:]) > 0.88


def test_every_row_prints_parses_and_exports_alike(model, tmp_path):
    data = events(30, 1, uneven=True)
    schema = SeriesSchema.of(checked(data.frames, data.labels, names=NAMES))
    for row in model.table_:
        root = parse(row["program"], schema)
        assert to_text(root, NAMES) == row["program"]
        assert parse("\n".join(to_lines(root, NAMES, 30)), schema) == root
        model.export(tmp_path / "model.py", rules=row["rules"])
        exported = runpy.run_path(str(tmp_path / "model.py"))["predict"]
        expected = model.predict(data.frames, data.lengths, rules=row["rules"])
        assert (exported(data.frames, data.lengths) == expected).all()


def test_the_terms_evidence_adds_up_to_the_winners_lead(model):
    data, count = events(10, 1, uneven=True), model.table_[-1]["terms"]
    chances = np.sort(model.predict_proba(data.frames, data.lengths, rules=12))
    for terms, (_, second, first) in zip(
        model.explain(data.frames, data.lengths, rules=12), chances, strict=True
    ):
        assert [term["name"] for term in terms] == [f"t{at}" for at in range(1, count + 1)]
        assert sum(term["evidence"] for term in terms) == pytest.approx(np.log(first / second))
        assert sum(abs(term["share"]) for term in terms) == pytest.approx(1)


def test_a_brief_event_is_found_in_ten_thousand_frames():
    train, test = events(30, 0, frames=10_000), events(60, 1, frames=10_000)
    assert fitted(train).score(test.frames, test.labels) > 0.85


@pytest.mark.parametrize("frames", [np.ones((8, 20, 2)), np.arange(8.0).reshape(8, 1, 1)])
def test_series_that_are_constant_or_of_one_frame_still_give_a_program(frames):
    model = SequenceClassifier().fit(frames, np.arange(8) >= 3)
    assert model.score(frames, np.arange(8) >= 3) >= 5 / 8
    assert len(model.explain(frames)) == 8


@pytest.mark.parametrize("size", [3, 4, 7])
def test_a_handful_of_series_are_each_held_out_once(size):
    data = events(size, 0)
    model = SequenceClassifier(settings=TERMS_ALONE).fit(data.frames, np.arange(size) % 2)
    assert model.validation_["validation_labels"] == size


def test_the_papers_preset_has_no_terms():
    changes = {"preset": "paper", "program.depth": 2}
    assert "sum[" not in fitted(events(30, 0), settings=changes).program_


def test_units_must_match_the_features():
    with pytest.raises(InputError, match="1 units, but the data has 2 features"):
        SequenceClassifier(units=["g"]).fit(np.ones((4, 3, 2)), [0, 1, 0, 1])


@pytest.mark.parametrize("rare", ["fall", "zoom"])
def test_noise_is_scored_on_its_rare_class_wherever_that_sorts(rare):
    noise, labels = np.random.default_rng(0).normal(size=(200, 12, 2)), np.full(200, "walk")
    labels[::10] = rare
    found = SequenceClassifier(settings=TERMS_ALONE).fit(noise, labels).validation_
    assert found["validation_interval"][0] < found["one_answer"] == pytest.approx(2 / 11)
