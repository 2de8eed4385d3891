"""Worker processes. They keep no state and share no disk, so their number changes no result."""

import contextlib
import importlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import wait
from functools import partial
from typing import Any, Self, TypeVar

import loky
import psutil

from progsmith.tasks.budget import Budget

_T = TypeVar("_T")
_R = TypeVar("_R")

_CHUNK = 64
ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "TOKENIZERS_PARALLELISM": "false",
    # loky would take a loaded model for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Workers:
    """A pool that starts on first use. With a count of 0, work runs in this process."""

    is_remote = False

    def __init__(self, count: int | None, budget: Budget) -> None:
        self.count: int = loky.cpu_count() if count is None else count
        self.budget = budget
        self._pool: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=True, kill_workers=True)
            self._pool = None

    def warm_up(self, module: str) -> None:
        """Start importing a module in the workers, and do not wait."""
        for _ in range(self.count):
            self._submit(partial(_import, module))

    def choose_device(self, name: str) -> str:
        from progsmith.models.devices import choose_device

        return choose_device(name)

    def run_on(
        self, shared: Any, jobs: Sequence[Callable[[Any], _R]], device: str = "cpu"
    ) -> list[_R]:
        """Run jobs that all read one large thing."""
        return self.run([partial(job, shared) for job in jobs], device)

    def run(self, jobs: Sequence[Callable[[], _R]], device: str = "cpu") -> list[_R]:
        """Run jobs side by side. Those for a GPU run here, so that only one process holds it."""
        if device != "cpu" or not self.count:
            results = []
            for job in jobs:
                self.budget.check()
                results.append(job())
            return results
        try:
            futures = [self._submit(job) for job in jobs]
            while wait(futures, timeout=0.1).not_done:
                self.budget.check()
            return [future.result() for future in futures]
        except loky.BrokenProcessPool:
            self.close()  # The task's retry starts new workers.
            raise

    def map(
        self,
        work: Callable[[list[_T]], Iterable[_R]],
        items: Sequence[_T],
        size: Callable[[_T], int],
        device: str = "cpu",
        chunk: int = _CHUNK,
    ) -> list[_R]:
        """Give `work` chunks of items of like size, largest first. Results are in item order."""
        order = sorted(range(len(items)), key=lambda at: -size(items[at]))
        chunks = [order[start : start + chunk] for start in range(0, len(order), chunk)]
        done = self.run([partial(work, [items[at] for at in part]) for part in chunks], device)
        results = dict(zip(order, (result for part in done for result in part), strict=True))
        return [results[at] for at in range(len(items))]

    def _submit(self, job: Callable[[], Any]) -> Any:
        if self._pool is None:
            # Unlike multiprocessing, loky does not run the user's script again in each worker.
            self._pool = loky.ProcessPoolExecutor(
                self.count, initializer=_start_worker, initargs=(os.getpid(),), env=ENVIRONMENT
            )
        with _ctrl_c_held_back():
            return self._pool.submit(job)


@contextlib.contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers born in here inherit the mask, so Ctrl-C cannot break one while it starts."""
    if sys.platform == "win32":
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _import(module: str) -> None:
    importlib.import_module(module)


def _start_worker(owner: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with(owner)


def exit_with(owner: int) -> None:
    """End this process when that one ends, however it does."""
    threading.Thread(target=_outlive, args=(owner,), daemon=True).start()


def _outlive(owner: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(owner)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    os._exit(1)
