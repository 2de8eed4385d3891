"""Worker processes. They share no disk and keep only data, so their number changes no result."""

import contextlib
import importlib
import operator
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from functools import partial
from multiprocessing import resource_tracker
from typing import Any, Self, TypeVar

import cloudpickle
import loky
import psutil

from progsmith.common.collector import collect_seldom
from progsmith.common.device_faults import naming_device_faults
from progsmith.common.errors import DeviceFault
from progsmith.tasks.budget import Budget

_T = TypeVar("_T")
_R = TypeVar("_R")

_CHUNK = 64
_DEVICE_WORKER = -1
ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "TOKENIZERS_PARALLELISM": "false",
    # loky would take a loaded model for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}
_kept: dict[int, Any] = {}
"""In a worker: what `run_on` has sent to it."""


class Workers:
    """A pool that starts on first use. With a count of 0, work runs in this process."""

    is_remote = False

    def __init__(self, count: int | None, budget: Budget) -> None:
        self.count: int = loky.cpu_count() if count is None else count
        self.budget = budget
        self.guard: Callable[[Callable[[], Any]], Any] = operator.call
        """Calls each job that `run` sends to a worker, and may watch over it there."""
        self._pool: Any = None
        self._keepers: dict[int, _Keeper] = {}
        self._shared: dict[int, Any] = {}
        """By id, in order of first use. Holding each keeps its id from passing to another."""
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop(list(self._keepers.values()))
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

    def send_ahead(self, shared: Any, workers: int) -> None:
        """Start the workers that `run_on` would use for this many jobs, and do not wait."""
        for keeper in self._keepers_of(shared, workers):
            keeper.send(shared)

    def run_on(
        self, shared: Any, jobs: Sequence[Callable[[Any], _R]], device: str = "cpu"
    ) -> list[_R]:
        """Run jobs that all read one large thing, which a worker is sent only once.

        Several threads may call this at once, each with a thing of its own.
        """
        if not self.count:
            return self.run([partial(job, shared) for job in jobs], device)
        keepers = self._keepers_of(shared, len(jobs), device)
        count = len(keepers)
        if device != "cpu":
            jobs = [partial(_on_device, device, job) for job in jobs]
        try:
            sent = [keeper.send(shared) for keeper in keepers]
            # A job may take less time than a message does, so each worker gets one share of them.
            working = [keeper.run_on(shared, jobs[at::count]) for at, keeper in enumerate(keepers)]
            shares = self._results(sent + working)[count:]
        except (loky.BrokenProcessPool, DeviceFault):
            self._stop(keepers)  # The task's retry starts new workers.
            raise
        return [shares[at % count][at // count] for at in range(len(jobs))]

    def run(self, jobs: Sequence[Callable[[], _R]], device: str = "cpu") -> list[_R]:
        """Run jobs side by side. Those for a GPU all go to one worker, which alone holds it."""
        if device != "cpu" and self.count:
            return self.run_on(None, [partial(_guarded, self.guard, job) for job in jobs], device)
        if not self.count:
            results = []
            for job in jobs:
                self.budget.check()
                results.append(job())
            return results
        try:
            return self._results([self._submit(partial(self.guard, job)) for job in jobs])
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
            self._pool = _new_pool(self.count)
        with _ctrl_c_held_back():
            return self._pool.submit(job)

    def _results(self, futures: Sequence[Any]) -> list[Any]:
        while (waited := wait(futures, 0.1, FIRST_EXCEPTION)).not_done:
            for future in filter(waited.done.__contains__, futures):
                future.result()  # A fault does not wait for the other jobs, which may hang.
            self.budget.check()
        return [future.result() for future in futures]

    def _keepers_of(self, shared: Any, wanted: int, device: str = "cpu") -> list["_Keeper"]:
        """A thing always goes to the same workers, and each new thing begins at the next one."""
        self.budget.check()
        with self._lock:
            self._shared[id(shared)] = shared
            first = list(self._shared).index(id(shared))
            places = [(first + n) % self.count for n in range(min(wanted, self.count))]
            places = places if device == "cpu" else [_DEVICE_WORKER]
            self._keepers |= {place: _Keeper() for place in places if place not in self._keepers}
            return [self._keepers[place] for place in places]

    def _stop(self, keepers: Sequence["_Keeper"]) -> None:
        with self._lock:
            self._keepers = {at: own for at, own in self._keepers.items() if own not in keepers}
            for keeper in keepers:
                keeper.pool.shutdown(wait=True, kill_workers=True)


class _Keeper:
    """A worker that keeps what it is sent. It is a pool of one, since a pool picks its worker."""

    def __init__(self) -> None:
        self.pool = _new_pool(1)
        self._sent: dict[int, Any] = {}

    def send(self, shared: Any) -> Any:
        """Return a future, which raises if the worker could not load it."""
        if id(shared) not in self._sent:
            packed = cloudpickle.dumps(shared)
            with _ctrl_c_held_back():
                self._sent[id(shared)] = self.pool.submit(_keep, id(shared), packed)
        return self._sent[id(shared)]

    def run_on(self, shared: Any, jobs: Sequence[Callable[[Any], Any]]) -> Any:
        return self.pool.submit(_run_on_kept, id(shared), jobs)


def _keep(key: int, packed: bytes) -> None:
    _kept[key] = pickle.loads(packed)


def _run_on_kept(key: int, jobs: Sequence[Callable[[Any], _R]]) -> list[_R]:
    return [job(_kept[key]) for job in jobs]


def _guarded(guard: Callable[[Callable[[], _R]], _R], job: Callable[[], _R], _: None) -> _R:
    return guard(job)


def _on_device(device: str, job: Callable[[Any], _R], shared: Any) -> _R:
    if device.startswith("cuda:"):  # Some of torch acts on the current device, not a tensor's.
        import torch

        torch.cuda.set_device(device)
    return naming_device_faults(partial(job, shared))


def _new_pool(count: int) -> Any:
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    return loky.ProcessPoolExecutor(
        count, initializer=_start_worker, initargs=(os.getpid(),), env=ENVIRONMENT
    )


@contextlib.contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers born in here inherit the mask, so Ctrl-C cannot break one while it starts."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its first start would lift the mask.
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _import(module: str) -> None:
    importlib.import_module(module)


def _start_worker(owner: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # What a user's module prints is no part of a command's result.
    collect_seldom()
    exit_with(owner)


def exit_with(owner: int) -> None:
    """End this process when that one ends, however it does."""
    threading.Thread(target=_exit_after, args=(owner,), daemon=True).start()


def _exit_after(owner: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(owner)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    os._exit(1)
