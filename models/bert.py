"""BERT in NumPy, for a few texts. A test holds it to the library's, which takes seconds to load."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from progsmith.common.arrays import Arrays, under
from progsmith.common.files import read_json
from progsmith.models.layers import gelu, layer_norm, linear, softmax

_TOKEN_VECTORS = "embeddings.word_embeddings.weight"


class Bert:
    def __init__(self, folder: Path, config: dict[str, Any], file: Any) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._config, self._file = config, file
        self.layers: int = config["num_hidden_layers"]

    @functools.cache  # noqa: B019
    def weights(self, layers: int) -> Arrays:
        """Return those of the embeddings and the first layers, but not the tokens' vectors."""
        wanted = ("embeddings.", *(f"encoder.layer.{at}." for at in range(layers)))
        names = {name for name in self._file.keys() if name.startswith(wanted)}  # noqa: SIM118
        return {name: self._file.get_tensor(name) for name in names - {_TOKEN_VECTORS}}

    def tokenise(self, texts: Sequence[str | tuple[str, str]], most: int) -> list[Any]:
        self._tokenizer.enable_truncation(most)
        return [self._tokenizer.encode(*([t] if isinstance(t, str) else t)) for t in texts]

    def states(
        self, weights: Arrays, encodings: Sequence[Any], layers: int, added: Any = 0
    ) -> Iterator[Any]:
        """Yield [token, feature] before any layer, and after each, with the texts end to end.

        `added` is for the tokens' own vectors.
        """
        lengths, vectors = [*map(len, encodings)], self._file.get_slice(_TOKEN_VECTORS)
        hidden = np.vstack([vectors[at : at + 1] for text in encodings for at in text.ids]) + added
        places = [at for length in lengths for at in range(length)]
        hidden += weights["embeddings.position_embeddings.weight"][places]
        sides = [side for text in encodings for side in text.type_ids]
        hidden += weights["embeddings.token_type_embeddings.weight"][sides]
        yield (hidden := self._normalised(weights, "embeddings", hidden))
        for layer in (under(f"encoder.layer.{at}.", weights) for at in range(layers)):
            hidden = hidden + linear(
                layer, "attention.output.dense", self._attend(layer, hidden, lengths)
            )
            hidden = self._normalised(layer, "attention.output", hidden)
            inner = gelu(linear(layer, "intermediate.dense", hidden))
            hidden = hidden + linear(layer, "output.dense", inner)
            yield (hidden := self._normalised(layer, "output", hidden))

    def _normalised(self, weights: Arrays, name: str, hidden: Any) -> Any:
        scale, shift = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return layer_norm(hidden, self._config["layer_norm_eps"]) * scale + shift

    def _attend(self, layer: Arrays, hidden: Any, lengths: Sequence[int]) -> Any:
        """Neighbours of one length go together, so nothing is padded."""
        names, heads = ("query", "key", "value"), self._config["num_attention_heads"]
        parts = [linear(layer, f"attention.self.{name}", hidden) for name in names]
        attended, end, width = [], 0, hidden.shape[1]
        for length, alike in itertools.groupby(lengths):
            start, end = end, end + sum(alike)
            shape = -1, length, heads, width // heads
            queries, keys, values = (
                part[start:end].reshape(shape).swapaxes(1, 2) for part in parts
            )
            mixed = softmax(queries @ keys.mT / (width // heads) ** 0.5) @ values
            attended.append(mixed.swapaxes(1, 2).reshape(-1, width))
        return np.vstack(attended)


@functools.cache
def bert_in(folder: Path) -> Bert | None:
    """Return None for any other kind of model."""
    config, weights = read_json(folder / "config.json"), folder / "model.safetensors"
    is_bert = (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
    if not (is_bert and weights.exists() and (folder / "tokenizer.json").exists()):
        return None
    file: Any = safe_open(weights, "numpy")
    is_plain = _TOKEN_VECTORS in file.keys() and file.get_slice(_TOKEN_VECTORS).get_dtype() == "F32"  # noqa: SIM118
    return Bert(folder, config, file) if is_plain else None
