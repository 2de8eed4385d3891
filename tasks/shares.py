"""Spread a derivation search's fits over local workers, in one share for each."""

import pickle
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import cloudpickle

from progsmith.languages.differentiable.problem import DerivationProblem
from progsmith.search.derivation.trainer import Spread
from progsmith.tasks.workers import Workers

_Jobs = Sequence[Callable[[DerivationProblem], Any]]

_unpacked = lru_cache(maxsize=1)(pickle.loads)


def in_shares(workers: Workers, problem: DerivationProblem) -> Spread:
    """A fit may take less time than packing the problem does, so that is done once."""
    packed = cloudpickle.dumps(problem)

    def spread(_: DerivationProblem, jobs: _Jobs) -> list[Any]:
        count = min(max(workers.count, 1), len(jobs))
        shares = workers.run([partial(_run, packed, jobs[at::count]) for at in range(count)])
        return [shares[at % count][at // count] for at in range(len(jobs))]

    return spread


def _run(packed: bytes, jobs: _Jobs) -> list[Any]:
    problem = _unpacked(packed)
    return [job(problem) for job in jobs]
