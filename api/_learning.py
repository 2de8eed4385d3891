"""Start a run, or go on with one."""

import contextlib
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from progsmith._data import generate
from progsmith.common.activity import doing
from progsmith.common.errors import InputError, require_at_least
from progsmith.common.files import require_data
from progsmith.common.settings import gather
from progsmith.data.lessons import holds_lessons
from progsmith.flows import connection
from progsmith.jobs.migration import reread_questions
from progsmith.jobs.registry import (
    Named,
    adopt,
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
from progsmith.store.runs import PRETRAINED
from progsmith.store.writer import create_run, open_writer
from progsmith.tasks.budget import Budget
from progsmith.tasks.session import Progress, Session
from progsmith.tasks.workers import Workers

Report = Callable[[Progress], None]

_DEMO_SECONDS = 150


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
        home.check_new_name(run)  # Now, since reading the data may take minutes.
    held = None if valid is None else require_data(Path(valid))
    if start_from is None and language == "tables" and holds_lessons(Path(data)):
        start_from = PRETRAINED
    flags = {"--fps": fps, "--programs": programs, "--from": start_from and home.run(start_from)}
    request = job.request(language, Path(data), held, strategy, gather(config, settings, {}), flags)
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
        with budget.heeding_ctrl_c(), _start_workers(workers, cluster, device, budget) as team:
            name = run or home.unused_name(language)
            stored = create_run(home, name, spec, plan.rows, rounds, plan.weights)
            with open_writer(stored) as writer:
                Session(writer, team, device, progress, job.highlights).carry_out(plan.train)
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
        budget.heeding_ctrl_c(),
        open_writer(stored) as writer,
        connection.preparing(prefect_profile),
    ):
        if valid is not None and spec["valid"] is None:
            raise InputError(f"Run '{run}' began without validation data, and cannot take any now.")
        data = data or find_location(stored.store, spec["data"], "--data")
        valid = valid or (spec["valid"] and find_location(stored.store, spec["valid"], "--valid"))
        with doing("reading the data"):
            folders = Path(data), Path(valid) if valid else None
            reread_questions(writer, *folders)
            train = job.reopen(writer, *folders)
        with _start_workers(workers, cluster, device, budget) as team:
            Session(writer, team, device, progress, job.highlights).carry_out(train)
    return job.load(stored, "auto" if cluster else device)


def demo(
    language: Named = "scenes",
    *,
    size: int | None = None,
    settings: Mapping[str, Any] | None = None,
    store: PathLike | None = None,
    progress: Report | None = None,
) -> Run:
    """Generate data under the store's `demo-data`, and learn from it with a part held out."""
    language = adopt(language)
    sample, home = job_for(language).sample_of(language), open_store(store)
    name = home.unused_name(f"demo-{language}")
    data = home.root / "demo-data" / name
    shutil.rmtree(data, ignore_errors=True)  # From a demo that never began; no run reads it.
    generate(language, data, size=size or sample.demo_size)
    return learn(
        data,
        run=name,
        language=language,
        rounds=sample.demo_rounds,
        time=_DEMO_SECONDS,
        settings=settings,
        store=home.root,
        progress=progress,
    )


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
