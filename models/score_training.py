"""Make, train and run score networks in torch."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import torch

from progsmith.common.arrays import Arrays
from progsmith.models.devices import infer_in_batches
from progsmith.models.score_network import ScoreNetwork
from progsmith.models.scores import Batch, Scores, Sentence, Shape
from progsmith.models.training import Weights, loaded, set_gradient, stepped, weights_of

_RATE, _PLAIN_RATE = 0.002, 0.3
_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS, _STEPS_TO_HALF_RATE = 20, 1500
_LONGEST_GRADIENT = 1.0


def first_weights(shape: Shape, seed: int) -> Arrays:
    torch.manual_seed(seed)
    return weights_of(ScoreNetwork(*shape))


def network_of(weights: Arrays, device: str = "cpu") -> ScoreNetwork:
    return loaded(ScoreNetwork(*Shape.of(weights)), weights, device)


def trained(
    start: Weights, batches: Iterable[Batch], averaging: int, seed: int, device: str, pace: float
) -> Weights:
    """Take a step on each batch: AdaGrad for the plain weights, and Adam for the network."""
    network = network_of(start.latest or start.weights, device).train()
    deep = [p for name, p in network.named_parameters() if not name.startswith("plain.")]
    adam = torch.optim.AdamW(deep, betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True)
    adagrad = torch.optim.Adagrad(
        network.plain.parameters(), pace * _PLAIN_RATE, initial_accumulator_value=1.0, foreach=True
    )

    def prepare_step(batch: Batch, step: int) -> float:
        schedule = min(step / _WARM_UP_STEPS, 1) / (1 + step / _STEPS_TO_HALF_RATE)
        adam.param_groups[0]["lr"] = pace * _RATE * schedule
        set_gradient(network, partial(_loss, network, batch), len(batch))
        torch.nn.utils.clip_grad_norm_(deep, _LONGEST_GRADIENT * len(batch))
        return max(1 / averaging, 5 / (step + 4))

    optimisers = {"adam/": adam, "adagrad/": adagrad}
    return stepped(start, network, optimisers, batches, prepare_step, seed)


def mean_scores(networks: Sequence[ScoreNetwork], batch: Sequence[Sentence]) -> list[Scores]:
    def score(part: slice) -> list[Scores]:
        each = zip(*(network(batch[part]) for network in networks), strict=True)
        return _by_question(_as_arrays(torch.stack(tables).mean(0) for tables in each))

    return infer_in_batches(score, len(batch), len(batch))


def _loss(network: ScoreNetwork, batch: Batch, part: slice) -> torch.Tensor:
    """Compiled code finds the slope along each score. This sum has the opposite slopes."""
    sentences, adders = zip(*batch[part], strict=True)
    tables = network(sentences)
    scores = _as_arrays(tables)
    slopes = Scores(*map(np.zeros_like, scores))
    for add, *pair in zip(adders, _by_question(scores), _by_question(slopes), strict=True):
        add(*pair)
    pairs = zip(tables, map(torch.from_numpy, slopes), strict=True)
    return -torch.stack([(table * slope.to(table.device)).sum() for table, slope in pairs]).sum()


def _as_arrays(tables: Iterable[torch.Tensor]) -> Scores:
    return Scores(*(table.detach().contiguous().cpu().numpy() for table in tables))


def _by_question(scores: Scores) -> list[Scores]:
    return [Scores(*tables) for tables in zip(*scores, strict=True)]
