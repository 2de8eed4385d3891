"""Train the networks that all questions share. One learns where it ends a program."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.data.answers import Answer
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Attempt, Trial


def trainable_ending(
    library: Library, trial: Trial, attempt: Attempt, answer: Answer
) -> Program | None:
    """Return the program that a question's answers should train, if any.

    An untrained module fits by luck alone, so the likeliest program comes first. A triplet that no
    program fits yet trains the likeliest one whose network could learn its answer.
    """
    ranking = list(trial.proposal.ranking)
    candidates = [*ranking[:1], *(program for program, _ in attempt.fits[:1])]
    if not attempt.fits:
        candidates += [*ranking, *trial.proposal.shortlist.rivals, attempt.best.program]
    for program in candidates:
        network = library.modules[program[0]].network
        if program[0] in library.shared_networks and network and network.can_give(answer):
            return program
    return None


def retrained(
    library: Library, endings: Sequence[tuple[Program, Interpreter]], seed: int
) -> Library:
    """Train each network on the examples of the programs that end in it."""
    pairs = defaultdict[int, list[tuple[Any, Answer]]](list)
    for program, examples in endings:
        found = zip(examples.features(program), examples.answers, strict=True)
        pairs[program[0]] += [pair for pair in found if pair[0] is not None]
    for at, own in sorted(pairs.items()):
        if own and (network := library.modules[at].network):
            features, answers = zip(*own, strict=True)
            trained = network.trained(
                network.encode(features), answers, np.arange(len(own)), seed, "cpu"
            )
            library = library.with_network(at, trained.frozen())
    return library
