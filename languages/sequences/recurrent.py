"""The LSTM baseline as a grammar of one rule, so that it shares the batches and the trainer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from progsmith.common.errors import InputError
from progsmith.data.sequences.arrays import Sequences
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule, Term, Vector
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.explanation import Measurement
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.training.cross_validation import CrossValidation
from progsmith.languages.sequences.training.folded import ranking_outputs
from progsmith.languages.sequences.training.tensors import SequenceReader, TensorGraph
from progsmith.models.devices import infer_in_batches
from progsmith.models.lstm import Lstm

_PREDICTION_BATCH = 256


def lstm_grammar(schema: SeriesSchema, units: int) -> DifferentiableGrammar:
    network = Lstm(len(schema.names), units, schema.width)

    def meaning(parameters: torch.Tensor, x: SequenceReader) -> torch.Tensor:
        return _labelled(network.run_with(parameters, x.frames.contiguous()), x.lengths, schema)

    def initial(rng: np.random.Generator) -> Vector:
        # torch's own default, but drawn from the run's stream.
        return np.asarray(rng.uniform(-1, 1, network.size) / np.sqrt(units), np.float32)

    return DifferentiableGrammar(
        "network", [Rule(f"lstm({units} units)", "network", (), meaning, 1.0, initial)]
    )


class LstmProblem(CrossValidation):
    """It has one split."""

    def runnable(self, layout: Layout) -> TensorGraph:
        (split,) = self.splits
        return TensorGraph(layout, split.windows, len(split.schema.names), self.device)

    def text(self, program: Term, copy: int = -1) -> str:
        return program.rule.name

    def held_out_outputs(self, program: Term) -> Any:
        assert program.parameters is not None
        graph = self.runnable(Layout(Graph(self.grammar).unfolded(1, 1)))
        return ranking_outputs(graph, program.parameters, self.splits[0])


@dataclass(frozen=True)
class LstmClassifier(Classifier):
    units: int
    parameters: Vector

    def logits(self, data: Sequences) -> NDArray[Any]:
        data = self.schema.aligned(data)
        network = Lstm(len(self.schema.names), self.units, self.schema.width)

        def run(rows: slice) -> list[torch.Tensor]:
            part = data.take(rows)
            frames = torch.tensor(self.schema.standardised(part), dtype=torch.float32)
            logits = network.run_with(torch.tensor(self.parameters), frames.transpose(0, 1))
            return [_labelled(logits, torch.tensor(part.lengths), self.schema)]

        parts = infer_in_batches(run, len(data), _PREDICTION_BATCH)
        return torch.cat(parts, dim=1).transpose(0, 1).numpy()

    def explain(self, data: Sequences) -> list[list[dict[str, Any]]]:
        raise InputError("An LSTM is not a program, so it has no terms.")

    def terms(self) -> list[Measurement]:
        return []

    def outline(self) -> str:
        return self.program

    def lines(self) -> list[str]:
        return [self.program]

    def source(self) -> str:
        raise InputError("An LSTM is not a program, so it cannot be exported.")


def _labelled(logits: torch.Tensor, lengths: torch.Tensor, schema: SeriesSchema) -> torch.Tensor:
    return logits if schema.per_frame else logits[lengths - 1, torch.arange(len(lengths))][None]
