import json
import runpy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st

from progsmith.common.errors import InputError
from progsmith.data.sequences.arrays import checked
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.generate import SAMPLE_PROGRAM, mice
from progsmith.languages.sequences.metrics import confusion_of, f1_interval, f1_of
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import to_lines, to_text
from progsmith.languages.sequences.training.folded import ranking_outputs

DATA = mice(50, seed=0)
SCHEMA = SeriesSchema.of(DATA)
CLASSIFIER = Classifier(SCHEMA, SAMPLE_PROGRAM)


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), classes=st.sampled_from([2, 3]), per_frame=st.booleans())
def test_a_printed_program_parses_back_and_computes_what_was_trained(
    random_case, seed, classes, per_frame
):
    problem, network = random_case(seed, classes, per_frame, whole=True)
    schema, data = problem.splits[0].schema, problem.splits[0].data
    text, score = problem.spell(network.strongest(5))
    assert to_text(parse(text, schema), schema.names) == text
    classifier = Classifier(schema, text)
    assert parse("\n".join(to_lines(parse(text, schema), schema.names, 40)), schema) == parse(
        text, schema
    )
    assert classifier.evaluate(data)["f1"] == score
    trained = ranking_outputs(problem.runnable(network.layout), network.values, problem.splits[0])
    printed = classifier.logits(data)[schema.labelled(data)]
    np.testing.assert_allclose(printed, trained, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_an_export_predicts_the_same(random_case, tmp_path, seed):
    problem, network = random_case(seed, 2 + seed % 2, per_frame=seed > 3, whole=True)
    classifier = Classifier(problem.splits[0].schema, problem.spell(network.strongest(5))[0])
    (tmp_path / "model.py").write_text(classifier.source(), encoding="utf-8")
    exported, data = runpy.run_path(str(tmp_path / "model.py")), problem.splits[0].data
    assert (exported["predict"](data.frames, data.lengths) == classifier.predict(data)).all()
    assert exported["MODEL"]["names"] == list(data.names)


def test_an_export_imports_nothing_but_numpy(tmp_path):
    (tmp_path / "model.py").write_text(CLASSIFIER.source(), encoding="utf-8")
    script = (
        "import json, sys, numpy; before = set(sys.modules); import model;"
        "print(json.dumps([model.predict([[[8, 16, 4, 90, 8]]]).tolist(),"
        "sorted({m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True
    )
    labels, imported = json.loads(done.stdout)
    assert labels == ["social"]
    assert set(imported) <= {"model", "numpy"}


def test_negative_and_tiny_constants_parse():
    node = parse("fold(g[-1e-7*gap_cm + 0.5*acc - 2])", SCHEMA)
    assert to_text(node, SCHEMA.names) == "fold(g[-1e-07*gap_cm + 0.5*acc - 2.0])"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold(g[1*gap_mm])", "character 10: no feature is named 'gap_mm'. Did you mean 'gap_cm'"),
        ("fold(g[1*gap_cm]", "expected \\), not the end"),
        ("mean_last_5(g[1*acc])", "no feature is named 'acc'"),
        ("fold(fold(g[1]))", "'fold' is not a rule on a frame"),
        ("mode_last_5(g[1])", "Unknown window"),
        ("fold(g[1e999])", "expected a number"),
        ("threshold(" * 5000, "nested too deeply"),
        ("", "expected a name"),
        ("sum[1*t2] where t1 = max(gap_cm)", "t2 is not defined"),
        ("sum[other: 1*t1] where t1 = max(gap_cm)", "expected the class 'social'"),
        ("sum[1*t1] where t1 = maxi(gap_cm)", "Did you mean 'max'"),
        ("sum[1*t1] where t1 = max(gap_cm[1%:5])", "expected %"),
        ("sum[1*t1] where t1 = distance(gap_cm, step 0, [1])", "whole number of frames"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_program_gets_its_place_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, SCHEMA)


def test_a_window_of_a_feature_is_a_term_with_a_value_and_a_share():
    program = "add(max_last_3(g[2*(gap_cm - 9 cm)]), sum[1*(t1 - 8)]) where t1 = min(body_cm[0:4])"
    (named, window), *_ = Classifier(SCHEMA, program).explain(DATA)
    frames = DATA.frames[0, : DATA.lengths[0]]
    assert (named["term"], window["term"]) == ("min(body_cm[0:4])", "max_last_3(gap_cm)")
    assert (named["value"], window["value"]) == (frames[:4, 4].min(), frames[-3:, 0].max())
    assert abs(window["evidence"]) == pytest.approx(2 * abs(window["value"] - 9))


def test_a_feature_in_another_unit_is_refused():
    with pytest.raises(InputError, match="'gap_cm' is in mm, but was learned in cm"):
        CLASSIFIER.predict(replace(DATA, units=("mm", *DATA.units[1:])))


@pytest.mark.parametrize("chances", [[[0.6, 0.1], [0.05, 0.25]], np.eye(3) * 0.25 + 0.25 / 9])
def test_the_interval_of_f1_holds_the_true_one_nineteen_times_in_twenty(chances):
    draws = np.random.default_rng(0).multinomial(60, np.ravel(chances), 500)
    intervals = (f1_interval(counts.reshape(len(chances), -1)) for counts in draws)
    true = f1_of(np.array(chances) * 1000)
    assert np.mean([low <= true <= high for low, high in intervals]) == pytest.approx(
        0.95, abs=0.03
    )


def test_values_far_outside_the_training_range_count_as_its_edge():
    classifier = Classifier(SCHEMA, "fold(multiply(g[9*gap_cm + 9*acc], g[9*gap_cm + 9*acc]))")
    wild, edge = DATA.frames.copy(), DATA.frames.copy()
    wild[:, 3, 0], edge[:, 3, 0] = 1e30, SCHEMA.high[0]
    for model in (classifier, CLASSIFIER):
        logits = model.logits(replace(DATA, frames=wild))
        assert np.isfinite(logits).all()
        assert (logits == model.logits(replace(DATA, frames=edge))).all()


def test_columns_are_matched_by_name_and_an_absent_one_is_named():
    backwards = checked(DATA.frames[..., ::-1], None, DATA.lengths, DATA.names[::-1])
    assert (CLASSIFIER.predict(backwards) == CLASSIFIER.predict(DATA)).all()
    with pytest.raises(InputError, match="needs the feature 'gap_cm'"):
        CLASSIFIER.predict(checked(DATA.frames[..., 1:], names=DATA.names[1:]))
    with pytest.raises(InputError, match="4 features, but the training data has 5"):
        CLASSIFIER.predict(checked(DATA.frames[..., 1:]))


@pytest.mark.parametrize(("classes", "average"), [(2, "binary"), (4, "weighted")])
def test_f1_is_that_of_scikit_learn(classes, average):
    truth, predicted = np.random.default_rng(0).integers(classes, size=(2, 200))
    expected = sklearn.metrics.f1_score(truth, predicted, average=average)
    assert f1_of(confusion_of(truth, predicted, classes)) == pytest.approx(expected)
