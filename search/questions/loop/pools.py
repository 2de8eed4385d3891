"""The Unmet, Unsolved and Solved pools, and which triplets a round takes from them."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.search.questions.settings import PoolSettings


class Pool(IntEnum):
    UNMET = 0
    UNSOLVED = 1
    SOLVED = 2


@dataclass
class Pools:
    """One entry for each triplet."""

    words: Integers
    pool: Integers
    tries: Integers
    last_round: Integers

    def sizes(self) -> dict[str, int]:
        return {pool.name.lower(): int((self.pool == pool).sum()) for pool in Pool}

    def sample(self, settings: PoolSettings, round: int, rng: np.random.Generator) -> list[int]:
        """Return the triplets of one round: the draws, and then those under review."""
        size = min(settings.batch, settings.growth * round)
        drawn = self.draw(settings, size, round, rng)
        # One example can fit by chance, so earlier choices are looked at again with better models.
        spare = size - len(drawn) if settings.review else 0
        met = np.setdiff1d(np.flatnonzero(self.pool != Pool.UNMET), drawn)
        oldest = met[np.lexsort((rng.random(len(met)), self.last_round[met]))]
        return [*drawn, *oldest[: math.ceil(settings.review * size) + spare].tolist()]

    def draw(
        self, settings: PoolSettings, size: int, round: int, rng: np.random.Generator
    ) -> list[int]:
        """Make `size` draws by the paper's formula. A triplet drawn twice is returned once."""
        unmet = np.flatnonzero(self.pool == Pool.UNMET)
        unsolved = np.flatnonzero((self.pool == Pool.UNSOLVED) & (self.tries < settings.max_tries))
        chance = math.exp(-len(unsolved) / (self.sizes()["solved"] + 1)) if len(unmet) else 0.0
        if not settings.law:
            chance = len(unmet) / max(len(unmet) + len(unsolved), 1)
        from_unmet = min(int(rng.binomial(size, chance)), len(unmet))
        weights = 1 / (1 + self.tries)
        if settings.short_first:
            weights = weights * np.exp(-self.words / (1.5 * round))

        def take(pool: Integers, count: int, again: bool) -> list[int]:
            if not len(pool):
                return []
            chosen = rng.choice(pool, count, replace=again, p=weights[pool] / weights[pool].sum())
            return list(dict.fromkeys(chosen.tolist()))

        return take(unmet, from_unmet, again=False) + take(unsolved, size - from_unmet, again=True)
