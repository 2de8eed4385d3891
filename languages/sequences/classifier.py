"""What was learned is its printed program and the training schema, and nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError
from progsmith.data.sequences.arrays import Sequences
from progsmith.languages.sequences import runtime, scoring
from progsmith.languages.sequences.explanation import Measurement, explained, measurements
from progsmith.languages.sequences.export import exported
from progsmith.languages.sequences.metrics import confusion_of, f1_of, r_squared
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import to_lines, to_outline

_PREDICT = '''\
def predict(data: ArrayLike, lengths: ArrayLike | None = None) -> Any:
    """Label examples x frames x features, whose features are in the order of MODEL["names"]."""
    return answers(MODEL, scores(MODEL, data, lengths))
'''


@dataclass(frozen=True)
class Classifier:
    schema: SeriesSchema
    program: str

    def logits(self, data: Sequences) -> NDArray[Any]:
        """Return examples x labelled positions x classes, with one column for two classes."""
        data = self.schema.aligned(data)
        return scoring.scores(self._model, data.frames, data.lengths)

    def predict(self, data: Sequences) -> NDArray[Any]:
        """Return a label for each example, or examples x frames."""
        return np.asarray(scoring.answers(vars(self.schema), self.logits(data)))

    def evaluate(self, data: Sequences) -> dict[str, float]:
        labelled = self.schema.labelled(data)
        truth = self.schema.truths(data)[labelled]
        if self.schema.target:
            truth, predicted = data.real_labels, self.logits(data)[labelled][:, 0]
            errors = np.abs(truth - predicted)
            sizes = {"rmse": float(np.sqrt((errors**2).mean())), "mae": float(errors.mean())}
            return {"r2": r_squared(truth, predicted), **sizes}
        predicted = runtime.winners(self.logits(data))[labelled]
        confusion = confusion_of(truth.astype(np.int64), predicted, len(self.schema.classes))
        return {
            "f1": f1_of(self.schema.for_scoring(confusion)),
            "accuracy": float(np.mean(truth == predicted)),
        }

    def explain(self, data: Sequences) -> list[list[dict[str, Any]]]:
        """Return each example's terms, with their values and their shares of the decision."""
        if self.schema.per_frame:
            raise InputError("Only a label on a whole series can be explained term by term.")
        root, parts = self._model["program"], self.inputs(data)
        return [terms for inputs in parts for terms in explained(root, self.schema, inputs)]

    def inputs(self, data: Sequences) -> Iterator[runtime.Inputs]:
        data = self.schema.aligned(data)
        return scoring.chunks(self._model, data.frames, data.lengths)

    def terms(self) -> list[Measurement]:
        return measurements(self._model["program"], self.schema)

    def outline(self) -> str:
        """Return the program without its numbers."""
        return to_outline(self._model["program"], self.schema.names)

    def lines(self) -> list[str]:
        """Return the program, indented for reading."""
        return to_lines(self._model["program"], self.schema.names)

    def source(self) -> str:
        modules = [
            f"languages.sequences.{name}" for name in ("runtime", "terms.measures", "scoring")
        ]
        return exported("sequence", self.lines(), modules, self._model, _PREDICT)

    @cached_property
    def _model(self) -> dict[str, Any]:
        needed = ("names", "classes", "per_frame", "low", "high")
        model = {name: getattr(self.schema, name) for name in needed}
        return model | {"program": parse(self.program, self.schema)}
