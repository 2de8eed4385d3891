"""An attention LSTM that reads words and writes a program, parent first."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

PADDING = 0
REFUSED = -1e9


class Text(NamedTuple):
    """Questions, as [question, word, ...]."""

    words: Tensor
    named: Tensor | None = None
    """The module whose whole name each word is, or PADDING."""
    vectors: Tensor | None = None
    """What a pretrained encoder makes of each word, in its place."""


class Reading(NamedTuple):
    keys: Tensor
    values: Tensor
    padding: Tensor
    mentions: tuple[Tensor, Tensor] | None
    """[question, module, ...]: a key and a value, from the words that name each module."""


class Network(nn.Module):
    allowed: Tensor

    def __init__(
        self, words: int, allowed: Tensor, width: int, dropout: float, points: bool, vectors: int
    ) -> None:
        """`allowed` is [place, module], where a place is a parent and an argument position."""
        super().__init__()
        places, modules = allowed.shape
        half = width // 2
        self.register_buffer("allowed", allowed, persistent=False)
        self.word = nn.Embedding(words, half)
        # Two one-way LSTMs, because torch runs padded batches much faster than packed ones.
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
        self.dropout = nn.Dropout(dropout)
        self.mention = nn.Linear(2 * half, width + half, bias=False) if points else None
        self.context = nn.Linear(vectors, half) if vectors else None

    def read(self, text: Text) -> tuple[Reading, tuple[Tensor, Tensor]]:
        """Return the encoded words, and the decoder's first state."""
        words, padding = text.words, text.words == PADDING
        last = (~padding).sum(1, keepdim=True) - 1
        mirror = (last - torch.arange(words.shape[1], device=words.device)) % words.shape[1]
        embedded = self.word(words)
        if self.context:
            embedded = embedded / 2 + self.context(self.dropout(text.vectors))
        embedded = self.dropout(embedded)
        ahead = self.forwards(embedded)[0]
        behind = _pick(self.backwards(_pick(embedded, mirror))[0], mirror)
        states = torch.cat([ahead, behind], -1)
        summary = torch.cat([_pick(ahead, last)[:, 0], behind[:, 0]], -1)
        hidden, cell = self.start(summary)[None].chunk(2, -1)
        keys, values = self.key(states), self.value(torch.cat([states, embedded], -1))
        reading = Reading(keys, values, padding, self._mentions(text, states))
        return reading, (hidden.tanh(), cell.contiguous())

    def write(
        self, reading: Reading, state: tuple[Tensor, Tensor], previous: Tensor, places: Tensor
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return each next module's log-probability, as [program, step, module].

        Each question has the same number of programs, in consecutive rows.
        """
        questions, inputs = len(reading.keys), self.previous(previous) + self.place(places)
        if reading.mentions:
            mentioned = _pick(reading.mentions[1], previous.reshape(questions, -1))
            inputs = inputs + mentioned.reshape(inputs.shape)
        outputs, state = self.decoder(inputs, state)
        queries = outputs.reshape(questions, -1, outputs.shape[-1])
        attention = (queries @ reading.keys.mT).masked_fill(reading.padding[:, None], -torch.inf)
        attended = self.dropout((attention.softmax(-1) @ reading.values + self.mix(queries)).tanh())
        logits = self.choose(attended)
        if reading.mentions:
            logits = logits + attended @ reading.mentions[0].mT
        refused = ~self.allowed[places]
        choices = logits.reshape(refused.shape).masked_fill(refused, REFUSED).log_softmax(-1)
        # Again after the softmax, which would revive a place where every module is refused.
        return choices.masked_fill(refused, REFUSED), state

    def forward(self, text: Text, programs: Tensor, places: Tensor) -> Tensor:
        """Return each program's log-probability. Rows of `programs` are as in `write`."""
        reading, (hidden, cell) = self.read(text)
        each = len(programs) // len(text.words)
        state = hidden.repeat_interleave(each, 1), cell.repeat_interleave(each, 1)
        previous = nn.functional.pad(programs[:, :-1], (1, 0))
        choices = self.write(reading, state, previous, places)[0]
        chosen = choices.gather(-1, programs[..., None])[..., 0]
        return chosen.masked_fill(programs == PADDING, 0).sum(1)

    def _mentions(self, text: Text, states: Tensor) -> tuple[Tensor, Tensor] | None:
        if self.mention is None or text.named is None:
            return None
        naming = nn.functional.one_hot(text.named, self.allowed.shape[1]).to(states.dtype)
        naming[..., PADDING] = 0
        both, width = self.mention(naming.mT @ states), self.mix.out_features
        return both[..., :width], both[..., width:]


def _pick(sequences: Tensor, positions: Tensor) -> Tensor:
    return sequences.gather(1, positions[..., None].expand(-1, -1, sequences.shape[-1]))
