"""The reranker in torch: the encoder's first layers, tuned to read a pair of sentences."""

import copy
import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from progsmith.common.arrays import Arrays
from progsmith.models.devices import infer_in_batches
from progsmith.models.encoder import Encoder, has_fast_bfloat16
from progsmith.models.pairs import LAYERS, MAX_TOKENS, PER_TOKEN, Lesson, Pair, in_both
from progsmith.models.training import Weights, loaded, set_gradient, stepped, weights_of

_RATE, _NEW_RATE, _WARM_UP_STEPS, _STEPS_TO_HALF_RATE = 2.5e-4, 1e-3, 30, 1500
_STEPS_AVERAGED, _BATCH = 100, 32
_HOPELESS = -4.0  # In nats. A right reading that is less likely was probably right by chance.


class RerankNetwork(nn.Module):
    """A score is a sum over tokens: is this word of the one accounted for in the other?"""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.tokenizer, layers, self.token_vectors = _pretrained(encoder)
        self.layers, width = copy.deepcopy(layers), self.token_vectors.shape[1]
        self.shared = nn.Parameter(torch.zeros(width))
        """Marks a token that the other sentence has too."""
        self.verdict = nn.Parameter(torch.zeros(width))

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        options = {"padding": True, "truncation": True, "max_length": MAX_TOKENS}
        tokens = self.tokenizer(*map(list, zip(*pairs, strict=True)), **options)
        device = self.verdict.device
        is_shared = torch.tensor([*map(in_both, tokens.encodings)], device=device)
        vectors = self.token_vectors[torch.tensor(tokens.pop("input_ids"))].to(device)
        given = {name: torch.tensor(rows, device=device) for name, rows in tokens.items()}
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_bfloat16()):
            read = self.layers(inputs_embeds=vectors + is_shared[..., None] * self.shared, **given)
        verdicts: Tensor = read.last_hidden_state.float() @ self.verdict
        return PER_TOKEN * (verdicts * given["attention_mask"]).sum(1)


def scores(weights: Arrays, encoder: Encoder, pairs: Sequence[Pair]) -> list[float]:
    network = loaded(RerankNetwork(encoder), weights, "cpu")
    return infer_in_batches(lambda part: network(pairs[part]).tolist(), len(pairs), _BATCH)


def trained(
    start: Weights, encoder: Encoder, batches: Iterable[Sequence[Lesson]], device: str
) -> Weights:
    network = loaded(RerankNetwork(encoder), start.latest or start.weights, device)
    pretrained = torch.optim.AdamW(network.layers.parameters(), fused=True)
    new = torch.optim.AdamW([network.shared, network.verdict], fused=True)

    def prepare_step(batch: Sequence[Lesson], step: int) -> float:
        schedule = min(step / _WARM_UP_STEPS, 1) / (1 + step / _STEPS_TO_HALF_RATE)
        pretrained.param_groups[0]["lr"] = _RATE * schedule
        new.param_groups[0]["lr"] = _NEW_RATE * schedule
        set_gradient(network, lambda part: _loss(network, batch[part]), len(batch))
        nn.utils.clip_grad_norm_(network.parameters(), len(batch))
        return max(1 / _STEPS_AVERAGED, 5 / (step + 4))

    start = replace(start, weights=start.weights or weights_of(network))
    optimisers = {"pretrained/": pretrained, "new/": new}
    return stepped(start, network, optimisers, batches, prepare_step, seed=0)


def _loss(network: RerankNetwork, lessons: Sequence[Lesson]) -> Tensor:
    scores = network([pair for lesson in lessons for pair in lesson]).split([*map(len, lessons)])
    right = torch.stack([own.log_softmax(0)[0] for own in scores])
    return -torch.logaddexp(right, torch.full_like(right, _HOPELESS)).sum()


@functools.cache
def _pretrained(encoder: Encoder) -> tuple[Any, Any, Tensor]:
    """The tokens' vectors are most of its size. They are not trained, and so not stored."""
    tokenizer, model, _ = encoder.load(lambda layers: min(layers, LAYERS))
    vectors = model.get_input_embeddings().weight.detach()
    model.set_input_embeddings(nn.Identity())
    model.pooler = None
    return tokenizer, model, vectors
