"""One score network's weights. Torch is loaded only to train them, or for many questions."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Self

from progsmith.models import score_arrays
from progsmith.models.scores import Batch, Scores, Sentence, Shape
from progsmith.models.weights import NUMPY, AveragedWeights


class Scorer(AveragedWeights):
    @classmethod
    def blank(cls, shape: Shape, seed: int) -> Self:
        from progsmith.models.score_training import first_weights

        weights = first_weights(shape, seed)
        return cls(weights=weights, latest=weights)

    def trained(
        self, batches: Iterable[Batch], averaging: int, seed: int, device: str, pace: float = 1
    ) -> Self:
        from progsmith.models.score_training import trained

        return trained(self, batches, averaging, seed, device, pace)


def averaged(
    scorers: Sequence[Scorer], device: str
) -> Callable[[Sequence[Sentence]], list[Scores]]:
    """Return what gives their mean scores. They are small, so no GPU is used."""
    if device == NUMPY:
        return partial(score_arrays.mean_scores, [scorer.weights for scorer in scorers])
    from progsmith.models.score_training import mean_scores, network_of

    return partial(mean_scores, [network_of(scorer.weights) for scorer in scorers])
