"""The paper's baseline: the same network, trained by policy gradient on its own samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.seeds import stream
from progsmith.languages.interpreter import Grader
from progsmith.languages.program import Program, pack
from progsmith.models.predictor import Predictor
from progsmith.search.questions.attempt import Attempt, accuracy_of_likeliest
from progsmith.search.questions.graph import Graph, Node
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.settings import QuestionSettings

_LEAF_BIAS = 2.5


@dataclass(frozen=True)
class Episode:
    question_id: int
    question: str
    grade: Grader


def reinforce_all(
    episodes: Sequence[Episode],
    prior: Prior,
    settings: QuestionSettings,
    seed: int,
    round: int,
    device: str,
) -> tuple[Predictor, list[Attempt]]:
    """Return the network after a step on each batch, and each triplet's samples as its try."""
    rng, own = stream(seed, "reinforce", round), settings.reinforce
    order = [episodes[at] for at in rng.permutation(len(episodes))]
    batches = [order[start : start + own.batch] for start in range(0, len(order), own.batch)]
    waiting, attempts = iter(order), []

    def advantages(samples: Sequence[Program], log_chances: Floats) -> Floats:
        episode = next(waiting)
        finished = list(dict.fromkeys(filter(None, samples))) or [prior.library.shortest]
        grades = prior.without_rejected(episode.question, episode.grade)(pack(finished))
        accuracies = dict(zip(finished, grades.tolist(), strict=True))
        attempt = _as_attempt(episode.question_id, accuracies, settings.pools.boundary)
        ranking = {p: chance for p, chance in zip(samples, log_chances.tolist(), strict=True) if p}
        likeliest = accuracy_of_likeliest(ranking, episode.grade)
        attempts.append(replace(attempt, prior_accuracy=likeliest))
        rewards = np.nan_to_num([accuracies.get(program, 0.0) for program in samples])
        if own.standardise and rewards.std():
            rewards /= rewards.std()
        rewards -= own.entropy * log_chances * [bool(program) for program in samples]
        return np.asarray(rewards - rewards.mean())

    questions = [[episode.question for episode in batch] for batch in batches]
    torch_seed = int(rng.integers(2**31))
    predictor = _ending_early(prior.predictor).reinforce(
        questions, own.samples, prior.max_size, advantages, torch_seed, device
    )
    return predictor, attempts


def _ending_early(predictor: Predictor) -> Predictor:
    """Make an untrained network favour leaves, or it would hardly ever finish a program."""
    if predictor.steps:
        return predictor
    is_leaf = np.array(predictor.arity) == 0
    bias = predictor.weights["choose.bias"] + np.float32(_LEAF_BIAS) * is_leaf
    return replace(predictor, weights=predictor.weights | {"choose.bias": bias})


def _as_attempt(question_id: int, accuracies: dict[Program, float], boundary: float) -> Attempt:
    nodes = [
        Node(program, 0, "predictor", accuracy=None if np.isnan(accuracy) else accuracy, visits=1)
        for program, accuracy in accuracies.items()
    ]
    best = max(nodes, key=lambda node: node.accuracy or 0)
    fits = [(best.program, 1.0)] * ((best.accuracy or 0) >= boundary)
    return Attempt(question_id, Graph(nodes), 0, "sampled", best, fits, len(nodes))
