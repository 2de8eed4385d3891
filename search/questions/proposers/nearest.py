"""A graph's second seed: the program of the nearest Solved question."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from progsmith.common.arrays import Arrays
from progsmith.models.embeddings import Vectors, embed
from progsmith.models.nearest import nearest
from progsmith.search.questions.attempt import TRUSTED, Given, Trial, is_settled
from progsmith.search.questions.building.reading import reading_of
from progsmith.search.questions.proposers.proposer import Proposer, Saved, Situation
from progsmith.search.questions.standing import Standing

_SETTLED_EMBEDDED_PER_ROUND = 64


@dataclass(frozen=True)
class Nearest(Proposer):
    origin = "neighbour"
    embeddings: Mapping[int, Vectors] = field(default_factory=dict)

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        """Embedding costs more than all the rest of a try, so a settled question goes without.

        A few are embedded all the same, to give the index programs that can be trusted.
        """
        setup, own = now.setup, now.setup.settings.neighbour
        unsettled, settled = list[Trial](), list[Trial]()
        for trial in setup.workers.budget.paced(trials):
            # To grade copies of a network would mean training them, which is the workers' job.
            can_skip = not (own.always or trial.copies) and is_settled(trial, setup.settings)
            (settled if can_skip else unsettled).append(trial)
        wanted = unsettled + settled[:_SETTLED_EMBEDDED_PER_ROUND]
        new = {t.question_id: t.question for t in wanted if t.question_id not in self.embeddings}
        encode = partial(embed, own.model, device=setup.device)
        vectors = setup.workers.map(encode, [*new.values()], len, setup.device, chunk=32)
        grown = replace(
            self, embeddings={**self.embeddings, **dict(zip(new, vectors, strict=True))}
        )
        grown._offer_neighbours(unsettled, now.standing)
        return grown

    def save(self, committed: Self) -> Saved:
        new = sorted(self.embeddings.keys() - committed.embeddings.keys())
        rows = [{"question_id": at, "vector": self.embeddings[at]} for at in new]
        return Saved(rows={"embeddings": rows})

    def load(self, arrays: Arrays, columns_of: Callable[[str], Arrays]) -> Self:
        stored = columns_of("embeddings")
        pairs = zip(stored["question_id"].tolist(), stored["vector"], strict=True)
        return replace(self, embeddings={at: np.asarray(own, np.float32) for at, own in pairs})

    def _offer_neighbours(self, trials: Sequence[Trial], standing: Standing) -> None:
        solved = sorted(standing.fits.keys() & self.embeddings.keys())
        if not solved or not trials:
            return
        known = np.stack([self.embeddings[at] for at in solved])
        queries = np.stack([self.embeddings[trial.question_id] for trial in trials])
        for trial, rows in zip(trials, nearest(known, queries, 2), strict=True):
            if others := [solved[row] for row in rows if solved[row] != trial.question_id]:
                self.offer(trial, Given([standing.fits[others[0]][0][0]]))


class NearestRead(Nearest):
    """The builder's questions carry their words' vectors, so none is embedded or stored."""

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        standing = now.standing
        gists = self.embeddings or dict(enumerate(reading_of(q).gist() for q in standing.questions))
        trusted = {at: own for at, own in standing.fits.items() if own[0][1] > TRUSTED}
        grown = replace(self, embeddings=gists)
        grown._offer_neighbours(trials, replace(standing, fits=trusted))
        return grown

    def save(self, committed: Self) -> Saved:
        return Saved()
