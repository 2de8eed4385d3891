"""One score network's weights, as arrays that can be stored and sent, and how it is trained."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.models.score_network import AXES, ScoreNetwork
from progsmith.models.scores import Scores, Sentence
from progsmith.models.settings import BuilderSettings
from progsmith.models.training import moments_of, put_moments, weights_of

_PLAIN_RATE = 0.3
_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS, _STEPS_TO_HALF_RATE = 20, 1500
_LONGEST_GRADIENT = 1.0

AddGradient = Callable[[Scores, Scores], object]
"""Given one question's scores, it adds to the second the direction in which they should move."""


class Shape(NamedTuple):
    modules: int
    slots: int
    vectors: int


@dataclass(frozen=True)
class Scorer:
    settings: BuilderSettings
    shape: Shape
    weights: Arrays
    """Those that it scores with: a running average of `latest`."""
    latest: Arrays = field(default_factory=dict)
    moments: Arrays = field(default_factory=dict)
    steps: int = 0

    @classmethod
    def blank(cls, settings: BuilderSettings, shape: Shape, seed: int) -> "Scorer":
        torch.manual_seed(seed)
        weights = weights_of(ScoreNetwork(*shape, settings.width, settings.dropout))
        return cls(settings, shape, weights, weights)

    def frozen(self) -> "Scorer":
        return replace(self, latest={}, moments={})

    def to_arrays(self) -> Arrays:
        parts = prefixed("mean/", self.weights) | prefixed("latest/", self.latest)
        return parts | prefixed("moments/", self.moments) | {"steps": np.array([self.steps])}

    def with_arrays(self, arrays: Arrays) -> "Scorer":
        mean, latest, moments = (under(own, arrays) for own in ("mean/", "latest/", "moments/"))
        return Scorer(self.settings, self.shape, mean, latest, moments, int(arrays["steps"][0]))

    def inheriting(self, old: "Scorer", modules: Mapping[int, int]) -> "Scorer":
        """Copy the old weights, given the old place of each module that both have."""
        new_places, old_places = map(list, zip(*modules.items(), strict=True))
        slots = [*range(min(self.shape.slots, old.shape.slots))]
        places = {"m": (new_places, old_places), "s": (slots, slots), "t": ([*slots, -1],) * 2}

        def copied(new: Arrays, arrays: Arrays) -> Arrays:
            new = {name: array.copy() for name, array in new.items()}
            for name, array in arrays.items():
                axes = AXES.get(name, "").ljust(array.ndim)
                pairs = [
                    places.get(axis, (range(n),) * 2)
                    for axis, n in zip(axes, array.shape, strict=True)
                ]
                to, source = (np.ix_(*side) for side in zip(*pairs, strict=True))
                new[name][to] = array[source]
            return new

        weights = copied(self.weights, old.weights)
        return replace(self, weights=weights, latest=weights, steps=old.steps)

    def network(self, device: str, weights: Arrays | None = None) -> ScoreNetwork:
        network = ScoreNetwork(*self.shape, self.settings.width, self.settings.dropout)
        network.load_state_dict({n: torch.tensor(w) for n, w in (weights or self.weights).items()})
        return network.to(device).eval()

    def trained(
        self, batches: Iterable[Sequence[tuple[Sentence, AddGradient]]], seed: int, device: str
    ) -> "Scorer":
        """Take a step on each batch: AdaGrad for the plain weights, and Adam for the network."""
        network, steps = self.network(device, self.latest).train(), self.steps
        average = [*self.network(device).requires_grad_(False).parameters()]
        plain = [*network.plain.parameters()]
        deep = [p for name, p in network.named_parameters() if not name.startswith("plain.")]
        adam = torch.optim.AdamW(deep, betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True)
        adagrad = torch.optim.Adagrad(
            plain, _PLAIN_RATE, initial_accumulator_value=1.0, foreach=True
        )
        optimisers = {"adam/": adam, "adagrad/": adagrad}
        for prefix, optimiser in optimisers.items():
            put_moments(optimiser, network, under(prefix, self.moments))
        torch.manual_seed(seed)
        for batch in batches:
            steps += 1
            rate = min(steps / _WARM_UP_STEPS, 1) / (1 + steps / _STEPS_TO_HALF_RATE)
            adam.param_groups[0]["lr"] = self.settings.learning_rate * rate
            _find_gradient(network, batch)
            torch.nn.utils.clip_grad_norm_(deep, _LONGEST_GRADIENT * len(batch))
            adam.step()
            adagrad.step()
            share = max(1 / self.settings.averaging, 5 / (steps + 4))
            for mean, own in zip(average, network.parameters(), strict=True):
                mean.lerp_(own.detach(), share)
        moments = Arrays()
        for prefix, optimiser in optimisers.items():
            moments |= prefixed(prefix, moments_of(optimiser, network))
        names = (name for name, _ in network.named_parameters())
        weights = {name: mean.cpu().numpy() for name, mean in zip(names, average, strict=True)}
        latest = weights_of(network)
        return replace(self, weights=weights, latest=latest, moments=moments, steps=steps)


def mean_scores(networks: Sequence[ScoreNetwork], batch: Sequence[Sentence]) -> list[Scores]:
    with torch.inference_mode():
        each = zip(*(network(batch) for network in networks), strict=True)
        return _by_question(_as_arrays(torch.stack(own).mean(0) for own in each))


def _find_gradient(network: ScoreNetwork, batch: Sequence[tuple[Sentence, AddGradient]]) -> None:
    tables = network([sentence for sentence, _ in batch])
    scores = _as_arrays(tables)
    slopes = Scores(*map(np.zeros_like, scores))
    for (_, add), *own in zip(batch, _by_question(scores), _by_question(slopes), strict=True):
        add(*own)
    network.zero_grad()
    torch.autograd.backward(tables, [-torch.from_numpy(s).to(tables[0].device) for s in slopes])


def _as_arrays(tables: Iterable[torch.Tensor]) -> Scores:
    return Scores(*(table.detach().contiguous().cpu().numpy() for table in tables))


def _by_question(scores: Scores) -> list[Scores]:
    return [Scores(*own) for own in zip(*scores, strict=True)]
