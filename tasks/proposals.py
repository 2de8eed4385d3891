"""Propose programs: the lexicon on every core, and then the network on its device."""

from collections.abc import Sequence
from functools import partial

from progsmith.languages.language import Grader
from progsmith.search.questions.prior import Prior, Proposal, shortlists
from progsmith.tasks.workers import Workers


def propose(
    asked: Sequence[tuple[str, Grader]], prior: Prior, workers: Workers, device: str
) -> list[Proposal]:
    search = partial(shortlists, lexicon=prior.lexicon, max_size=prior.max_size)
    if prior.lexicon.settings.enabled:
        found = workers.map(search, asked, lambda pair: len(pair[0]))
    else:
        found = search(asked)  # There is no work in it, and a grader may be large to send.
    rank = partial(prior.propose, device=device)
    return workers.map(rank, found, lambda shortlist: len(shortlist.question), device)
