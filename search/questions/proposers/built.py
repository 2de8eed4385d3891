"""A graph's first seeds, where programs are built from the leaves up. It stands for `Predicted`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from progsmith.common.arrays import Arrays
from progsmith.search.questions.attempt import Attempt, Trial
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.building.contrast import Derivations
from progsmith.search.questions.building.reading import reading_of
from progsmith.search.questions.proposers.proposer import Proposer, Saved, Situation

_SHORTER_IN_REVIEW = 4


@dataclass(frozen=True)
class Built(Proposer):
    origin = "predictor"
    prior: Builder

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        """The building itself is left to the try, whose graph shares the values that it finds."""
        pools, settings = now.standing.pools, now.setup.settings
        for trial in trials:
            at = trial.question_id
            trial.examples = now.setup.interpreter(self.prior.library, at)
            trial.earlier = [("earlier", program) for program, _ in now.standing.fits.get(at, [])]
            is_review = pools.tries[at] >= settings.pools.max_tries
            trial.steps = settings.graph.steps // (_SHORTER_IN_REVIEW if is_review else 1)
        return self

    def learn(self, attempts: Sequence[Attempt], now: Situation) -> Self:
        setup, questions = now.setup, now.standing.questions
        contrasts = [
            (reading_of(questions[attempt.question_id]), attempt.contrast)
            for attempt in attempts
            if isinstance(attempt.contrast, Derivations)
        ]
        seed = setup.torch_seed(now.standing.round)
        prior = self.prior.trained(contrasts, seed, setup.workers, setup.device)
        traits = {trait for _, own in contrasts for trait in own.new_traits}
        return replace(self, prior=replace(prior, vocabulary=prior.vocabulary.with_traits(traits)))

    def save(self, committed: Self) -> Saved:
        return Saved(self.prior.to_arrays())

    def load(self, arrays: Arrays, columns_of: Callable[[str], Arrays]) -> Self:
        return replace(self, prior=self.prior.with_arrays(arrays))
