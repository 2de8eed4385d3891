"""Start a run, or go on with one."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from progsmith.common.activity import doing
from progsmith.common.errors import InputError, ProgsmithError, require_at_least
from progsmith.common.files import require_data
from progsmith.common.settings import gather
from progsmith.flows import connection
from progsmith.jobs.job import Train
from progsmith.jobs.registry import (
    Named,
    adopt_for,
    choose_language,
    job_for,
    job_of,
    language_spec,
    open_store,
)
from progsmith.jobs.run import PathLike, Run
from progsmith.languages.plugins import require_code
from progsmith.store.locations import find_location, record_location
from progsmith.store.writer import Writer, create_run, open_writer
from progsmith.tasks.budget import Budget, Stop
from progsmith.tasks.ledger import Ledger
from progsmith.tasks.session import Progress, Session
from progsmith.tasks.workers import Workers

Report = Callable[[Progress], None]


def learn(
    data: PathLike,
    *,
    valid: PathLike | None = None,
    run: str | None = None,
    language: Named | None = None,
    strategy: str | None = None,
    seed: int = 0,
    rounds: int | None = None,
    time: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    prefect_profile: str | None = None,
    device: str = "auto",
    fps: float | None = None,
    programs: PathLike | None = None,
    start_from: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    store: PathLike | None = None,
    progress: Report | None = None,
) -> Run:
    """Learn from a data folder. The arguments are the command's; `settings` stands for `--set`.

    `start_from` stands for `--from`. Inside a Prefect flow, this is a subflow of it.
    `progress` is called after each round. Ctrl-C saves, and then raises `KeyboardInterrupt`.
    """
    budget = Budget(rounds, time)
    require_at_least(seed=(seed, 0), rounds=(rounds, 0), time=(time, 0), workers=(workers, 1))
    home = open_store(store)
    language = choose_language(Path(data), language)
    job = job_for(language)
    if run is not None:
        home.check_new_name(run)
    held = None if valid is None else require_data(Path(valid))
    flags = {"--fps": fps, "--programs": programs, "--from": start_from and home.run(start_from)}
    request = job.request(language, Path(data), held, strategy, gather(config, settings, {}), flags)
    if run:
        home.check_new_name(run)  # Reading the data may take minutes.
    with connection.preparing(prefect_profile):
        with doing("reading the data"):
            plan = job.plan(replace(request, deadline=budget.deadline))
        spec = {
            **language_spec(language),
            "strategy": request.strategy,
            "seed": seed,
            "data": record_location(home, Path(data)),
            "valid": held and record_location(home, held),
            "asked": {name: str(value) for name, value in request.changes.items()},
            **plan.spec,
        }
        with _stop_on_ctrl_c(budget), _start_workers(workers, cluster, device, budget) as team:
            name = run or home.unused_name(language)
            stored = create_run(home, name, spec, plan.rows, rounds, plan.weights)
            with open_writer(stored) as writer:
                _train(writer, plan.train, budget, team, device, progress)
    return job.load(stored, "auto" if cluster else device)


def resume(
    run: str,
    *,
    rounds: int | None = None,
    time: float | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    prefect_profile: str | None = None,
    device: str = "auto",
    data: PathLike | None = None,
    valid: PathLike | None = None,
    language: Named | None = None,
    store: PathLike | None = None,
    progress: Report | None = None,
) -> Run:
    """Go on from a run's last commit. `data` and `valid` say where its data has moved to.

    Without `rounds`, a run that was cut short of its total still stops at that total.
    """
    budget = Budget(rounds, time)
    require_at_least(rounds=(rounds, 0), time=(time, 0), workers=(workers, 1))
    stored = open_store(store).run(run)
    spec, state = stored.spec, stored.state()
    adopt_for(stored, language)
    require_code(run, spec)
    job = job_of(spec)
    if rounds is None and not (state["stop_reason"] == "rounds" and time is not None):
        budget.rounds = state["rounds"]
    with (
        _stop_on_ctrl_c(budget),
        open_writer(stored) as writer,
        connection.preparing(prefect_profile),
    ):
        if valid is not None and spec["valid"] is None:
            raise InputError(f"Run '{run}' began without validation data, and cannot take any now.")
        data = data or find_location(stored.store, spec["data"], "--data")
        valid = valid or (spec["valid"] and find_location(stored.store, spec["valid"], "--valid"))
        with doing("reading the data"):
            train = job.reopen(writer, Path(data), Path(valid) if valid else None)
        with _start_workers(workers, cluster, device, budget) as team:
            _train(writer, train, budget, team, device, progress)
    return job.load(stored, "auto" if cluster else device)


def _train(
    writer: Writer,
    train: Train,
    budget: Budget,
    workers: Workers,
    device: str,
    progress: Report | None,
) -> None:
    ledger = Ledger(writer, budget)
    ledger.record("running")
    hint = f"Go on with: {writer.run.resume_command()}"
    try:
        budget.check()
        listeners, highlights = [progress] if progress else [], job_of(writer.run.spec).highlights
        reason = train(Session(writer, budget, workers, device, listeners, highlights))
    except Stop as stop:
        reason = str(stop)
    except KeyboardInterrupt:
        reason = "interrupted"
    except Exception as error:
        cause = _cause(error)
        with contextlib.suppress(ProgsmithError):  # The store may be what failed.
            ledger.record("failed", cause)
        raise (InputError if isinstance(error, InputError) else ProgsmithError)(
            f"{cause.rstrip('.')}. {hint}"
        ) from error
    except BaseException:  # How Prefect ends a flow that is cancelled.
        ledger.record("interrupted", "cancelled")
        raise
    if reason == "interrupted":
        ledger.record("interrupted", reason)
        raise KeyboardInterrupt(f"Every finished round is saved. {hint}")
    ledger.record("finished", reason)


def _cause(error: Exception) -> str:
    if isinstance(error, ProgsmithError):
        return str(error)
    advice = "Try fewer --workers, or a smaller batch"
    if isinstance(error, MemoryError):
        return f"A task ran out of memory, and again at each retry. {advice}"
    if isinstance(error, BrokenExecutor) and "un-serialize" in str(error):
        remote = str(error.__cause__).strip().strip('"').strip().splitlines()[-1]
        return f"A worker could not load the code that it was sent: {remote}"
    if isinstance(error, BrokenExecutor):
        return f"A worker died, and again at each retry, perhaps for lack of memory. {advice}"
    return f"{type(error).__name__}: {error}".splitlines()[0]


@contextlib.contextmanager
def _start_workers(
    count: int | None, cluster: str | None, device: str, budget: Budget
) -> Iterator[Workers]:
    """Check the cluster and the device before a run is made or changed."""
    if cluster:
        from progsmith.tasks.cluster import Cluster
    with Cluster(cluster, budget) if cluster else Workers(count, budget) as workers:
        if device not in ("auto", "cpu"):
            workers.choose_device(device)
        yield workers


@contextlib.contextmanager
def _stop_on_ctrl_c(budget: Budget) -> Iterator[None]:
    """Turn the first Ctrl-C into a request to stop at the next safe place. A second is obeyed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def request_stop(*_: object) -> None:
        if budget.interrupted:
            raise KeyboardInterrupt
        budget.interrupted = True

    previous = signal.signal(signal.SIGINT, request_stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
