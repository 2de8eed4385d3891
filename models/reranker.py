"""Judge how well a sentence says what a question asks."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from progsmith.common.arrays import under
from progsmith.models.bert import bert_in
from progsmith.models.encoder import Encoder
from progsmith.models.pairs import LAYERS, MAX_TOKENS, PER_TOKEN, Lesson, Pair, in_both
from progsmith.models.weights import NUMPY, AveragedWeights


class Reranker(AveragedWeights):
    def scores(self, encoder: Encoder, pairs: Sequence[Pair], device: str = "cpu") -> list[float]:
        if device != NUMPY or not (bert := bert_in(encoder.folder())):
            from progsmith.models.rerank_network import scores

            return scores(self.weights, encoder, pairs)
        encodings, tuned = bert.tokenise(pairs, MAX_TOKENS), under("layers.", self.weights)
        marks = np.concatenate([*map(in_both, encodings)])[:, None] * self.weights["shared"]
        *_, read = bert.states(tuned, encodings, min(bert.layers, LAYERS), marks)
        verdicts = np.split(read @ self.weights["verdict"], np.cumsum([*map(len, encodings)])[:-1])
        return [PER_TOKEN * float(part.sum()) for part in verdicts]

    def trained(self, encoder: Encoder, batches: Iterable[Sequence[Lesson]], device: str) -> Self:
        from progsmith.models.rerank_network import trained

        return trained(self, encoder, batches, device)
