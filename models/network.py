"""An attention LSTM that reads words and writes a program, parent first."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

PADDING = 0


class Reading(NamedTuple):
    """The encoded questions, as [question, word, ...]."""

    keys: Tensor
    values: Tensor
    padding: Tensor


class Network(nn.Module):
    allowed: Tensor

    def __init__(self, words: int, allowed: Tensor, width: int, dropout: float) -> None:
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

    def read(self, words: Tensor) -> tuple[Reading, tuple[Tensor, Tensor]]:
        """Return the encoded words, and the decoder's first state."""
        padding = words == PADDING
        last = (~padding).sum(1, keepdim=True) - 1
        mirror = (last - torch.arange(words.shape[1], device=words.device)) % words.shape[1]
        embedded = self.dropout(self.word(words))
        ahead = self.forwards(embedded)[0]
        behind = _pick(self.backwards(_pick(embedded, mirror))[0], mirror)
        states = torch.cat([ahead, behind], -1)
        summary = torch.cat([_pick(ahead, last)[:, 0], behind[:, 0]], -1)
        hidden, cell = self.start(summary)[None].chunk(2, -1)
        reading = Reading(self.key(states), self.value(torch.cat([states, embedded], -1)), padding)
        return reading, (hidden.tanh(), cell.contiguous())

    def write(
        self, reading: Reading, state: tuple[Tensor, Tensor], previous: Tensor, places: Tensor
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Return each next module's log-probability, as [program, step, module].

        Each question has the same number of programs, in consecutive rows.
        """
        outputs, state = self.decoder(self.previous(previous) + self.place(places), state)
        queries = outputs.reshape(len(reading.keys), -1, outputs.shape[-1])
        attention = (queries @ reading.keys.mT).masked_fill(reading.padding[:, None], -torch.inf)
        context = (attention.softmax(-1) @ reading.values).reshape(outputs.shape)
        logits = self.choose(self.dropout((context + self.mix(outputs)).tanh()))
        refused = ~self.allowed[places]
        # Again after the softmax, which would revive a place where every module is refused.
        return logits.masked_fill(refused, -1e9).log_softmax(-1).masked_fill(refused, -1e9), state

    def forward(self, words: Tensor, programs: Tensor, places: Tensor) -> Tensor:
        """Return each program's log-probability. Rows of `programs` are as in `write`."""
        reading, (hidden, cell) = self.read(words)
        each = len(programs) // len(words)
        state = hidden.repeat_interleave(each, 1), cell.repeat_interleave(each, 1)
        previous = nn.functional.pad(programs[:, :-1], (1, 0))
        choices = self.write(reading, state, previous, places)[0]
        chosen = choices.gather(-1, programs[..., None])[..., 0]
        return chosen.masked_fill(programs == PADDING, 0).sum(1)


def _pick(sequences: Tensor, positions: Tensor) -> Tensor:
    return sequences.gather(1, positions[..., None].expand(-1, -1, sequences.shape[-1]))
