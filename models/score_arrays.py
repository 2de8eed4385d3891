"""The score network in NumPy, for one question at a time. A test holds it to `ScoreNetwork`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, under
from progsmith.models.layers import layer_norm, linear, lstm, softmax
from progsmith.models.scores import (
    ANY_WORD,
    ANYWHERE_WEIGHT,
    BESIDE_WEIGHT,
    COMMON,
    MENTIONED,
    NAMED,
    OVERLAP,
    SKIP,
    STEP,
    TEXT_WEIGHT,
    UNMENTIONED,
    Scores,
    Sentence,
)


def mean_scores(networks: Sequence[Arrays], batch: Sequence[Sentence]) -> list[Scores]:
    def mean(sentence: Sentence) -> Scores:
        each = (_scores(weights, sentence, *_read(weights, sentence)) for weights in networks)
        return Scores(*(np.mean(tables, 0, np.float32) for tables in zip(*each, strict=True)))

    return [mean(Sentence(*map(_filled, sentence))) for sentence in batch]


def _filled(array: Any) -> Any:
    """A question that mentions nothing has one blank mention."""
    array = array if len(array) else np.zeros((1, *array.shape[1:]), array.dtype)
    return array if array.dtype == np.int64 else array.astype(np.float32)


def _read(weights: Arrays, sentence: Sentence) -> tuple[Any, Any, Any]:
    """Return each word's state, the question's gist, and each mention's state."""
    words, vectors, named, modules, covers, features, texts, topics = sentence
    vectors, texts = layer_norm(vectors), layer_norm(texts)
    bare = weights["module.weight"][modules] + linear(weights, "features", features)
    bare = bare + linear(weights, "texts", texts.reshape(len(texts), -1)) * TEXT_WEIGHT
    bare = bare + linear(weights, "topic", bare[topics])
    spread = covers / np.sqrt(covers.sum(0).clip(min=1))
    read = weights["word.weight"][words] + linear(weights, "context", vectors)
    read += named @ weights["module.weight"] + spread.T @ np.tanh(linear(weights, "flag", bare))
    backwards = lstm(weights, "reverse", read[::-1])[::-1]
    states = np.hstack([lstm(weights, "recurrent", read), backwards])

    attended = softmax(linear(weights, "pool", states)[:, 0]) @ states
    gist = np.tanh(linear(weights, "gist", np.hstack([attended, states.max(0)])))

    cosines, likeness = texts[:, 0] @ vectors.T / max(vectors.shape[-1], 1), weights["likeness"]
    attention = linear(weights, "query", bare) @ states.T / states.shape[-1] ** 0.5
    attention += 3 * likeness[0] * covers + 8 * likeness[1] * cosines.clip(min=-1)
    covered = covers @ states / covers.sum(1, keepdims=True).clip(min=1)
    parts = bare, covered, softmax(attention) @ states, np.broadcast_to(gist, bare.shape)
    nearest = 4 * cosines.max(1, keepdims=True)
    return states, gist, linear(weights, "mention", np.hstack([*parts, nearest])).clip(min=0)


def _ties(
    weights: Arrays, sentence: Sentence, states: Any, gist: Any, mentions: Any
) -> tuple[Any, Any, Any]:
    plain, words = under("plain.", weights), sentence.words
    covers, features = sentence.covers, sentence.features
    common = np.pad(words * (words < COMMON), 1)
    before, after = common[:-2], common[2:]
    tied = linear(weights, "by_word", states) + plain["word_ties"][words] + plain["ties"][1]
    tied += BESIDE_WEIGHT * (plain["beside"][0, before] + plain["beside"][1, after])
    anywhere = plain["anywhere"][words[words > 0]].sum(0)
    untied = linear(weights, "by_gist", gist) + plain["ties"][0] + ANYWHERE_WEIGHT * anywhere

    edges, beside = np.diff(np.pad(covers, [(0, 0), (1, 1)])), plain["beside_mentions"]
    around = edges[:, :-1].clip(min=0) @ beside[0, before]
    around += (-edges[:, 1:]).clip(min=0) @ beside[1, after]
    around /= abs(features).sum(1, keepdims=True).clip(min=1)
    worth = linear(weights, "own", mentions)[:, 0] + untied[sentence.modules]
    worth += (features * (plain["features"] + around)).sum(1)
    worth += UNMENTIONED + (MENTIONED - UNMENTIONED) * np.sqrt(covers.sum(1))
    return tied + ANY_WORD + NAMED * sentence.named, untied + STEP, worth


def _scores(weights: Arrays, sentence: Sentence, states: Any, gist: Any, mentions: Any) -> Scores:
    plain, words, places = under("plain.", weights), sentence.words, weights["places"]
    tied, untied, worth = _ties(weights, sentence, states, gist, mentions)
    closed = untied[:, None] + np.pad(tied.T, [(0, 0), (1, 0)])
    ties = np.vstack([closed, worth[:, None].repeat(closed.shape[1], 1)])

    link_gate, trait_gate = np.split(1 + linear(weights, "gate", gist), 2)
    modules = weights["heads.weight"] * link_gate
    heads = np.vstack([modules, linear(weights, "as_argument", mentions)])
    links = places[0, :, :-1] @ heads.T
    links += plain["links"][..., [*range(len(modules)), *sentence.modules]]
    traits = places[1] @ (weights["trait.weight"] * trait_gate).T
    traits += plain["traits"] + plain["any_traits"]
    traits[..., 0] = 0

    meaning = np.maximum(np.logaddexp(0, tied.max(1)), NAMED / 2 * sentence.covers.max(0))
    overlaps, skips = linear(weights, "unused", states).T
    return Scores(
        ties,
        links,
        traits,
        plain["order"] + plain["any_order"],
        weights["kin"] @ modules.T + plain["kin"],
        overlaps + plain["overlaps"][words] + OVERLAP - meaning,
        skips + plain["skips"][words] - (SKIP + plain["meaning"]) * meaning,
    )
