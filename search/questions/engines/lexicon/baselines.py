"""The paper's baselines, which have the same predictor, and no graph search."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.seeds import stream
from progsmith.languages.program import Program, pack
from progsmith.models.predictor import Predictor
from progsmith.search.questions.engines.engine import StoredGraphs
from progsmith.search.questions.engines.lexicon.attempt import Trial, accuracy_of_likeliest
from progsmith.search.questions.engines.lexicon.engine import LexiconEngine
from progsmith.search.questions.graph.graph import Graph, Node
from progsmith.search.questions.loop.progress import Attempt, Progress
from progsmith.search.questions.loop.setup import Setup

_LARGEST_BATCH = 16
_LEAF_BIAS = 2.5


class Enumeration(LexiconEngine):
    """Its settings leave it only the seeds that are enumerated and predicted."""

    recalls = False


class Reinforce(LexiconEngine):
    """The predictor is trained by policy gradient on its own samples, as it draws them."""

    recalls = False

    def trials(
        self, setup: Setup, progress: Progress, batch: Sequence[int], graphs: StoredGraphs
    ) -> tuple[Self, list[Trial]]:
        return self, self._unseeded(setup, batch)

    def search(
        self, setup: Setup, trials: Sequence[Trial], round: int
    ) -> tuple[Self, list[Attempt]]:
        job = partial(self._reinforce, trials, stream(setup.seed, "reinforce", round), setup.device)
        [(predictor, attempts)] = setup.workers.run([job], setup.device)
        return replace(self, predictor=predictor), attempts

    def learn(self, setup: Setup, progress: Progress, attempts: Sequence[Attempt]) -> Self:
        return self

    def _reinforce(
        self, trials: Sequence[Trial], rng: np.random.Generator, device: str
    ) -> tuple[Predictor, list[Attempt]]:
        """Return the network after a step on each batch, and each triplet's samples as its try."""
        order = [trials[at] for at in rng.permutation(len(trials))]
        waiting, attempts, settings = iter(order), [], self.settings.reinforce

        def advantages(samples: Sequence[Program], log_chances: Floats) -> Floats:
            attempts.append(self._as_attempt(next(waiting), samples, log_chances))
            accuracies = {node.program: node.accuracy for node in attempts[-1].graph.nodes}
            rewards = np.array([accuracies.get(program) or 0.0 for program in samples])
            if settings.standardise and rewards.std():
                rewards /= rewards.std()
            rewards -= settings.entropy * log_chances * [bool(program) for program in samples]
            return np.asarray(rewards - rewards.mean())

        size = min(self.settings.predictor.batch, _LARGEST_BATCH)
        batches = [[t.question for t in order[at : at + size]] for at in range(0, len(order), size)]
        max_size, seed = self.settings.graph.max_size, int(rng.integers(2**31))
        predictor = _ending_early(self.predictor).reinforce(
            batches, settings.samples, max_size, advantages, seed, device
        )
        return predictor, attempts

    def _as_attempt(self, trial: Trial, samples: Sequence[Program], log_chances: Floats) -> Attempt:
        ranking = {p: chance for p, chance in zip(samples, log_chances.tolist(), strict=True) if p}
        finished = [*ranking] or [self.library.shortest]
        accuracies = self.without_rejected(trial.question, trial.grade)(pack(finished)).tolist()
        nodes = [
            Node(program, 0, "predictor", None, None if np.isnan(accuracy) else accuracy, visits=1)
            for program, accuracy in zip(finished, accuracies, strict=True)
        ]
        best = max(nodes, key=lambda node: node.accuracy or 0)
        fits = [(best.program, 1.0)] * ((best.accuracy or 0) >= self.settings.pools.boundary)
        ending = best, fits, len(nodes), accuracy_of_likeliest(ranking, trial.grade)
        return Attempt(trial.question_id, Graph(nodes), 0, "sampled", *ending)


def _ending_early(predictor: Predictor) -> Predictor:
    """Make an untrained network favour leaves, or it would hardly ever finish a program."""
    if predictor.steps:
        return predictor
    is_leaf = np.array(predictor.arity) == 0
    bias = predictor.weights["choose.bias"] + np.float32(_LEAF_BIAS) * is_leaf
    return replace(predictor, weights=predictor.weights | {"choose.bias": bias})
