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

from progsmith.common.device_faults import naming_device_faults
from progsmith.common.errors import DeviceFault
from progsmith.common.process import collect_seldom
from progsmith.tasks.budget import Budget

_T = TypeVar("_T")
_R = TypeVar("_R")

_CHUNK = 64
ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    "TOKENIZERS_PARALLELISM": "false",
    # Torch keeps a kernel for each shape of bfloat16 batch, which would come to gigabytes.
    **dict.fromkeys(["ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"], "32"),
    # loky would take a loaded model for a leak, and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}
_kept: dict[int, Any] = {}
"""In a worker: what `run_on` has sent to it."""


class Workers:
    """Processes that start on first use. With a count of 0, work runs in this process."""

    is_remote = False

    def __init__(self, count: int | None, budget: Budget) -> None:
        self.count: int = loky.cpu_count() if count is None else count
        self.budget = budget
        self.guard: Callable[[Callable[[], Any]], Any] = operator.call
        """Calls each job that `run` sends to a worker, and may watch over it there."""
        self._pools: dict[int | str, _Pool] = {}
        """A pool picks its own worker, so one that must keep data or a device is a pool of one."""
        self._shared: dict[int, Any] = {}
        """By id, in order of first use. Holding each keeps its id from passing to another."""
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop(list(self._pools.values()))

    def warm_up(self, module: str) -> None:
        """Start importing a module in the workers, and do not wait."""
        for pool in self._pools_for(self.count, "cpu"):
            pool.submit(_import, module)

    def choose_device(self, name: str) -> str:
        from progsmith.models.devices import choose_device

        return choose_device(name)

    def send_ahead(self, shared: Any, workers: int) -> None:
        """Start the workers that `run_on` would use for this many jobs, and do not wait."""
        for pool in self._pools_for(workers, "cpu", shared):
            pool.send(shared)

    def run(self, jobs: Sequence[Callable[[], _R]], device: str = "cpu") -> list[_R]:
        """Run jobs side by side. Those for a GPU all go to one worker, which alone holds it."""
        if not self.count:
            return [job() for job in self.budget.paced(jobs)]
        return self._send_out([partial(_on_device, device, self.guard, j) for j in jobs], device)

    def run_on(
        self, shared: Any, jobs: Sequence[Callable[[Any], _R]], device: str = "cpu"
    ) -> list[_R]:
        """Run jobs that all read one large thing, which a worker is sent only once.

        Several threads may call this at once, each with a different thing.
        """
        if not self.count:
            return [job(shared) for job in self.budget.paced(jobs)]
        return self._send_out([partial(_on_device, device, job) for job in jobs], device, shared)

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

    def _send_out(self, jobs: Sequence[Callable[..., _R]], device: str, *shared: Any) -> list[_R]:
        """Call each job on a worker, with the shared thing if there is one."""
        self.budget.check()
        pools, keys = self._pools_for(len(jobs), device, *shared), list(map(id, shared))
        count = len(pools)
        try:
            sent = [pool.send(thing) for pool in pools for thing in shared]
            working = [pool.submit(_run, jobs[at::count], keys) for at, pool in enumerate(pools)]
            while (waited := wait(sent + working, 0.1, FIRST_EXCEPTION)).not_done:
                for future in filter(waited.done.__contains__, sent + working):
                    future.result()  # A fault does not wait for the other jobs, which may hang.
                self.budget.check()
            shares = [future.result() for future in sent + working][len(sent) :]
        except (loky.BrokenProcessPool, DeviceFault):
            self._stop(pools)  # The task's retry starts new workers.
            raise
        return [shares[at % count][at // count] for at in range(len(jobs))]

    def _pools_for(self, jobs: int, device: str, *shared: Any) -> list["_Pool"]:
        """Return a pool for each share into which this many jobs are dealt."""
        places: Sequence[int | str] = ["any"] * jobs
        with self._lock:
            for thing in shared:
                # A thing always goes to the same workers, and each new one begins at the next.
                self._shared[id(thing)] = thing
                first = list(self._shared).index(id(thing))
                places = [(first + n) % self.count for n in range(min(jobs, self.count))]
            places = places if device == "cpu" else ["device"]
            for place in set(places) - self._pools.keys():
                self._pools[place] = _Pool(self.count if place == "any" else 1)
            return [self._pools[place] for place in places]

    def _stop(self, pools: Sequence["_Pool"]) -> None:
        with self._lock:
            for place in [place for place, pool in self._pools.items() if pool in pools]:
                self._pools.pop(place).executor.shutdown(wait=True, kill_workers=True)


class _Pool:
    def __init__(self, count: int) -> None:
        # Unlike multiprocessing, loky does not run the user's script again in each worker.
        self.executor = loky.ProcessPoolExecutor(
            count, initializer=_start_worker, initargs=(os.getpid(),), env=ENVIRONMENT
        )
        self._sent: dict[int, Any] = {}

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with _ctrl_c_held_back():
            return self.executor.submit(function, *arguments)

    def send(self, shared: Any) -> Any:
        """Return a future, which raises if the worker could not load it."""
        if id(shared) not in self._sent:
            self._sent[id(shared)] = self.submit(_keep, id(shared), cloudpickle.dumps(shared))
        return self._sent[id(shared)]


def _keep(key: int, packed: bytes) -> None:
    _kept[key] = pickle.loads(packed)


def _run(jobs: Sequence[Callable[..., _R]], keys: Sequence[int]) -> list[_R]:
    return [job(*(_kept[key] for key in keys)) for job in jobs]


def _on_device(device: str, job: Callable[..., _R], *arguments: Any) -> _R:
    """Every job runs through this, on a local worker or on one of a cluster."""
    if device == "cpu":
        return job(*arguments)
    with naming_device_faults():
        if device.startswith("cuda:"):  # Some of torch acts on the current device, not a tensor's.
            import torch

            torch.cuda.set_device(device)
        return job(*arguments)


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
