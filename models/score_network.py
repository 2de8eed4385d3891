"""The network that scores the parts of programs, given a question and what it mentions.

Beside it stand plain weights, such as one for each word and module. They learn from few examples.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from progsmith.models.network import both_ways, padded
from progsmith.models.scores import (
    ANY_WORD,
    ANYWHERE_WEIGHT,
    BESIDE_WEIGHT,
    COMMON,
    DISTANCES,
    FEATURES,
    MENTIONED,
    NAMED,
    OVERLAP,
    SKIP,
    STEP,
    TEXT_WEIGHT,
    TRAIT_NAMES,
    UNMENTIONED,
    WORDS,
    Scores,
    Sentence,
)

_RANK, _DROPOUT, _HIDDEN_WORDS = 64, 0.2, 0.1
_FAR_BELOW = -1e4
_IDLE, _EMPTY = -1.0, -2.0  # In nats, before any learning.
_IN_ORDER = 0.3  # Of arguments that could be swapped, the question's order wins.


class PlainWeights(nn.Module):
    def __init__(self, modules: int, slots: int) -> None:
        super().__init__()

        def zeros(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.zeros(shape))

        self.ties, self.word_ties = zeros(2, modules), zeros(WORDS, modules)
        self.links, self.kin = zeros(modules, slots, modules), zeros(modules, modules)
        self.traits, self.any_traits = zeros(modules, slots + 1, TRAIT_NAMES), zeros(TRAIT_NAMES)
        self.order, self.any_order = zeros(modules, slots + 1, DISTANCES), zeros(DISTANCES)
        self.overlaps = zeros(WORDS)
        self.anywhere = zeros(WORDS, modules)
        self.beside = zeros(2, COMMON, modules)
        self.beside_mentions = zeros(2, COMMON, FEATURES)
        self.features, self.skips, self.meaning = zeros(FEATURES), zeros(WORDS), zeros(1)
        self.order.data[:, -1, : DISTANCES // 2] = _IN_ORDER
        self.any_traits.data[1:3] = torch.tensor([_IDLE, _EMPTY])


class ScoreNetwork(nn.Module):
    def __init__(self, modules: int, slots: int, vectors: int, width: int) -> None:
        super().__init__()
        self.plain, self.drop = PlainWeights(modules, slots), nn.Dropout(_DROPOUT)
        self.word, self.module = _embedding(WORDS, width), _embedding(modules, width)
        self.context = nn.Linear(vectors, width)
        self.texts, self.features = nn.Linear(2 * vectors, width), nn.Linear(FEATURES, width)
        self.topic, self.flag = nn.Linear(width, width), nn.Linear(width, width)
        self.recurrent = nn.LSTM(width, width // 2, batch_first=True)
        self.reverse = nn.LSTM(width, width // 2, batch_first=True)
        self.pool, self.gist = nn.Linear(width, 1), nn.Linear(2 * width, width)
        self.query, self.likeness = nn.Linear(width, width), nn.Parameter(torch.ones(2))
        self.mention = nn.Linear(4 * width + 1, width)
        self.as_argument, self.own = nn.Linear(width, _RANK), _silent(width, 1)
        self.gate = nn.Linear(width, 2 * _RANK)
        self.places = nn.Parameter(torch.zeros(2, modules, slots + 1, _RANK))
        self.heads, self.trait = _embedding(modules, _RANK), _embedding(TRAIT_NAMES, _RANK)
        self.by_word, self.by_gist = _silent(width, modules), _silent(width, modules)
        self.unused = _silent(width, 2)
        self.kin = nn.Parameter(torch.zeros(modules, _RANK))

    def forward(self, sentences: Sequence[Sentence]) -> Scores:
        device = self.places.device
        batch = Sentence(*(padded(arrays, device) for arrays in zip(*sentences, strict=True)))
        words, vectors, named, modules, covers, features, texts, topics = batch
        last = torch.tensor([[len(sentence.words) - 1] for sentence in sentences], device=device)
        is_word = torch.arange(words.shape[1], device=device) <= last
        padding = _FAR_BELOW * ~is_word
        vectors, texts = (functional.layer_norm(part, part.shape[-1:]) for part in (vectors, texts))

        bare = self.module(modules) + self.features(features)
        kept = self.drop(torch.ones_like(texts[:, :1]))  # One mask for a question is far quicker.
        bare = bare + self.texts((kept * texts).flatten(2)) * TEXT_WEIGHT
        bare = bare + self.topic(bare.gather(1, topics[..., None].expand_as(bare)))
        spread = covers / covers.sum(1, keepdim=True).clamp(min=1).sqrt()
        seen = words * (torch.rand_like(padding) > _HIDDEN_WORDS) if self.training else words
        read = self.word(seen) + self.context(self.drop(vectors)) + named @ self.module.weight
        read = self.drop(read + spread.mT @ self.flag(bare).tanh())
        states = self.drop(torch.cat(both_ways(self.recurrent, self.reverse, read, last), -1))

        attended = (self.pool(states).mT + padding[:, None]).softmax(-1) @ states
        strongest = (states + padding[..., None]).amax(1, keepdim=True)
        gist = self.gist(torch.cat([attended, strongest], -1)).tanh()

        cosines = texts[:, :, 0] @ vectors.mT / max(vectors.shape[-1], 1) + padding[:, None]
        attention = self.query(bare) @ states.mT / states.shape[-1] ** 0.5
        attention = attention + 3 * self.likeness[0] * covers + padding[:, None]
        attention = attention + 8 * self.likeness[1] * cosines.clamp(min=-1)
        covered = covers @ states / covers.sum(-1, keepdim=True).clamp(min=1)
        parts = bare, covered, attention.softmax(-1) @ states, gist.expand_as(bare)
        nearest = 4 * cosines.amax(-1, keepdim=True)
        mentions = self.drop(self.mention(torch.cat([*parts, nearest], -1)).relu())
        return self._scores(batch, states, gist[:, 0], mentions)

    def _ties(
        self, batch: Sentence, states: Tensor, gist: Tensor, mentions: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Score each module with each word and with none, and each mention."""
        plain, words, covers, features = self.plain, batch.words, batch.covers, batch.features
        common = words * (words < COMMON)
        before, after = functional.pad(common, (1, -1)), functional.pad(common, (-1, 1))
        tied = self.by_word(states) + plain.word_ties[words] + plain.ties[1]
        tied = tied + BESIDE_WEIGHT * (plain.beside[0, before] + plain.beside[1, after])
        anywhere = (plain.anywhere[words] * (words > 0)[..., None]).sum(1)
        untied = self.by_gist(gist) + plain.ties[0] + ANYWHERE_WEIGHT * anywhere

        starts, ends = ((covers - functional.pad(covers, (n, -n))).relu() for n in (1, -1))
        around = starts @ plain.beside_mentions[0, before] + ends @ plain.beside_mentions[1, after]
        around = around / features.abs().sum(-1, keepdim=True).clamp(min=1)
        worth = self.own(mentions)[..., 0] + untied.gather(1, batch.modules)
        worth = worth + (features * (plain.features + around)).sum(-1)
        worth = worth + UNMENTIONED + (MENTIONED - UNMENTIONED) * covers.sum(-1).sqrt()
        return tied + ANY_WORD + NAMED * batch.named, untied + STEP, worth

    def _scores(self, batch: Sentence, states: Tensor, gist: Tensor, mentions: Tensor) -> Scores:
        plain, words, count = self.plain, batch.words, len(gist)
        tied, untied, worth = self._ties(batch, states, gist, mentions)
        closed = untied[..., None] + functional.pad(tied.mT, (1, 0))
        ties = torch.cat([closed, worth[..., None].expand(-1, -1, closed.shape[-1])], 1)

        link_gate, trait_gate = (1 + self.gate(gist)[:, None]).chunk(2, -1)
        slots = self.places.shape[2] - 1
        heads = torch.cat([self.heads.weight * link_gate, self.as_argument(mentions)], 1)
        every_module = torch.arange(len(plain.kin), device=gist.device).expand(count, -1)
        links = heads @ self.places[0, :, :slots].flatten(0, 1).T
        links = links + plain.links.flatten(0, 1).T[torch.cat([every_module, batch.modules], 1)]
        traits = (self.trait.weight * trait_gate) @ self.places[1].flatten(0, 1).T
        traits = torch.unflatten(traits.mT, 1, (-1, slots + 1)) + plain.traits + plain.any_traits

        # It costs more to skip a word that means something, or to use it twice.
        meaning = functional.softplus(tied.detach().amax(-1))
        meaning = meaning.maximum(NAMED / 2 * batch.covers.amax(1))
        overlaps, skips = self.unused(states).unbind(-1)
        return Scores(
            ties,
            torch.unflatten(links.mT, 1, (-1, slots)),
            functional.pad(traits[..., 1:], (1, 0)),  # Row 0 is the lack of a trait.
            (plain.order + plain.any_order).expand(count, -1, -1, -1),
            self.kin @ (self.heads.weight * link_gate).mT + plain.kin,
            overlaps + plain.overlaps[words] + OVERLAP - meaning,
            skips + plain.skips[words] - (SKIP + plain.meaning) * meaning,
        )


def _embedding(rows: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(rows, width)
    nn.init.normal_(embedding.weight, std=0.3)
    return embedding


def _silent(inputs: int, outputs: int) -> nn.Linear:
    """A layer that adds nothing to the scores until it has learned."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer
