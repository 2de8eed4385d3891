"""A user's torch module as a `Network`, which chooses among its declared labels."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from progsmith.common.arrays import Arrays, Integers
from progsmith.common.errors import InputError
from progsmith.data.answers import Answer, normalise
from progsmith.languages.custom.declaration import Declaration
from progsmith.languages.custom.values import hashed
from progsmith.languages.user_faults import locating_faults
from progsmith.models.devices import infer_in_batches
from progsmith.models.training import loaded, set_gradient, weights_of

_STEPS_PER_EPOCH, _BATCH, _LEARNING_RATE = 200, 64, 0.01
_EPOCHS = ".epochs"  # No parameter's name begins with a dot.


@dataclass(frozen=True)
class Chooser:
    declaration: Declaration
    weights: Arrays = field(default_factory=dict)
    epochs: int = 0

    def can_give(self, answer: Answer) -> bool:
        return answer in self._positions

    def encode(self, features: Sequence[Any], memo: dict[Any, Any] | None = None) -> Arrays:
        columns = zip(*features, strict=True)
        with self._locating_faults("stacking the arguments of module"):
            return {str(at): np.array(column, np.float32) for at, column in enumerate(columns)}

    def trained(
        self,
        data: Arrays,
        answers: Sequence[Answer],
        rows: Integers,
        seed: int,
        device: str,
        epochs: int = 1,
    ) -> "Chooser":
        """Answers that are none of its labels are left out."""
        kept = [row for row in rows if self.can_give(answers[row])]
        if not kept:
            return replace(self, epochs=self.epochs + epochs)
        arguments = [torch.tensor(column[kept], device=device) for column in data.values()]
        targets = torch.tensor([self._positions[answers[row]] for row in kept], device=device)
        network = self._network().to(device).train()

        def loss(batch: Tensor, part: slice) -> Tensor:
            logits = self._logits(network, [argument[batch[part]] for argument in arguments])
            total = nn.functional.cross_entropy(logits, targets[batch[part]], reduction="sum")
            return total / _BATCH

        torch.manual_seed(seed + self.epochs)
        optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE)
        for batch in torch.randint(len(kept), (epochs * _STEPS_PER_EPOCH, _BATCH)):
            with self._locating_faults("training module"):
                set_gradient(network, partial(loss, batch), _BATCH)
            optimiser.step()
        return Chooser(self.declaration, weights_of(network), self.epochs + epochs)

    def answers(self, data: Arrays, rows: Integers, device: str) -> list[Any]:
        network = self._for_answering.to(device)

        def choose(part: slice) -> list[Any]:
            given = [torch.tensor(column[rows[part]], device=device) for column in data.values()]
            chosen = self._logits(network, given).argmax(1)
            return [hashed(self.declaration.labels[at]) for at in chosen.tolist()]

        with self._locating_faults("module"):
            return infer_in_batches(choose, len(rows), max(1, len(rows)))

    def frozen(self) -> "Chooser":
        return replace(self, epochs=0)

    def to_arrays(self) -> Arrays:
        return self.weights | ({_EPOCHS: np.array([self.epochs])} if self.epochs else {})

    def with_arrays(self, arrays: Arrays) -> "Chooser":
        weights = {name: array for name, array in arrays.items() if name != _EPOCHS}
        return Chooser(self.declaration, weights, int(arrays.get(_EPOCHS, [0])[0]))

    def _network(self) -> nn.Module:
        with self._locating_faults("module"), torch.random.fork_rng([]):
            torch.manual_seed(0)
            network: nn.Module = self.declaration.code()
            return loaded(network, self.weights, "cpu")

    def _logits(self, network: nn.Module, arguments: Sequence[Tensor]) -> Tensor:
        labels, count = self.declaration.labels, len(arguments[0])
        logits = network(*arguments)
        shape = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        if labels == (False, True) and shape in ((count,), (count, 1)):
            return nn.functional.pad(logits.reshape(count, 1), (1, 0))
        if shape != (count, len(labels)):
            wanted = "It must return a tensor with a logit for each label, or one for a bool."
            cause = f"returned {shape} for {count} examples. {wanted}"
            raise InputError(self.declaration.fault(cause))
        return logits  # type: ignore[no-any-return]

    def _locating_faults(self, doing: str) -> AbstractContextManager[None]:
        return locating_faults(f"{doing} '{self.declaration.name}'", self.declaration.code)

    @cached_property
    def _positions(self) -> dict[Answer, int]:
        return {normalise(label): at for at, label in enumerate(self.declaration.labels)}

    @cached_property
    def _for_answering(self) -> nn.Module:
        return self._network()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_for_answering"}


def untrained(declaration: Declaration) -> Chooser:
    if not list((network := Chooser(declaration)._network()).parameters()):
        raise InputError(declaration.fault("has no parameter to train"))
    return Chooser(declaration, weights_of(network))
