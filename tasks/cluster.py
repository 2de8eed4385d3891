"""Workers on a Dask cluster. They are sent all that they need, and never touch the store."""

import contextlib
import logging
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from importlib.metadata import version
from typing import Any, TypeVar

from progsmith.common.errors import DeviceFault, InputError, ProgsmithError, warn
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import ENVIRONMENT, Workers

try:
    import cloudpickle
    import distributed
except ImportError:
    raise InputError("--cluster needs Dask. Install progsmith with its extra: [dask]") from None

_R = TypeVar("_R")

_GPU = "GPU"
_CONNECT_SECONDS = 15
_WAIT_SECONDS = 300
"""Seconds to wait while the cluster has no worker for a job."""

# Jobs seed torch's one generator, so two must not share a process.
_ONE_AT_A_TIME = threading.Lock()


class Cluster(Workers):
    is_remote = True

    def __init__(self, address: str, budget: Budget) -> None:
        from prefect_dask.task_runners import DaskTaskRunner

        super().__init__(1, budget)
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address = address
        # Jobs go as plain functions, not as Prefect tasks, so workers need no way to our server.
        runner = DaskTaskRunner(address=address, client_kwargs={"timeout": _CONNECT_SECONDS})
        self._connection = contextlib.ExitStack()
        try:
            self._client: Any = self._connection.enter_context(runner).client
        except (OSError, ValueError) as error:
            self.close()
            raise InputError(f"--cluster {address}: no Dask scheduler answers: {error}") from None
        self._check_versions()

    def close(self) -> None:
        self._shared.clear()
        self._connection.close()

    def warm_up(self, module: str) -> None:
        """A cluster's workers outlive a command, and stay warm."""

    def choose_device(self, name: str) -> str:
        """Resolve "auto" to CUDA if a worker has declared a GPU."""
        if name.lower() == "auto":
            return "cuda" if self._workers_for("cuda") else "cpu"
        from progsmith.models.devices import known_device

        if known_device(name) != "cpu" and self._workers_for("cpu") and not self._workers_for(name):
            raise InputError(f"No worker at {self._address} has --resources {_GPU}=1.")
        return name.lower()

    def send_ahead(self, shared: Any, workers: int) -> None:
        """Dask copies it to each worker when that worker first needs it."""
        if id(shared) not in self._shared:
            # As a task, unlike scattered data, it is made again if its worker dies.
            future = self._client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
            self._shared[id(shared)] = shared, future

    def _send_out(self, jobs: Sequence[Callable[..., _R]], device: str, *shared: Any) -> list[_R]:
        for thing in shared:
            self.send_ahead(thing, len(jobs))
        sent = [self._shared[id(thing)][1] for thing in shared]
        needs = None if device == "cpu" else {_GPU: 1}
        futures = [
            self._client.submit(_call, cloudpickle.dumps(job), *sent, resources=needs, pure=False)
            for job in jobs
        ]
        try:
            self._wait(futures, device)
            return [pickle.loads(result) for result in self._client.gather(futures)]
        except distributed.KilledWorker as error:
            raise BrokenExecutor(str(error)) from None
        except DeviceFault:
            # After most CUDA errors a process cannot use its GPU. Only a nanny can restart one.
            failed = self._workers_for(device)
            with contextlib.suppress(ValueError, OSError, TimeoutError):
                self._client.restart_workers(failed, raise_for_error=False)
            raise
        except CancelledError:
            raise ProgsmithError(f"The Dask scheduler at {self._address} went away") from None

    def _wait(self, futures: list[Any], device: str) -> None:
        checked = had_workers = time.monotonic()
        while not all(future.done() for future in futures):
            if any(future.status == "error" for future in futures):
                return  # A fault does not wait for the other jobs, which may hang.
            self.budget.check()
            time.sleep(0.005)
            if time.monotonic() - checked > 5:
                checked = time.monotonic()
                had_workers = checked if self._workers_for(device) else had_workers
                if checked - had_workers > _WAIT_SECONDS:
                    raise ProgsmithError(f"No worker at {self._address} for {_WAIT_SECONDS} s")

    def _workers_for(self, device: str) -> list[str]:
        workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        return [at for at, w in workers.items() if device == "cpu" or w["resources"].get(_GPU)]

    def _check_versions(self) -> None:
        ours = version("progsmith")
        found = self._client.run(version, "progsmith", on_error="return")
        for worker, theirs in found.items():
            if theirs != ours:
                self.close()
                has = f"progsmith {theirs}" if isinstance(theirs, str) else "no progsmith"
                raise InputError(f"The Dask worker at {worker} has {has}, but needs {ours}.")
        if not found:
            warn([f"The cluster at {self._address} has no worker yet."])


def _call(job: bytes, *shared: Any) -> bytes:
    """Jobs and results travel as bytes, since Dask would walk through every field of them."""
    with _ONE_AT_A_TIME:
        # As for local workers, since the number of threads changes how sums are rounded.
        os.environ.update(ENVIRONMENT)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)
        return bytes(cloudpickle.dumps(pickle.loads(job)(*shared)))
