"""Programs on series behind scikit-learn's interface. It starts no server and writes no file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, assert_all_finite, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from progsmith.common.errors import InputError
from progsmith.common.files import write_text
from progsmith.data.sequences.arrays import Sequences, checked
from progsmith.data.sequences.uneven import is_uneven, padded
from progsmith.jobs.series.sequences.learner import SequenceLearner
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.metrics import class_chances
from progsmith.languages.sequences.schema import SeriesSchema


class _SequenceEstimator(BaseEstimator):  # type: ignore[misc]
    """`X` is examples x frames x features, or a list of uneven series, each frames x features.
    A table counts as sequences of one frame. With `channels_first`, it is as aeon has it: time is
    the last axis, and a table has a series in each row. `y` has a label for each example, or for
    each of its frames. `settings` takes what `--set` takes.

    After `fit`, `program_` is the chosen program, and `table_` lists the best of each size, as
    dicts of `rules`, `terms`, `score`, `program` and `chosen`. Pass `rules=` to predict with
    another row. `validation_` has the chosen score, with its interval and the score of one answer.
    """

    def __init__(
        self,
        *,
        feature_names: Sequence[str] | None = None,
        units: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[int | str]] | None = None,
        channels_first: bool = False,
        strategy: str = "derivation",
        settings: Mapping[str, Any] | None = None,
        device: str = "cpu",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.feature_names = feature_names
        self.units = units
        self.groups = groups
        self.channels_first = channels_first
        self.strategy = strategy
        self.settings = settings
        self.device = device
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        lengths: ArrayLike | None = None,
        valid: tuple[ArrayLike, ...] | None = None,
    ) -> Self:
        """Search. `valid` is (X, y) or (X, y, lengths); without it, X is cross-validated."""
        train = self._sequences(X, lengths, reset=True)
        labels = self._labels(y, train)
        if not labels.is_numeric:
            self.classes_ = np.unique(labels.real_labels)
        held = None
        if valid is not None:
            held = self._labels(
                valid[1], self._sequences(valid[0], valid[2] if valid[2:] else None)
            )
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        learner = SequenceLearner.prepare(labels, held, self.settings or {}, self.strategy, seed)
        state = learner.search(seed, self._device()).run()
        sizes = [None, *(row.rules for row in state.table)]
        self._classifiers = {rules: learner.design.classifier(state, rules) for rules in sizes}
        self.program_ = self._classifiers[None].program
        self.table_ = [
            {
                "rules": row.rules,
                "terms": len(self._classifiers[row.rules].terms()),
                "score": row.score,
                "program": row.program,
                "chosen": row is state.chosen,
            }
            for row in state.table
        ]
        self.validation_ = {"validation": state.row().score} | learner.design.validation(state)
        return self

    def predict(
        self, X: ArrayLike, lengths: ArrayLike | None = None, rules: int | None = None
    ) -> NDArray[Any]:
        labels = self._classifier(rules).predict(self._sequences(X, lengths))
        return labels.astype(getattr(self, "classes_", labels).dtype)

    def explain(
        self, X: ArrayLike, lengths: ArrayLike | None = None, rules: int | None = None
    ) -> list[list[dict[str, Any]]]:
        """Return each series' terms, as `predict` gives them with `explain=true`."""
        return self._classifier(rules).explain(self._sequences(X, lengths))

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
    ) -> float:
        """Return the accuracy or R² over examples, or over their frames that are not padding."""
        classifier = self._classifier(None)
        data = self._labels(y, self._sequences(X, lengths))
        labelled, truth = classifier.schema.labelled(data), data.real_labels
        predicted = classifier.predict(data).reshape(len(data), -1)[labelled]
        weights = (np.reshape(1.0 if sample_weight is None else sample_weight, (-1, 1)) * labelled)[
            labelled
        ]
        if data.is_numeric:
            return float(r2_score(truth, predicted, sample_weight=weights))
        return float(np.average(predicted == truth, weights=weights))

    def export(self, path: str | Path, rules: int | None = None) -> None:
        """Write one Python file that needs only NumPy and predicts the same."""
        write_text(Path(path), self._classifier(rules).source())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Pickle plain data, which outlives any change to our classes."""
        state = dict(super().__getstate__())
        if classifiers := state.pop("_classifiers", None):
            state["_programs"] = {rules: asdict(found) for rules, found in classifiers.items()}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(
            vars(type(self)())
        )  # A parameter that the pickle lacks has its default.
        if programs := state.pop("_programs", None):
            self._classifiers = {rules: _restored(**fields) for rules, fields in programs.items()}
        super().__setstate__(state)

    def _device(self) -> str:
        if self.device in ("cpu", "auto"):
            return "cpu"
        from progsmith.models.devices import choose_device

        return choose_device(self.device)

    def _classifier(self, rules: int | None) -> Classifier:
        check_is_fitted(self, "program_")
        if rules not in self._classifiers:
            sizes = [row["rules"] for row in self.table_]
            raise InputError(f"No row of the table has {rules} rules. The sizes are {sizes}.")
        return self._classifiers[rules]

    def _sequences(
        self, X: ArrayLike, lengths: ArrayLike | None = None, reset: bool = False
    ) -> Sequences:
        names = self.feature_names
        if self.channels_first or is_uneven(X):
            if lengths is not None and is_uneven(X):
                raise InputError("data: uneven series have their own lengths, so give none")
            frames, ends = padded([self._series(row) for row in _rows(X)], "data")
            X, lengths = frames, ends if lengths is None else lengths
        if len(getattr(X, "shape", None) or np.asarray(X).shape) == 3:
            frames = np.asarray(X)
            if reset:
                self.n_features_in_ = frames.shape[2]
        else:
            frames = validate_data(self, X, reset=reset, dtype=[np.float64, np.float32])[:, None]
            names = getattr(self, "feature_names_in_", None) if names is None else names
        names, units = (() if texts is None else list(texts) for texts in (names, self.units))
        return checked(frames, None, lengths, names, self.groups, units=units)

    def _series(self, given: ArrayLike) -> NDArray[Any]:
        """Return one example as frames x features."""
        series = np.asarray(given)
        if self.channels_first and series.ndim in (1, 2):
            return np.atleast_2d(series).T
        if self.channels_first or series.ndim != 2:
            expected = "channels x time" if self.channels_first else "frames x features"
            hint = " For series of one channel, pass channels_first=True." * (series.ndim == 1)
            raise InputError(f"data: expected each series as {expected}, not {series.shape}.{hint}")
        return series

    def _labels(self, y: ArrayLike, data: Sequences) -> Sequences:
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        if is_uneven(y):
            y, counts = padded([np.atleast_1d(row) for row in _rows(y)], "labels")
            if not np.array_equal(counts, data.lengths):
                raise InputError("labels: uneven, but not one for each frame of each series")
        labels, numeric = np.asarray(y), isinstance(self, RegressorMixin)
        if labels.ndim == 1 or labels.shape[1:] == (1,):
            labels = column_or_1d(labels, warn=True)
            assert_all_finite(labels, input_name="y")
            if not numeric:
                check_classification_targets(labels)
        if labels.dtype == object:
            labels = np.array(labels.tolist())
        return checked(
            data.frames,
            labels,
            data.lengths,
            data.names,
            data.groups,
            units=data.units,
            numeric=numeric,
        )


class SequenceClassifier(ClassifierMixin, _SequenceEstimator):  # type: ignore[misc]
    __doc__ = f"Learn a readable program that labels series.\n\n    {_SequenceEstimator.__doc__}"
    score = _SequenceEstimator.score

    def predict_proba(
        self, X: ArrayLike, lengths: ArrayLike | None = None, rules: int | None = None
    ) -> NDArray[np.float64]:
        """Return each class's probability, as weighted in training, on the last axis."""
        classifier = self._classifier(rules)
        chances = class_chances(classifier.logits(self._sequences(X, lengths)))
        return chances if classifier.schema.per_frame else chances[:, 0]


class SequenceRegressor(RegressorMixin, _SequenceEstimator):  # type: ignore[misc]
    __doc__ = f"Learn a readable program that gives a number.\n\n    {_SequenceEstimator.__doc__}"
    score = _SequenceEstimator.score


def _restored(schema: dict[str, Any], program: str, **lstm: Any) -> Classifier:
    if not lstm:
        return Classifier(SeriesSchema(**schema), program)
    from progsmith.languages.sequences.recurrent import LstmClassifier

    return LstmClassifier(SeriesSchema(**schema), program, **lstm)


def _rows(given: Any) -> Any:
    """Iterating over a data frame would give its columns' names."""
    return given if is_uneven(given) else np.atleast_1d(given)
