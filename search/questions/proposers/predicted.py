"""A graph's first seed: the program that the lexicon and the network find in the question."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from progsmith.common.arrays import Arrays
from progsmith.common.seeds import stream
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Attempt, Trial, Try
from progsmith.search.questions.lexicon import Contrast, Lexicon
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.proposers.proposer import Proposer, Saved, Situation
from progsmith.search.questions.saving import prior_from_arrays, prior_to_arrays
from progsmith.search.questions.standing import Standing

_PASSES_PER_ROUND = 2
_PINS_SHARE, _HEAVIEST_PIN, _PINS_TAUGHT_PER_ROUND = 0.05, 50, 256

_Pair = tuple[str, Program]


@dataclass(frozen=True)
class Predicted(Proposer):
    """It also gives each trial the ranking by which its fits are weighed."""

    origin = "predictor"
    prior: Prior

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        asked = [(trial.question, trial.grade) for trial in trials]
        proposals = self.prior.propose(asked, now.setup.workers, now.setup.device)
        for trial, proposal in zip(trials, proposals, strict=True):
            trial.proposal = proposal
            self.offer(trial, Try.best_ranked)
        return self

    def learn(self, attempts: Sequence[Attempt], now: Situation) -> Self:
        """Train the network on the Solved pool, and the lexicon on this round's tries."""
        prior, setup, round = self.prior, now.setup, now.standing.round
        rng = stream(setup.seed, "train", round)
        batches = list(self._training_batches(now.standing, rng))
        shuffled = (attempts[at].contrast for at in rng.permutation(len(attempts)))
        contrasts = [own for own in shuffled if isinstance(own, Contrast)]
        pins = list(prior.advice.pins.values()) if prior.lexicon.settings.enabled else []
        pins = [pins[at] for at in rng.permutation(len(pins))[:_PINS_TAUGHT_PER_ROUND]]
        lighter = replace(prior, predictor=prior.predictor.frozen())
        jobs: list[partial[Any]] = [
            partial(prior.predictor.train, batches, setup.torch_seed(round), setup.device),
            partial(_train_lexicon, lighter, contrasts, pins),
        ]
        predictor, lexicon = setup.workers.run(jobs, setup.device)
        return replace(self, prior=replace(prior, lexicon=lexicon, predictor=predictor))

    def save(self, committed: Self) -> Saved:
        return Saved(prior_to_arrays(self.prior))

    def load(self, arrays: Arrays, columns_of: Callable[[str], Arrays]) -> Self:
        return replace(self, prior=prior_from_arrays(arrays, self.prior))

    def _training_batches(
        self, standing: Standing, rng: np.random.Generator
    ) -> Iterator[list[_Pair]]:
        """Draw Solved programs by weight, in batches of similar length to save on padding."""
        settings, fits = self.prior.predictor.settings, standing.fits
        entries = [(standing.questions[at], *fit) for at in sorted(fits) for fit in fits[at]]
        if pins := self.prior.advice.pins.values():
            weight = np.clip(_PINS_SHARE * len(fits) / len(pins), 1, _HEAVIEST_PIN)
            entries += [(*pin, weight) for pin in pins]
        weights = np.array([weight for _, _, weight in entries])
        if not settings.enabled or not weights.sum():
            return
        steps = min(
            settings.steps, 1 + _PASSES_PER_ROUND * (len(fits) + len(pins)) // settings.batch
        )
        drawn = rng.choice(len(entries), steps * settings.batch, p=weights / weights.sum())
        pairs = [entries[at][:2] for at in drawn]
        pairs.sort(key=lambda pair: len(pair[0]))
        for step in rng.permutation(steps):
            yield pairs[step * settings.batch : (step + 1) * settings.batch]


def _train_lexicon(prior: Prior, contrasts: list[Contrast], pins: list[_Pair]) -> Lexicon:
    return prior.lexicon.learn([*contrasts, *prior.pinned_contrasts(pins)])
