"""The program predictor: a network with its words, which proposes, scores and learns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from progsmith.common.arrays import Arrays, Floats
from progsmith.common.words import split_words
from progsmith.models.devices import infer_in_batches
from progsmith.models.encoder import Encoded, Encoder
from progsmith.models.network import PADDING, Network, Text, Tree, decode, padded
from progsmith.models.settings import PredictorSettings
from progsmith.models.training import loaded, set_gradient, stepped, weights_of
from progsmith.models.weights import AveragedWeights

_UNKNOWN = 1
_STEPS_TO_HALF_RATE = 2000
_INFERENCE_BATCH = 256
# With a pretrained encoder to fall back on, it learns more slowly, and hides more of the words.
_RATE, _RATE_WITH_ENCODER = 0.003, 0.002
_HIDDEN_WORDS, _HIDDEN_WORDS_WITH_ENCODER = 0.005, 0.1

AXES = dict.fromkeys(["previous.weight", "choose.weight", "choose.bias"], "m")
AXES["place.weight"] = "p"
"""The weights whose rows are modules, or places: a module's argument slots."""

_Batch = TypeVar("_Batch")
_Lesson = tuple[Sequence[str], Sequence[Sequence[Tree]], Floats]
"""Questions, the programs of each, and the weight with which each program is made likelier."""


@dataclass(frozen=True)
class Predictor(AveragedWeights):
    settings: PredictorSettings
    allowed: NDArray[np.bool_]
    """[parent, argument position, child], with parent 0 for the root."""
    arity: Sequence[int]
    names: Sequence[str]
    averaging: int
    """The steps over which its weights are averaged, at most."""
    words: dict[str, int] = field(default_factory=dict)

    def propose(
        self, questions: Sequence[str], max_size: int, device: str
    ) -> list[list[tuple[Tree, float]]]:
        """Return each question's likeliest well-typed programs, with their log-probabilities."""
        network = self._network(self.weights, device)

        def beam(part: slice) -> list[list[tuple[Tree, float]]]:
            text = self._text(network, questions[part])
            beams = decode(network, text, self.arity, self.settings.beam, max_size, False)
            return [[(tree, score) for tree, score in found if tree] for found in beams]

        return infer_in_batches(beam, len(questions), _INFERENCE_BATCH)

    def score(
        self, questions: Sequence[str], programs: Sequence[Sequence[Tree]], device: str
    ) -> list[list[float]]:
        """Return the log-probability of the programs that are given for each question."""
        network = self._network(self.weights, device)

        def score(part: slice) -> list[list[float]]:
            text, trees = self._text(network, questions[part]), programs[part]
            table = self._log_chances(network, text, trees).tolist()
            return [row[: len(asked)] for row, asked in zip(table, trees, strict=True)]

        return infer_in_batches(score, len(questions), _INFERENCE_BATCH)

    def train(self, batches: Iterable[Sequence[tuple[str, Tree]]], seed: int, device: str) -> Self:
        """Take one step on each batch of questions and programs."""

        def lesson(_: Network, batch: Sequence[tuple[str, Tree]]) -> _Lesson:
            questions, programs = zip(*batch, strict=True)
            return questions, [[program] for program in programs], np.ones((len(batch), 1))

        return self._trained(batches, lesson, seed, device)

    def reinforce(
        self,
        batches: Iterable[Sequence[str]],
        samples: int,
        max_size: int,
        advantages: Callable[[Sequence[Tree], Floats], Floats],
        seed: int,
        device: str,
    ) -> Self:
        """Step along the policy gradient. `advantages` judges each question's samples in turn."""

        def lesson(network: Network, questions: Sequence[str]) -> _Lesson:
            def sample(part: slice) -> list[list[tuple[Tree, float]]]:
                text = self._text(network, questions[part])
                return decode(network, text, self.arity, samples, max_size, at_random=True)

            drawn = infer_in_batches(sample, len(questions), len(questions))
            trees = [[tree for tree, _ in sampled] for sampled in drawn]
            log_chances = np.array([[score for _, score in sampled] for sampled in drawn])
            return questions, trees, np.array([*map(advantages, trees, log_chances)]) / samples

        return self._trained(batches, lesson, seed, device)

    def with_words_of(self, questions: Iterable[str], seed: int) -> Self:
        """Return a predictor with a row for each word in these questions, and all it had before."""
        words = dict(self.words)
        for question in questions:
            for word in split_words(question):
                words.setdefault(word, len(words) + _UNKNOWN + 1)
        torch.manual_seed(seed)
        grown = replace(self, words=words)
        fresh = weights_of(grown._network({}, "cpu"))

        def overlaid(old: Arrays) -> Arrays:
            return {n: np.concatenate([w, fresh[n][len(w) :]]) for n, w in old.items()}

        moments = {
            key: np.pad(old, [(0, len(words) - len(self.words)), (0, 0)])
            if key.startswith("word.") and old.ndim
            else old
            for key, old in self.moments.items()
        }
        weights, latest = overlaid(self.weights) or fresh, overlaid(self.latest)
        return replace(grown, weights=weights, latest=latest, moments=moments)

    def unknown_words(self, question: str) -> list[str]:
        """A pretrained encoder knows them all."""
        if self.settings.encoder or not self.words:
            return []
        return [word for word in dict.fromkeys(split_words(question)) if word not in self.words]

    def _network(self, weights: Arrays, device: str) -> Network:
        settings, allowed = self.settings, torch.tensor(self.allowed).flatten(0, 1)
        words = len(self.words) + _UNKNOWN + 1
        vectors = Encoder(settings.encoder).vector_size() if settings.encoder and not weights else 0
        if "context.weight" in weights:
            vectors = weights["context.weight"].shape[1]
        return loaded(Network(words, allowed, settings, vectors), weights, device)

    def _trained(
        self,
        batches: Iterable[_Batch],
        lesson_of: Callable[[Network, _Batch], _Lesson],
        seed: int,
        device: str,
    ) -> Self:
        network = self._network(self.latest or self.weights, device)
        adam = torch.optim.Adam(network.parameters(), fused=device == "cpu")
        rate = _RATE_WITH_ENCODER if self.settings.encoder else _RATE

        def prepare_step(batch: _Batch, step: int) -> float:
            lesson = lesson_of(network.eval(), batch)
            set_gradient(network.train(), partial(self._loss, network, lesson), len(lesson[0]))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            adam.param_groups[0]["lr"] = rate / (1 + (step - 1) / _STEPS_TO_HALF_RATE)
            # An average over a tenth of the steps so far does not lag behind early training.
            return max(1 / self.averaging, 10 / (step + 9))

        return stepped(self, network, {"": adam}, batches, prepare_step, seed)

    def _loss(self, network: Network, lesson: _Lesson, part: slice) -> Tensor:
        questions, programs, weights = lesson
        text = self._text(network, questions[part])
        log_chances = self._log_chances(network, text, programs[part])
        return -(log_chances * log_chances.new_tensor(weights[part])).sum() / len(questions)

    def _log_chances(
        self, network: Network, text: Text, programs: Sequence[Sequence[Tree]]
    ) -> Tensor:
        each = max(1, *map(len, programs))
        rows = [tree or (PADDING,) for trees in programs for tree in [*trees, *[()] * each][:each]]
        places = [self._places(program) for program in rows]
        scores: Tensor = network(text, _padded(rows, network), _padded(places, network))
        return scores.reshape(-1, each)

    def _text(self, network: Network, questions: Sequence[str]) -> Text:
        split = [split_words(question) for question in questions]
        words = _padded([[self.words.get(w, _UNKNOWN) for w in row] for row in split], network)
        named = vectors = None
        if self.settings.pointing:
            modules = {name.casefold(): at for at, name in enumerate(self.names)}
            named = _padded([[modules.get(w, PADDING) for w in row] for row in split], network)
        if network.training:
            # Hiding a few words teaches the network to read past one that it has never seen.
            share = _HIDDEN_WORDS_WITH_ENCODER if self.settings.encoder else _HIDDEN_WORDS
            hidden = torch.rand(words.shape, device=words.device) < share
            words = words.masked_fill(hidden & (words != PADDING), _UNKNOWN)
        if self.settings.encoder:
            vectors = padded([cast(Encoded, q).vectors for q in questions], words.device)
        return Text(words, named, vectors)

    def _places(self, program: Tree) -> list[int]:
        filled, waiting, slots = [], [0], self.allowed.shape[1]
        for module in program:
            filled.append(waiting.pop())
            waiting += reversed(range(slots * module, slots * module + self.arity[module]))
        return filled


def _padded(rows: Sequence[Sequence[int]], network: Network) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), PADDING, np.int64)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(table).to(network.allowed.device)
