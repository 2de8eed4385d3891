"""Find the job of a language, of some data, or of a stored run."""

import functools
import importlib
import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, require_known
from progsmith.common.files import require_data
from progsmith.jobs import migration
from progsmith.jobs.job import BuiltIn, Job
from progsmith.languages import plugins
from progsmith.languages.declared import Declared
from progsmith.store.catalog import ROUNDS
from progsmith.store.runs import Store, StoredRun

PACKAGES = [
    "progsmith.jobs.questions",
    "progsmith.jobs.series",
    "progsmith.jobs.formulas",
    "progsmith.jobs.circuits",
]

Named = str | os.PathLike[str] | Declared
"""How a user names a language: by its name, by its Python file, or as the object itself."""


def all_jobs() -> dict[str, Job]:
    found = (importlib.import_module(f"{package}.job").JOB for package in PACKAGES)
    return {job.name: job for job in found}


def built_in() -> dict[str, BuiltIn]:
    return {language.name: language for job in all_jobs().values() for language in job.languages}


def open_store(path: str | os.PathLike[str] | None) -> Store:
    catalogs = (job.catalog for job in all_jobs().values())
    return Store.at(path, functools.reduce(operator.or_, catalogs, ROUNDS), migration)


def job_for(language: str) -> Job:
    return job_of(language_spec(language))


def job_of(spec: Mapping[str, Any]) -> Job:
    """Return a run's job. This needs none of its language's code."""
    jobs = all_jobs()
    if "plugin" in spec:
        return jobs[require_known("job", spec["plugin"]["kind"], jobs)]
    owners = {language.name: job for job in jobs.values() for language in job.languages}
    return owners[require_known("language", spec["language"], owners)]


def language_spec(name: str) -> dict[str, Any]:
    """Return what a run keeps about its language."""
    return {"language": name} | ({} if name in built_in() else {"plugin": plugins.spec_of(name)})


def adopt(language: Named) -> str:
    """Load a language that the user has named, and return its name."""
    if isinstance(language, Declared):
        plugin = plugins.Plugin(language)
    elif os.fspath(language).lower().endswith(".py"):
        plugin = plugins.from_file(Path(language).expanduser())
    else:
        name = os.fspath(language).lower()
        if name in built_in() or plugins.find(name):
            return name
        return require_known("language", name, [*built_in(), *plugins.names()])
    if (name := plugin.language.name) in built_in():
        raise InputError(f"{plugin.file or 'Language'}: '{name}' is built in. Choose another name.")
    plugins.register(plugin)
    return name


def adopt_for(run: StoredRun, named: Named | None) -> None:
    """Load the language that the user has named for a run. It must be the run's own."""
    if named is not None and (other := adopt(named)) != (ours := run.spec["language"]):
        raise InputError(f"Run '{run.name}' was learned in the language '{ours}', not '{other}'.")


def choose_language(data: Path, language: Named | None = None) -> str:
    """Return the language that was asked for, or else the one whose files are at `data`."""
    require_data(data)
    if language is not None:
        name = adopt(language)
        return job_for(name).language_for(name, data)
    if found := recognised_language(data):
        return found
    expected = "; ".join(f"{candidate.holds} for {candidate.name}" for candidate in _in_turn())
    raise InputError(
        f"{data}: not a data folder that progsmith knows. Expected {expected}. For a language of "
        "your own, add --language FILE.py."
    )


def recognised_language(data: Path) -> str | None:
    names = (candidate.name for candidate in _in_turn())
    return next((name for name in names if job_for(name).recognises(name, data)), None)


def _in_turn() -> list[BuiltIn]:
    return sorted(built_in().values(), key=lambda candidate: candidate.is_loose)
