"""What `serve` offers. Each signature and docstring here is a form in the Prefect UI."""

import functools
import inspect
import logging
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from progsmith import _learning, _reviewing
from progsmith.common.addresses import is_url
from progsmith.common.errors import InputError, ProgsmithError, suggest, warn
from progsmith.common.settings import gather, parse_assignments
from progsmith.jobs.job import Form
from progsmith.jobs.registry import adopt, built_in, choose_language, job_for, open_store
from progsmith.jobs.run import PathLike, Run
from progsmith.store import views
from progsmith.store.runs import Store, StoredRun
from progsmith.store.writer import RunIsLive

SERVED_LANGUAGE = "PROGSMITH_SERVED_LANGUAGE"
"""The variable in which `serve` passes on the language that it was given. No form can name code."""

_FLAG = re.compile(r"--(data|input|run|valid|strategy|seed|rounds|time|workers|device|cluster)\b")
_SERVED_FORM = Form("learn own language", "in the language that was served")


def resume(
    run: str,
    rounds: int = 0,
    time: float = 0,
    workers: int = 0,
    device: str = "auto",
    cluster: str = "",
    store: str = "",
) -> Any:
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
    home, run = open_store(_path(store)), run.strip()
    if served := os.environ.get(SERVED_LANGUAGE):
        adopt(served)

    def train() -> Run:
        _require_filled(run=run)
        return _learning.resume(run, store=home.root, **options)

    return _run_deployed(home, run, train)


def review(file: str, out: str, input: str = "") -> Any:
    """Run a review, and write its answers.

    Args:
        file: The review, whose name ends in .review.toml, on the machine that serves.
        out: The .xlsx or .html file to write. {date} in its name stands for the day's.
        input: The data. By default, it is the review's own.
    """
    from progsmith.flows.run import deployed

    with deployed() as log:
        try:
            _require_filled(file=file.strip(), out=out.strip())
            data = input.strip() if is_url(input.strip()) else _path(input)
            return _reviewing.review(_path(file), _path(out), input=data or None)["wrote"]
        except ProgsmithError as error:
            log.add(_in_the_forms_words(str(error)), logging.ERROR)
            raise


@functools.cache
def _learning_flow(form: Form, language: str) -> Callable[..., Any]:
    """`language` is any of those that the form is for."""
    served = None if language in built_in() else language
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
    ) -> Any:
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
        home, run, data = open_store(_path(store)), run.strip(), _path(data)
        frozen: dict[str, Any] = {"strategy": strategy, "seed": seed}
        options = given(rounds=rounds, time=time, workers=workers, device=device, cluster=cluster)
        options |= given(valid=_path(valid), store=home.root)

        def train() -> Run:
            _require_filled(data=data, run=run)
            found = built_in().get(choose_language(Path(data), served))
            if found and not served and found.form != form:
                # Any table could be a recording, so that is no sign of what was meant.
                hint = "" if found.is_loose else f" This data is for '{found.form.flow}'."
                raise InputError(f"{data}: there is no {form.needs} here.{hint}")
            changes = _settings_in(settings)
            if existing := _find(home, run):
                _check_unchanged(existing, frozen, changes)
                return _learning.resume(run, data=data, **options)
            return _learning.learn(
                data, run=run, language=served, settings=changes, **frozen, **options
            )

        return _run_deployed(home, run, train)

    learn.__name__ = learn.__qualname__ = form.flow.replace(" ", "_")
    learn.__doc__ = (learn.__doc__ or "").format(subject=form.subject)
    return learn


def offered() -> dict[str, Callable[..., Any]]:
    """Return the function of each form, by its name in `prefect_flows`."""
    languages = {language.form: name for name, language in built_in().items()}
    if served := os.environ.get(SERVED_LANGUAGE):
        languages[_SERVED_FORM] = served
    flows: list[Callable[..., Any]] = [
        *map(_learning_flow, languages, languages.values()),
        resume,
        review,
    ]
    return {flow.__name__: flow for flow in flows}


def blanks(form: Callable[..., Any]) -> dict[str, str]:
    """Return its required fields, left blank. Lacking one, a flow crashes with no log."""
    fields = inspect.signature(form).parameters.values()
    return {field.name: "" for field in fields if field.default is field.empty}


def taken(form: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in values.items() if name in inspect.signature(form).parameters}


def given(**arguments: Any) -> dict[str, Any]:
    """Leave out what is blank. Forms use 0 or "" for that: None would complicate the field."""
    stripped = {name: v.strip() if isinstance(v, str) else v for name, v in arguments.items()}
    return {name: value for name, value in stripped.items() if value}


def scheduled_turn(
    home: Store,
    data: Path,
    run: str | None,
    valid: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    **frozen: Any,
) -> tuple[str, dict[str, Any]]:
    """Return a schedule's flow's name and parameters. Refuse now what would fail at every turn."""
    served = os.environ.get(SERVED_LANGUAGE) or None
    language, changes = choose_language(data, served), dict(settings or {})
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
    form = _SERVED_FORM if served else built_in()[language].form
    return form.flow.replace(" ", "_"), given(run=name, settings=lines, **folders, **frozen)


def _require_filled(**fields: str) -> None:
    if blank := [f"'{name}'" for name, value in fields.items() if not value]:
        raise InputError(
            f"Fill in {' and '.join(blank)}: in the form of a Custom run or, for a schedule, in "
            "the Parameters of the schedule or of its deployment."
        )


def _find(home: Store, name: str) -> StoredRun | None:
    return next((run for run in home.runs() if run.name == name), None)


def _check_unchanged(run: StoredRun, frozen: dict[str, Any], settings: dict[str, Any]) -> None:
    """Refuse to go on with a run as if it had choices that it was not begun with."""
    had = {name: run.spec[name] for name in frozen} | run.spec["settings"]
    asked = {"preset": "default"} | run.spec["asked"]  # A preset is not among a run's settings.
    for name, value in (frozen | settings).items():
        known = [choices[name] for choices in (had, asked) if name in choices]
        if not known:
            raise InputError(f"Unknown setting '{name}'. {suggest(name, had)}")
        if name not in had and name != "preset":
            warn([f"The setting '{name}' no longer exists, and has no effect. Leave it out."])
        elif _comparable(value) not in map(_comparable, known):
            raise InputError(
                f"Run '{run.name}' began with {name} {known[0]}, not {value}. Choose another name, "
                "or use 'resume'."
            )


def _comparable(value: Any) -> float | str:
    try:
        return float(str(value))
    except ValueError:
        return str(value).lower()


def _run_deployed(store: Store, name: str, train: Callable[[], Run]) -> Any:
    """Return the stop reason, or the state of a run that had nothing to do."""
    from progsmith.flows.run import deployed, skipped

    def rounds() -> int:
        found = _find(store, name)
        return views.round_totals(found)["rounds"] if found else -1

    with deployed() as log:
        try:
            before, reason = rounds(), str(train().show(limit=0)["stop_reason"])
        except RunIsLive as error:
            return skipped(str(error))
        except ProgsmithError as error:
            message = _in_the_forms_words(str(error))
            if error.__cause__ is None:  # A fault within the loop is in the log already.
                log.add(message, logging.ERROR)
            raise type(error)(message) from None
    if rounds() > before or reason == "time":
        return reason
    advice = f"It has {before}. To go on, raise the field 'rounds'"
    why = advice if reason == "rounds" else f"It stopped with: {reason}"
    return skipped(f"Run '{name}' had no rounds left to run. {why}.")


def _in_the_forms_words(message: str) -> str:
    """A form has fields and settings, where a command has flags."""
    message = re.sub(
        r" Go on with: progsmith resume .*", " Go on with the 'resume' deployment.", message
    )
    if message.startswith("Unknown setting"):
        message += " If an upgrade has removed it, take it out of the field 'settings'."
    message = re.sub(r"--set ", "the setting ", message.replace("--fps", "the setting poses.fps"))
    return _FLAG.sub(r"the field '\1'", message)


def _path(text: str) -> str:
    """People paste paths with spaces about them, and with ~ for their home."""
    return str(Path(text.strip()).expanduser()) if text.strip() else ""


def _settings_in(text: str) -> dict[str, Any]:
    lines = [line for line in text.splitlines() if line.strip()]
    if bare := [line.strip() for line in lines if "=" not in line]:
        raise InputError(f"The field 'settings' takes KEY=VALUE on each line, not '{bare[0]}'.")
    return gather(None, parse_assignments(lines), {})
