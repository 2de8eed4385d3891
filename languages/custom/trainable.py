"""A user's torch module, which chooses an answer and learns from the questions that it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from progsmith.common.errors import InputError
from progsmith.data.answers import Answer, normalise
from progsmith.languages.blame import blaming, place_of
from progsmith.languages.custom.declaration import Declaration
from progsmith.languages.custom.modules import Caller, CustomModule
from progsmith.languages.module import Call
from progsmith.models.training import Arrays, weights_of

_STEPS, _BATCH, _LEARNING_RATE = 200, 64, 0.01


@dataclass(frozen=True)
class Chooser(Caller):
    weights: Arrays = field(default_factory=dict)

    def raw(self, calls: Sequence[Call]) -> list[Any]:
        with torch.inference_mode():
            chosen = self.logits(self._frozen, self.tensors(calls)).argmax(1)
        return [self.declaration.labels[at] for at in chosen.tolist()]

    def network(self) -> nn.Module:
        own = self.declaration
        with blaming(f"module '{own.name}'", own.code), torch.random.fork_rng([]):
            torch.manual_seed(0)
            network: nn.Module = own.code()
            if self.weights:
                network.load_state_dict({n: torch.tensor(w) for n, w in self.weights.items()})
        return network

    def tensors(self, calls: Sequence[Call]) -> list[Tensor]:
        own, columns = self.declaration, zip(*map(self.positional, calls), strict=True)
        with blaming(f"stacking the arguments of module '{own.name}'", own.code):
            return [torch.tensor(np.array(column, np.float32)) for column in columns]

    def logits(self, network: nn.Module, arguments: Sequence[Tensor]) -> Tensor:
        own, count = self.declaration, len(arguments[0])
        with blaming(f"module '{own.name}'", own.code):
            logits = network(*arguments)
        shape = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        if own.labels == (False, True) and shape in ((count,), (count, 1)):
            return nn.functional.pad(logits.reshape(count, 1), (1, 0))
        if shape != (count, len(own.labels)):
            raise InputError(
                f"{place_of(own.code)}: module '{own.name}' returned {shape} for {count} examples. "
                "It must return a tensor with a logit for each label, or one for a bool."
            )
        return logits  # type: ignore[no-any-return]

    @cached_property
    def _frozen(self) -> nn.Module:
        return self.network().eval()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_frozen"}


@dataclass(frozen=True)
class TrainableModule(CustomModule):
    function: Chooser

    @property
    def weights(self) -> Arrays:
        return self.function.weights

    def can_give(self, answer: Answer) -> bool:
        return answer in map(normalise, self.function.declaration.labels)

    def with_weights(self, weights: Arrays) -> "TrainableModule":
        return replace(self, function=replace(self.function, weights=weights))

    def trained(
        self, calls: Sequence[Call], answers: Sequence[Answer], seed: int
    ) -> "TrainableModule":
        """Answers that are none of its labels are left out."""
        chooser = self.function
        labels = {normalise(label): at for at, label in enumerate(chooser.declaration.labels)}
        pairs = [(c, labels[a]) for c, a in zip(calls, answers, strict=True) if a in labels]
        if not pairs:
            return self
        arguments = chooser.tensors([call for call, _ in pairs])
        targets, network = torch.tensor([label for _, label in pairs]), chooser.network().train()
        torch.manual_seed(seed)
        optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE)
        for rows in torch.randint(len(pairs), (_STEPS, _BATCH)):
            logits = chooser.logits(network, [argument[rows] for argument in arguments])
            optimiser.zero_grad()
            with blaming(f"training module '{self.name}'", chooser.declaration.code):
                nn.functional.cross_entropy(logits, targets[rows]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        return self.with_weights(weights_of(network))


def untrained(declaration: Declaration) -> TrainableModule:
    chooser = Chooser(replace(declaration, batched=True))
    if not list((network := chooser.network()).parameters()):
        place = place_of(declaration.code)
        raise InputError(f"{place}: module '{declaration.name}' has no parameter to train")
    module = TrainableModule(declaration.name, declaration.takes, declaration.gives, chooser)
    return module.with_weights(weights_of(network))
