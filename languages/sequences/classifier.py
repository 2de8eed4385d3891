"""A learned classifier is its printed program and the training schema, and nothing else."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.sequences import runtime
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.export import exported
from progsmith.languages.sequences.metrics import f1_score
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import parse, to_lines, to_text

_PREDICT = '''\
def predict(data: ArrayLike, lengths: ArrayLike | None = None) -> Any:
    """Label examples x frames x features, whose features are in the order of MODEL["names"]."""
    return classify(MODEL, data, lengths)
'''


@dataclass(frozen=True)
class Classifier:
    schema: SeriesSchema
    program: str

    def logits(self, data: Sequences) -> NDArray[Any]:
        """Return examples x labelled positions x classes, with one column for two classes."""
        data = self.schema.aligned(data)
        return runtime.scores(self._model(), data.frames, data.lengths)

    def predict(self, data: Sequences) -> NDArray[Any]:
        """Return a label for each example, or examples x frames."""
        labels: NDArray[Any] = np.array(self.schema.classes)[runtime.winners(self.logits(data))]
        return labels if self.schema.per_frame else labels[:, 0]

    def evaluate(self, data: Sequences) -> dict[str, float]:
        labelled = self.schema.labelled(data)
        truth = self.schema.positions(data)[labelled]
        predicted = runtime.winners(self.logits(data))[labelled]
        return {
            "f1": f1_score(truth, predicted, len(self.schema.classes)),
            "accuracy": float(np.mean(truth == predicted)),
        }

    def outline(self) -> str:
        """Return the program without its numbers."""
        return to_text(parse(self.program, self.schema), None)

    def lines(self) -> list[str]:
        """Return the program, indented for reading."""
        return to_lines(parse(self.program, self.schema), self.schema.names)

    def source(self) -> str:
        modules = ["languages.sequences.runtime"]
        return exported("sequence", self.lines(), modules, self._model(), _PREDICT)

    def _model(self) -> dict[str, Any]:
        needed = ("names", "classes", "per_frame", "low", "high")
        model = {name: getattr(self.schema, name) for name in needed}
        return model | {"program": parse(self.program, self.schema)}
