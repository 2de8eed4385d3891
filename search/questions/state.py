"""Everything that the question loop carries from one round to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from progsmith.languages.program import Program
from progsmith.models.discriminator import Discriminator
from progsmith.models.embeddings import Vectors
from progsmith.search.questions.attempt import Attempt
from progsmith.search.questions.pools import Pool, Pools
from progsmith.search.questions.prior import Prior

_PASSES_PER_ROUND = 2
_PINS_SHARE, _HEAVIEST_PIN = 0.05, 50


@dataclass(frozen=True)
class State:
    questions: Sequence[str]
    pools: Pools
    fits: dict[int, list[tuple[Program, float]]]
    """The weighted programs of each Solved triplet, best first."""
    embeddings: dict[int, Vectors]
    prior: Prior
    scores: tuple[float, ...]
    """How good each round so far was: its validation accuracy, or else the share solved."""
    best: dict[int, Program] = field(default_factory=dict)
    """The best program of each triplet's last try, Solved or not, if it answered anything."""
    networks: dict[int, Discriminator] = field(default_factory=dict)
    """The frozen ones, by number."""
    advised: tuple[int, ...] = ()
    """The triplets that users have spoken of since their last try."""

    @property
    def round(self) -> int:
        """The number of the round that is under way, from 1."""
        return len(self.scores) + 1

    @property
    def rounds_without_gain(self) -> int:
        return len(self.scores) - 1 - int(np.argmax(self.scores)) if self.scores else 0

    def promoted(self, attempts: Sequence[Attempt]) -> "State":
        """Move each triplet that was tried to Solved or Unsolved."""
        pools = Pools(*(column.copy() for column in vars(self.pools).values()))
        fits = dict(self.fits)
        for attempt in attempts:
            at = attempt.question_id
            pools.pool[at] = Pool.SOLVED if attempt.fits else Pool.UNSOLVED
            pools.tries[at] += 1
            pools.last_round[at] = self.round
            fits[at] = attempt.fits
        best = self.best | {a.question_id: a.best.program for a in attempts if a.best.accuracy}
        fits = {at: found for at, found in fits.items() if found}
        return replace(self, pools=pools, fits=fits, best=best, advised=())

    def training_batches(self, rng: np.random.Generator) -> Iterator[list[tuple[str, Program]]]:
        """Draw Solved programs by weight, in batches of similar length to save on padding."""
        settings = self.prior.predictor.settings
        entries = [(self.questions[at], *fit) for at in sorted(self.fits) for fit in self.fits[at]]
        if pins := self.prior.advice.pins.values():
            weight = np.clip(_PINS_SHARE * len(self.fits) / len(pins), 1, _HEAVIEST_PIN)
            entries += [(*pin, weight) for pin in pins]
        weights = np.array([weight for _, _, weight in entries])
        if not settings.enabled or not weights.sum():
            return
        steps = min(
            settings.steps, 1 + _PASSES_PER_ROUND * (len(self.fits) + len(pins)) // settings.batch
        )
        drawn = rng.choice(len(entries), steps * settings.batch, p=weights / weights.sum())
        pairs = [entries[at][:2] for at in drawn]
        pairs.sort(key=lambda pair: len(pair[0]))
        for step in rng.permutation(steps):
            yield pairs[step * settings.batch : (step + 1) * settings.batch]
