"""An attention LSTM that reads words and writes a program, parent first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from progsmith.models.settings import PredictorSettings

PADDING = 0
REFUSED = -1e9

Tree = tuple[int, ...]


class Text(NamedTuple):
    """Questions, as [question, word, ...]."""

    words: Tensor
    named: Tensor | None = None
    """The module whose whole name each word is, or PADDING."""
    vectors: Tensor | None = None
    """What a pretrained encoder makes of each word, in its place."""


class Encoding(NamedTuple):
    keys: Tensor
    values: Tensor
    padding: Tensor
    mentions: tuple[Tensor, Tensor] | None
    """[question, module, ...]: a key and a value, from the words that name each module."""


class Network(nn.Module):
    allowed: Tensor

    def __init__(
        self, words: int, allowed: Tensor, settings: PredictorSettings, vectors: int
    ) -> None:
        """`allowed` is [place, module], where a place is a parent and an argument position."""
        super().__init__()
        places, modules = allowed.shape
        width, half = settings.width, settings.width // 2
        self.register_buffer("allowed", allowed, persistent=False)
        self.word = nn.Embedding(words, half)
        self.forwards = nn.LSTM(half, half, batch_first=True)
        self.backwards = nn.LSTM(half, half, batch_first=True)
        self.start = nn.Linear(2 * half, 2 * width)
        self.key = nn.Linear(2 * half, width, bias=False)
        self.value = nn.Linear(3 * half, width, bias=False)
        self.previous = nn.Embedding(modules, half)
        self.place = nn.Embedding(places, half)
        self.decoder = nn.LSTM(half, width, batch_first=True)
        self.mix = nn.Linear(width, width)
        self.choose = nn.Linear(width, modules)
        self.dropout = nn.Dropout(settings.dropout)
        self.mention = nn.Linear(2 * half, width + half, bias=False) if settings.pointing else None
        self.context = nn.Linear(vectors, half) if vectors else None

    def encode(self, text: Text) -> tuple[Encoding, tuple[Tensor, Tensor]]:
        """Return the encoded words, and the decoder's first state."""
        words, padding = text.words, text.words == PADDING
        last = (~padding).sum(1, keepdim=True) - 1
        embedded = self.word(words)
        if self.context:
            embedded = embedded / 2 + self.context(self.dropout(text.vectors))
        embedded = self.dropout(embedded)
        ahead, behind = both_ways(self.forwards, self.backwards, embedded, last)
        states = torch.cat([ahead, behind], -1)
        summary = torch.cat([_pick(ahead, last)[:, 0], behind[:, 0]], -1)
        hidden, cell = self.start(summary)[None].chunk(2, -1)
        keys, values = self.key(states), self.value(torch.cat([states, embedded], -1))
        encoding = Encoding(keys, values, padding, self._mentions(text, states))
        return encoding, (hidden.tanh(), cell.contiguous())

    def write(
        self, encoding: Encoding, state: tuple[Tensor, Tensor], previous: Tensor, places: Tensor
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return each next module's log-probability, as [program, step, module].

        Each question has the same number of programs, in consecutive rows.
        """
        questions, inputs = len(encoding.keys), self.previous(previous) + self.place(places)
        if encoding.mentions:
            mentioned = _pick(encoding.mentions[1], previous.reshape(questions, -1))
            inputs = inputs + mentioned.reshape(inputs.shape)
        outputs, state = self.decoder(inputs, state)
        queries = outputs.reshape(questions, -1, outputs.shape[-1])
        attention = (queries @ encoding.keys.mT).masked_fill(encoding.padding[:, None], -torch.inf)
        attended = self.dropout(
            (attention.softmax(-1) @ encoding.values + self.mix(queries)).tanh()
        )
        logits = self.choose(attended)
        if encoding.mentions:
            logits = logits + attended @ encoding.mentions[0].mT
        refused = ~self.allowed[places]
        choices = logits.reshape(refused.shape).masked_fill(refused, REFUSED).log_softmax(-1)
        # Again after the softmax, which would revive a place where every module is refused.
        return choices.masked_fill(refused, REFUSED), state

    def forward(self, text: Text, programs: Tensor, places: Tensor) -> Tensor:
        """Return each program's log-probability. Rows of `programs` are as in `write`."""
        encoding, (hidden, cell) = self.encode(text)
        each = len(programs) // len(text.words)
        state = hidden.repeat_interleave(each, 1), cell.repeat_interleave(each, 1)
        previous = nn.functional.pad(programs[:, :-1], (1, 0))
        choices = self.write(encoding, state, previous, places)[0]
        chosen = choices.gather(-1, programs[..., None])[..., 0]
        return chosen.masked_fill(programs == PADDING, 0).sum(1)

    def _mentions(self, text: Text, states: Tensor) -> tuple[Tensor, Tensor] | None:
        if self.mention is None or text.named is None:
            return None
        naming = nn.functional.one_hot(text.named, self.allowed.shape[1]).to(states.dtype)
        naming[..., PADDING] = 0
        both, width = self.mention(naming.mT @ states), self.mix.out_features
        return both[..., :width], both[..., width:]


def decode(
    network: Network, text: Text, arity: Sequence[int], width: int, max_size: int, at_random: bool
) -> list[list[tuple[Tree, float]]]:
    """Return `width` programs for each question, with their log-probabilities.

    One that grew too long, or that the beam had no candidate for, is empty.
    """
    count, modules = len(text.words), len(arity)
    encoding, state = network.encode(text)
    device = encoding.keys.device
    arities = torch.tensor(arity, device=device)
    rows = torch.arange(count * width, device=device)
    state = state[0][:, rows // width], state[1][:, rows // width]
    programs = torch.zeros(len(rows), 1, dtype=torch.long, device=device)
    slots = len(network.allowed) // modules
    # A stack of the places that are open, each as `slots * parent + argument position`.
    places = torch.zeros(len(rows), (slots - 1) * max_size + 2, dtype=torch.long, device=device)
    open_places = torch.ones_like(rows)
    scores = torch.where((rows % width == 0) | at_random, 0.0, REFUSED)
    # A finished program keeps its row, and adds padding at no cost.
    only_padding = torch.where(torch.arange(modules, device=device) == PADDING, 0.0, REFUSED)
    for _ in range(max_size):
        place = places[rows, (open_places - 1).clamp(min=0)]
        choices, state = network.write(encoding, state, programs[:, -1:], place[:, None])
        choices = torch.where(open_places[:, None] > 0, choices[:, 0], only_padding)
        if at_random:
            source, module = rows, torch.multinomial(choices.softmax(-1), 1)[:, 0]
            scores = scores + choices[rows, module]
        else:
            best, picks = (scores[:, None] + choices).reshape(count, -1).topk(width)
            scores, module = best.flatten(), picks.flatten() % modules
            source = rows - rows % width + picks.flatten() // modules
        state = state[0][:, source], state[1][:, source]
        programs = torch.cat([programs[source], module[:, None]], 1)
        places, top = places[source], (open_places[source] - 1).clamp(min=0)
        for above in range(slots):
            places[rows, top + above] = slots * module + (arities[module] - 1 - above).clamp(min=0)
        open_places = top + arities[module]
        if not open_places.any():
            break
    programs[(open_places > 0) | (scores < REFUSED / 10)] = PADDING
    trees = (tuple(filter(None, row)) for row in programs.tolist())
    found = list(zip(trees, scores.tolist(), strict=True))
    return [found[start : start + width] for start in range(0, len(found), width)]


def both_ways(
    forwards: nn.LSTM, backwards: nn.LSTM, words: Tensor, last: Tensor
) -> tuple[Tensor, Tensor]:
    """Reverse each question up to its `last` word, as torch is far slower on packed batches."""
    mirror = (last - torch.arange(words.shape[1], device=words.device)) % words.shape[1]
    return forwards(words)[0], _pick(backwards(_pick(words, mirror))[0], mirror)


def padded(arrays: Sequence[NDArray[Any]], device: torch.device) -> Tensor:
    """Stack arrays of unlike shapes, with PADDING. All but whole numbers become floats."""
    shape = np.max([array.shape for array in arrays], 0).clip(min=1)
    stacked = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    tensor = torch.from_numpy(stacked).to(device)
    return tensor if tensor.dtype == torch.int64 else tensor.float()


def _pick(sequences: Tensor, positions: Tensor) -> Tensor:
    return sequences.gather(1, positions[..., None].expand(-1, -1, sequences.shape[-1]))
