import pickle
import re
import runpy

import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from progsmith import InputError, SequenceClassifier
from progsmith.languages.sequences.generate import mice

QUICK = {"graph.attempts": 1, "graph.epochs": 2, "graph.max_looks": 1, "select.epochs": 2}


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
    assert "*gap_cm" in model.program_
    assert model.score(data.frames, data.labels, lengths=data.lengths) > 0.9
    assert [row["program"] for row in model.table_ if row["chosen"]] == [model.program_]
    for row in model.table_:
        model.export(tmp_path / "model.py", rules=row["rules"])
        exported = runpy.run_path(str(tmp_path / "model.py"))["predict"]
        assert (exported(data.frames) == model.predict(data.frames, rules=row["rules"])).all()
    with pytest.raises(InputError, match="No row of the table has 99 rules"):
        model.predict(data.frames, rules=99)


def test_an_estimator_pickled_under_the_released_names_still_predicts():
    data = mice(50, 0)
    model = SequenceClassifier(settings=QUICK | {"program.depth": 2}).fit(data.frames, data.labels)
    pickled = pickle.dumps(model, protocol=0)  # In which names are lines of text.
    ours = set(re.findall(rb"progsmith[\w.]+\n\w+\n", pickled))
    released = {
        b"SequenceClassifier": b"progsmith._estimator\nSequenceClassifier\n",
        b"Classifier": b"progsmith.languages.sequences.classifier\nClassifier\n",
        b"SeriesSchema": b"progsmith.languages.sequences.schema\nSchema\n",
    }
    for name in ours:
        pickled = pickled.replace(name, released[name.split()[1]])
    assert len(ours) == len(released)
    assert (pickle.loads(pickled).predict(data.frames) == model.predict(data.frames)).all()
