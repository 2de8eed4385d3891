"""The program predictor: a network with its words, which proposes, scores and learns.

A predictor never changes. Training returns a new one, so a task that trains is safe to retry.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from progsmith.common.words import split_words
from progsmith.models.devices import halving
from progsmith.models.network import PADDING, Network
from progsmith.models.settings import PredictorSettings

Tree = tuple[int, ...]
Arrays = dict[str, NDArray[Any]]

_UNKNOWN = 1
_UNKNOWN_RATE = 0.005
_STEPS_TO_HALF_RATE = 2000


@dataclass(frozen=True)
class Predictor:
    settings: PredictorSettings
    allowed: NDArray[np.bool_]
    """[parent, argument position, child], with parent 0 for the root."""
    arity: Sequence[int]
    words: dict[str, int]
    weights: Arrays
    moments: Arrays
    """Adam's state."""
    steps: int = 0

    def propose(
        self, questions: Sequence[str], max_size: int, device: str
    ) -> list[list[tuple[Tree, float]]]:
        """Return each question's likeliest well-typed programs, with their log-probabilities."""
        return self._in_parts(partial(self._beam, max_size), device, questions)

    def score(
        self, questions: Sequence[str], programs: Sequence[Sequence[Tree]], device: str
    ) -> list[list[float]]:
        """Return the log-probability of each question's own programs."""
        return self._in_parts(self._score, device, questions, programs)

    def train(
        self, batches: Iterable[Sequence[tuple[str, Tree]]], seed: int, device: str
    ) -> "Predictor":
        """Take one step on each batch of questions and programs."""
        network = self._network(device).train()
        torch.manual_seed(seed)
        optimiser = torch.optim.Adam(network.parameters(), fused=device == "cpu")
        parameters = dict(network.named_parameters())
        for key, array in self.moments.items():
            name, _, moment = key.rpartition(".")
            optimiser.state[parameters[name]][moment] = torch.tensor(array, device=device)
        steps = self.steps
        for batch in batches:
            halving(partial(self._find_gradient, network, batch), len(batch))
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            rate = self.settings.learning_rate / (1 + steps / _STEPS_TO_HALF_RATE)
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            steps += 1
        moments = {
            f"{name}.{moment}": tensor.cpu().numpy()
            for name, parameter in parameters.items()
            for moment, tensor in optimiser.state[parameter].items()
        }
        return replace(self, weights=_weights(network), moments=moments, steps=steps)

    def knowing(self, questions: Iterable[str], seed: int) -> "Predictor":
        """Return a predictor with a row for each word in these questions, and all it had before."""
        words = dict(self.words)
        for question in questions:
            for word in split_words(question):
                words.setdefault(word, len(words) + _UNKNOWN + 1)
        torch.manual_seed(seed)
        grown = replace(self, words=words, weights={})
        weights = _weights(grown._network("cpu"))
        for name, old in self.weights.items():
            weights[name][: len(old)] = old
        moments = {
            key: np.pad(old, [(0, len(words) - len(self.words)), (0, 0)])
            if key.startswith("word.") and old.ndim
            else old
            for key, old in self.moments.items()
        }
        return replace(grown, weights=weights, moments=moments)

    def _network(self, device: str) -> Network:
        allowed = torch.tensor(self.allowed).flatten(0, 1)
        size = len(self.words) + _UNKNOWN + 1
        network = Network(size, allowed, self.settings.width, self.settings.dropout)
        if self.weights:
            network.load_state_dict({name: torch.tensor(w) for name, w in self.weights.items()})
        return network.to(device).eval()

    def _in_parts(
        self, work: Callable[..., list[Any]], device: str, *columns: Sequence[Any]
    ) -> list[Any]:
        network = self._network(device)

        def run(size: int) -> list[Any]:
            starts = range(0, len(columns[0]), size)
            parts = (work(network, *(c[at : at + size] for c in columns)) for at in starts)
            return [result for part in parts for result in part]

        with torch.inference_mode():
            return halving(run, 256)

    def _find_gradient(
        self, network: Network, batch: Sequence[tuple[str, Tree]], size: int
    ) -> None:
        network.zero_grad()
        for start in range(0, len(batch), size):
            questions, programs = zip(*batch[start : start + size], strict=True)
            words = self._encode(network, questions)
            # Hiding a few words teaches the network to read past one that it has never seen.
            hidden = torch.rand(words.shape, device=words.device) < _UNKNOWN_RATE
            words = words.masked_fill(hidden & (words != PADDING), _UNKNOWN)
            loss = -network(words, *self._encode_programs(network, programs)).sum() / len(batch)
            loss.backward()

    def _score(
        self, network: Network, questions: Sequence[str], programs: Sequence[Sequence[Tree]]
    ) -> list[list[float]]:
        each = max(1, *map(len, programs))
        rows = [tree for own in programs for tree in (*own, *[(PADDING,)] * (each - len(own)))]
        scores = network(self._encode(network, questions), *self._encode_programs(network, rows))
        table = scores.reshape(-1, each).tolist()
        return [row[: len(own)] for row, own in zip(table, programs, strict=True)]

    def _beam(
        self, max_size: int, network: Network, questions: Sequence[str]
    ) -> list[list[tuple[Tree, float]]]:
        count, width, modules = len(questions), self.settings.beam, len(self.arity)
        reading, state = network.read(self._encode(network, questions))
        device = reading.keys.device
        arity = torch.tensor(self.arity, device=device)
        rows = torch.arange(count * width, device=device)
        state = state[0][:, rows // width], state[1][:, rows // width]
        programs = torch.zeros(len(rows), 1, dtype=torch.long, device=device)
        places = torch.zeros(len(rows), max_size + 2, dtype=torch.long, device=device)
        open_places = torch.ones_like(rows)
        scores = torch.where(rows % width == 0, 0.0, -1e9)
        # A finished program stays in the beam, and adds padding at no cost.
        only_padding = torch.where(torch.arange(modules, device=device) == PADDING, 0.0, -1e9)
        for _ in range(max_size):
            place = places[rows, (open_places - 1).clamp(min=0)]
            choices, state = network.write(reading, state, programs[:, -1:], place[:, None])
            choices = torch.where(open_places[:, None] > 0, choices[:, 0], only_padding)
            best, picks = (scores[:, None] + choices).reshape(count, -1).topk(width)
            scores, module = best.flatten(), picks.flatten() % modules
            source = rows - rows % width + picks.flatten() // modules
            state = state[0][:, source], state[1][:, source]
            programs = torch.cat([programs[source], module[:, None]], 1)
            places, top = places[source], (open_places[source] - 1).clamp(min=0)
            places[rows, top] = 2 * module + (arity[module] - 1).clamp(min=0)
            places[rows, top + 1] = 2 * module
            open_places = top + arity[module]
            if not open_places.any():
                break
        found: list[list[tuple[Tree, float]]] = [[] for _ in questions]
        trees, log_chances = programs.tolist(), scores.tolist()
        for row in rows[(open_places == 0) & (scores > -1e8)].tolist():
            found[row // width].append((tuple(filter(None, trees[row])), log_chances[row]))
        return found

    def _encode(self, network: Network, questions: Sequence[str]) -> Tensor:
        rows = [[self.words.get(word, _UNKNOWN) for word in split_words(q)] for q in questions]
        return _padded(rows, network)

    def _encode_programs(self, network: Network, programs: Sequence[Tree]) -> tuple[Tensor, Tensor]:
        places = [self._places(program) for program in programs]
        return _padded(programs, network), _padded(places, network)

    def _places(self, program: Tree) -> list[int]:
        filled, waiting = [], [0]
        for module in program:
            filled.append(waiting.pop())
            waiting += range(2 * module + self.arity[module] - 1, 2 * module - 1, -1)
        return filled


def _padded(rows: Sequence[Sequence[int]], network: Network) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), PADDING, np.int64)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(table).to(network.allowed.device)


def _weights(network: Network) -> Arrays:
    return {name: tensor.detach().cpu().numpy() for name, tensor in network.state_dict().items()}
