"""Propose programs: the network on its device, and the lexicon on every core."""

from collections.abc import Sequence
from functools import partial

from progsmith.languages.language import Grader
from progsmith.search.questions.prior import Prior, Proposal, Shortlist
from progsmith.tasks.workers import Workers


def propose(
    asked: Sequence[tuple[str, Grader]], prior: Prior, workers: Workers, device: str
) -> list[Proposal]:
    prior, has_lexicon = prior.frozen(), prior.lexicon.settings.enabled
    if device == "cpu" and has_lexicon:
        return workers.map(partial(prior.propose, device=device), asked, lambda one: len(one[0]))
    questions = [question for question, _ in asked]
    beams = workers.map(partial(prior.guess, device=device), questions, len, device)
    if not has_lexicon:  # Then ranking is little work, and a grader may be large to send.
        return prior.rank(
            [(*one, Shortlist()) for one in zip(questions, beams, strict=True)], "cpu"
        )
    guessed = [(*one, beam) for one, beam in zip(asked, beams, strict=True)]
    shortlists = workers.map(prior.shortlists, guessed, lambda one: len(one[0]))
    found = [*zip(questions, beams, shortlists, strict=True)]
    return workers.map(partial(prior.rank, device=device), found, lambda one: len(one[0]), device)
