"""What a pretrained encoder makes of each word of a question. That is never trained."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError
from progsmith.common.words import word_spans
from progsmith.models.bert import Bert, bert_in
from progsmith.models.hub import locate_model, quieten_transformers
from progsmith.models.weights import NUMPY

Vectors = NDArray[np.float16]

# Average the middle layers: the top ones are specialised for the task of pretraining.
_LOWEST, _HIGHEST = 1 / 4, 2 / 3
_MAX_TOKENS = 256


class Encoded(str):
    """A question that carries its words' vectors, so that they are computed only once."""

    vectors: Vectors

    @classmethod
    def of(cls, question: str, vectors: Vectors) -> Self:
        encoded = cls(question)
        encoded.vectors = vectors
        return encoded


@dataclass(frozen=True)
class Encoder:
    name: str
    setting: str = "predictor.encoder"
    """That which names it, for messages."""
    is_rough: bool = False
    """Its vectors may be found in bfloat16."""

    def folder(self) -> Path:
        return locate_model(self.name, self.setting, f"{self.setting}=")

    def vector_size(self) -> int:
        try:
            config = json.loads((self.folder() / "config.json").read_bytes())
            return int(config.get("hidden_size") or config["dim"])
        except (OSError, KeyError, ValueError):
            raise InputError(
                f"{self.name}: not a text encoder like BERT, by its config.json"
            ) from None

    def load(self, kept: Callable[[int], int]) -> tuple[Any, Any, int]:
        """Return its tokenizer, a torch model of its first `kept(layers)`, and `layers`."""
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        quieten_transformers()
        folder = self.folder()
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        config.num_hidden_layers = kept(layers := config.num_hidden_layers)
        model = AutoModel.from_pretrained(
            folder, config=config, use_safetensors=True, trust_remote_code=False
        )
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False), model, layers

    def encode(self, questions: Sequence[str], device: str) -> list[Vectors]:
        """Return a [word, feature] array for each question."""
        if device == NUMPY and (bert := bert_in(self.folder())):
            return _encode_in_numpy(bert, questions)
        import torch

        from progsmith.models.devices import infer_in_batches

        device = "cpu" if device == NUMPY else device
        tokenizer, model, lowest = _load(self, device)
        options = {"padding": True, "truncation": True, "max_length": _MAX_TOKENS}

        def encode_part(part: slice) -> list[Vectors]:
            texts = [*questions[part]]
            tokens = tokenizer(texts, return_tensors="pt", return_offsets_mapping=True, **options)
            offsets = tokens.pop("offset_mapping").numpy()
            layers = model(**tokens.to(device), output_hidden_states=True).hidden_states
            states = torch.stack(layers[lowest:]).mean(0).float().cpu().numpy()
            return list(map(_by_word, map(word_spans, texts), offsets, states))

        return infer_in_batches(encode_part, len(questions), 64 if self.is_rough else 32)


WordVectors = Callable[[Encoder, Iterable[str]], Mapping[str, Vectors]]
"""Gives a [word, feature] array for each text, which must be on one line."""


def _encode_in_numpy(bert: Bert, texts: Sequence[str]) -> list[Vectors]:
    layers, encodings = _layers_read(bert.layers), bert.tokenise(texts, _MAX_TOKENS)
    states = [*bert.states(bert.weights(layers), encodings, layers)][int(_LOWEST * bert.layers) :]
    by_text = np.split(np.mean(states, 0), np.cumsum([*map(len, encodings)]))
    offsets = (np.array(encoding.offsets) for encoding in encodings)
    return list(map(_by_word, map(word_spans, texts), offsets, by_text))


def _by_word(words: list[tuple[int, int]], offsets: NDArray[Any], states: NDArray[Any]) -> Vectors:
    spans = np.array(words)
    inside = (offsets[:, 0] < spans[:, 1:]) & (offsets[:, 1] > spans[:, :1])
    return np.asarray(inside @ states / inside.sum(1, keepdims=True).clip(1), np.float16)


@functools.cache
def _load(encoder: Encoder, device: str) -> tuple[Any, Any, int]:
    tokenizer, model, layers = encoder.load(_layers_read)
    if encoder.is_rough and device == "cpu" and has_fast_bfloat16():
        model = model.bfloat16()
    return tokenizer, model.to(device).eval(), int(_LOWEST * layers)


def _layers_read(layers: int) -> int:
    return max(1, round(_HIGHEST * layers))


@functools.cache
def has_fast_bfloat16() -> bool:
    """Such a processor is three times as quick with it, and any other is slower."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512bf16"))
