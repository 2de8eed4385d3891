"""What `serve` offers. Each signature and docstring here is a form in the Prefect UI."""

import functools
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

from progsmith import _learning
from progsmith.common.errors import InputError
from progsmith.common.settings import parse_assignments
from progsmith.jobs.job import Form
from progsmith.jobs.registry import adopt, built_in, choose_language, job_for, open_store
from progsmith.jobs.run import PathLike, Run
from progsmith.store.runs import Store, StoredRun
from progsmith.store.writer import RunIsLive
from progsmith.tasks.workers import exit_with

OWN_LANGUAGE = "PROGSMITH_SERVED_LANGUAGE"
"""The variable in which `serve` passes on the language that it was given. No form can name code."""

_OWN_FORM = Form("learn own language", "in the language that was served")


def resume(
    run: str,
    rounds: int = 0,
    time: float = 0,
    workers: int = 0,
    device: str = "auto",
    cluster: str = "",
    store: str = "",
) -> str:
    """Go on with a run from its last finished round.

    Args:
        run: The name of the run.
        rounds: The run's total number of rounds. With 0, none is set.
        time: The seconds that this may take. With 0, there is no limit.
        workers: Worker processes. With 0, one for each core.
        device: auto, cpu, cuda or mps.
        cluster: The address of a Dask scheduler, to use in place of local workers.
        store: The folder that holds the runs.
    """
    options = given(rounds=rounds, time=time, workers=workers, device=device, cluster=cluster)
    if own := os.environ.get(OWN_LANGUAGE):
        adopt(own)
    return _run_served(partial(_learning.resume, run, store=store, **options))


@functools.cache
def _learning_flow(form: Form, language: str) -> Callable[..., str]:
    """`language` is any of those that the form is for."""
    own = None if language in built_in() else language
    name = adopt(language)
    strategies = tuple(job_for(name).strategies(name))

    def learn(
        data: str,
        run: str,
        valid: str = "",
        strategy: Literal[strategies] = strategies[0],  # type: ignore[valid-type]
        seed: int = 0,
        rounds: int = 0,
        time: float = 0,
        workers: int = 0,
        device: str = "auto",
        cluster: str = "",
        settings: str = "",
        store: str = "",
    ) -> str:
        """Learn {subject}.

        Args:
            data: The data folder, on the machine that serves.
            run: A name for the run. If it exists, it goes on from where it stopped.
            valid: A folder of validation data. By default, part of the data is held out.
            strategy: The search to use.
            seed: The same seed gives the same result.
            rounds: The run's total number of rounds. With 0, none is set.
            time: The seconds that this may take. With 0, there is no limit.
            workers: Worker processes. With 0, one for each core.
            device: auto, cpu, cuda or mps.
            cluster: The address of a Dask scheduler, to use in place of local workers.
            settings: Settings to change, as KEY=VALUE, one to a line.
            store: The folder that holds the runs.
        """
        found = choose_language(Path(data), own)
        if not own and (wanted := built_in()[found].form) != form:
            raise InputError(f"{data}: this data is for '{wanted.flow}'.")
        frozen: dict[str, Any] = {"strategy": strategy, "seed": seed}
        changes = parse_assignments(line for line in settings.splitlines() if line.strip())
        options = given(rounds=rounds, time=time, workers=workers, device=device, cluster=cluster)
        options |= given(valid=valid, store=store)
        if existing := _find(open_store(store), run):
            _check_unchanged(existing, frozen, changes)
            return _run_served(partial(_learning.resume, run, data=data, **options))
        return _run_served(
            partial(
                _learning.learn, data, run=run, language=own, settings=changes, **frozen, **options
            )
        )

    learn.__name__ = learn.__qualname__ = form.flow.replace(" ", "_")
    learn.__doc__ = (learn.__doc__ or "").format(subject=form.subject)
    return learn


def _learning_flows() -> dict[Form, Callable[..., str]]:
    languages = {own.form: own.name for own in built_in().values()}
    if OWN_LANGUAGE in os.environ:
        languages[_OWN_FORM] = os.environ[OWN_LANGUAGE]
    return {form: _learning_flow(form, language) for form, language in languages.items()}


def __getattr__(name: str) -> Callable[..., str]:
    """Prefect finds a flow by its name in this module, in each process that runs one."""
    flows = _learning_flows().values() if not name.startswith("_") else ()
    if found := next((flow for flow in flows if flow.__name__ == name), None):
        return found
    raise AttributeError(name)


def offered() -> list[Callable[..., str]]:
    return [*_learning_flows().values(), resume]


def given(**arguments: Any) -> dict[str, Any]:
    """Leave out what is blank. Forms use 0 or "" for that: None would complicate the field."""
    return {name: value for name, value in arguments.items() if value}


def scheduled_turn(
    home: Store,
    data: Path,
    run: str | None,
    valid: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    **frozen: Any,
) -> tuple[Callable[..., str], dict[str, Any]]:
    """Return a schedule's flow and parameters. Refuse now what would fail at each of its turns."""
    own = os.environ.get(OWN_LANGUAGE)
    language, changes = choose_language(data, own), dict(settings or {})
    job, name, held = job_for(language), run or language, Path(valid).absolute() if valid else None
    if existing := _find(home, name):
        _check_unchanged(existing, frozen, changes)
        frozen = {choice: existing.spec[choice] for choice in ("strategy", "seed")}
    else:
        home.check_new_name(name)
        request = job.request(language, data, held, frozen.get("strategy"), changes)
        frozen["strategy"] = request.strategy
        job.plan(request)
    lines = "\n".join(f"{setting}={value}" for setting, value in changes.items())
    folders = {"data": str(data.absolute()), "valid": held and str(held)}
    flow = _learning_flows()[_OWN_FORM if own else built_in()[language].form]
    return flow, given(run=name, settings=lines, **folders, **frozen)


def _find(home: Store, name: str) -> StoredRun | None:
    return next((run for run in home.runs() if run.name == name), None)


def _check_unchanged(run: StoredRun, frozen: dict[str, Any], settings: dict[str, Any]) -> None:
    """Refuse to go on with a run as if it had choices that it was not begun with."""
    had = {name: run.spec[name] for name in frozen} | run.spec["settings"]
    for name, value in (frozen | settings).items():
        if name in had and _comparable(had[name]) != _comparable(value):
            raise InputError(
                f"Run '{run.name}' began with {name} {had[name]}, not {value}. Choose another "
                "name, or use 'resume'."
            )


def _comparable(value: Any) -> float | str:
    try:
        return float(str(value))
    except ValueError:
        return str(value).lower()


def _run_served(train: Callable[[], Run]) -> str:
    exit_with(os.getppid())
    if sys.platform != "win32":
        os.setpgid(0, 0)  # Ctrl-C is for `serve`, which then cancels this flow.
    try:
        return str(train().show(limit=0)["stop_reason"])
    except RunIsLive as error:
        return f"skipped: {error}"
