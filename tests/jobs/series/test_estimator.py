import pickle
import re
import runpy

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from progsmith import InputError, SequenceClassifier
from progsmith.languages.sequences.generate import mice

QUICK = {"graph.attempts": 1, "graph.epochs": 2, "method": "short"}


@parametrize_with_checks([SequenceClassifier(settings=QUICK | {"program.depth": 2})])
def test_it_passes_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_cross_validates_on_sequences():
    data = mice(600, 0)
    model = SequenceClassifier(settings=QUICK)
    assert (
        cross_val_score(
            model, data.frames[:, :10], data.frames[:, 5:10, 0].mean(1) > 12, cv=2
        ).min()
        > 0.9
    )


def test_it_labels_frames_in_the_users_words_with_any_row_of_its_table(tmp_path):
    data = mice(200, 0, "map(add(gap[1*gap_cm - 12], body[4*body_cm - 32]))", per_frame=True)
    model = SequenceClassifier(feature_names=data.names, groups=data.groups, settings=QUICK)
    model.fit(data.frames, data.labels, data.lengths)
    assert "gap_cm" in model.program_
    assert model.score(data.frames, data.labels, lengths=data.lengths) > 0.9
    assert [row["program"] for row in model.table_ if row["chosen"]] == [model.program_]
    for row in model.table_:
        model.export(tmp_path / "model.py", rules=row["rules"])
        exported = runpy.run_path(str(tmp_path / "model.py"))["predict"]
        assert (exported(data.frames) == model.predict(data.frames, rules=row["rules"])).all()
    with pytest.raises(InputError, match="No row of the table has 99 rules"):
        model.predict(data.frames, rules=99)


@pytest.mark.parametrize("strategy", ["derivation", "lstm"])
def test_a_pickled_estimator_holds_only_plain_data_and_predicts_the_same(strategy):
    data, settings = mice(50, 0), QUICK | {"program.depth": 2, "program.epochs": 2}
    model = SequenceClassifier(settings=settings, strategy=strategy).fit(data.frames, data.labels)
    pickled = pickle.dumps(model, protocol=0)  # In which names are lines of text.
    assert re.findall(rb"progsmith[\w.]+\n(\w+)\n", pickled) == [b"SequenceClassifier"]
    assert (pickle.loads(pickled).predict(data.frames) == model.predict(data.frames)).all()


def test_every_layout_of_the_same_series_gives_the_same_program():
    data, settings = mice(60, 0), QUICK | {"program.depth": 2}
    lengths = 10 + np.arange(60) % 11
    uneven = [series[:end] for series, end in zip(data.frames, lengths, strict=True)]
    plain = SequenceClassifier(settings=settings).fit(data.frames, data.labels, lengths)
    for channels_first, series, ends in [
        (False, uneven, None),
        (True, [series.T for series in uneven], None),
        (True, data.frames.transpose(0, 2, 1), lengths),
    ]:
        model = SequenceClassifier(settings=settings, channels_first=channels_first)
        assert model.fit(series, data.labels, ends).program_ == plain.program_
        assert (model.predict(series, ends) == plain.predict(data.frames, lengths)).all()


def test_with_channels_first_a_table_has_a_series_in_each_row():
    data, settings = mice(60, 0), QUICK | {"program.depth": 2}
    plain = SequenceClassifier(settings=settings).fit(data.frames[..., :1], data.labels)
    model = SequenceClassifier(settings=settings, channels_first=True)
    assert model.fit(data.frames[..., 0], data.labels).program_ == plain.program_


def test_uneven_series_may_have_a_label_on_each_frame():
    rng = np.random.default_rng(0)
    series = [rng.normal(size=(5 + at % 7, 1)) for at in range(60)]
    labels = [frames[:, 0] > 0 for frames in series]
    model = SequenceClassifier(settings=QUICK | {"program.depth": 2}).fit(series, labels)
    assert model.score(series, labels) > 0.9
    with pytest.raises(InputError, match="not one for each frame"):
        model.score(series, labels[::-1])


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ([np.ones((2, 5)), np.ones((2, 6))], "example 1: has 6 features, not 5"),
        ([np.ones(5), np.ones(6)], "pass channels_first=True"),
        ([np.ones((5, 2)), np.ones((0, 2))], "example 1: has no frames"),
    ],
)
def test_uneven_series_of_another_layout_are_refused(series, message):
    with pytest.raises(InputError, match=message):
        SequenceClassifier().fit(series, [0, 1])
