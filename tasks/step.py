"""How a function becomes a named, retryable Prefect task."""

import functools
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from typing import ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE

from progsmith.common.activity import doing
from progsmith.common.errors import DeviceFault
from progsmith.store.disk import CannotWrite
from progsmith.tasks.session import ROUND

_P = ParamSpec("_P")
_R = TypeVar("_R")

_PASSING_FAULTS = (OSError, CannotWrite, MemoryError, BrokenExecutor, DeviceFault)


def step(function: Callable[_P, _R], name: str = "", description: str = "") -> Callable[_P, _R]:
    """The function must change none of its arguments, so that a retry is safe."""
    name = name or function.__name__.replace("_", " ")

    def run_name() -> str:
        return f"round {ROUND.get()}: {name}" if ROUND.get() else name

    @task(
        name=name,
        task_run_name=run_name,
        description=description or function.__doc__,
        retries=3,
        retry_delay_seconds=[0.5, 2, 8],
        retry_condition_fn=lambda task, task_run, state: isinstance(state.data, _PASSING_FAULTS),
        cache_policy=NO_CACHE,
        persist_result=False,
    )
    def run(call: Callable[[], _R]) -> _R:
        return call()

    @functools.wraps(function)
    def submit(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        # Prefect would walk through every field of every argument. A partial hides them.
        with doing(run_name()):
            return run(functools.partial(function, *args, **kwargs))

    return submit
