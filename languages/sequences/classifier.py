"""A learned classifier is its printed program and the training schema, and nothing else."""

import pprint
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.sequences import runtime
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.metrics import f1_score
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import parse, to_lines, to_text

EXPORT_FORMAT = 1

_EXPORT = '''\
# A sequence classifier learned by progsmith. It needs only NumPy: call predict(data, lengths).
#
{program}

{runtime}

FORMAT_VERSION = {version}
MODEL = {model}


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
        """Return a Python file that predicts the same: the runtime, with the model as data."""
        return _EXPORT.format(
            program="\n".join(f"# {line}" for line in self.lines()),
            runtime=resources.files(__package__).joinpath("runtime.py").read_text("utf-8"),
            version=EXPORT_FORMAT,
            model=pprint.pformat(self._model(), width=92, compact=True, sort_dicts=False),
        )

    def _model(self) -> dict[str, Any]:
        needed = ("names", "classes", "per_frame", "low", "high")
        model = {name: getattr(self.schema, name) for name in needed}
        return model | {"program": parse(self.program, self.schema)}
