"""A job is one way of learning. It serves some languages, and is imported only when used."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from progsmith.common.errors import require_known
from progsmith.languages.registry import LANGUAGES, record

if TYPE_CHECKING:
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun
    from progsmith.store.writer import Tables, Writer
    from progsmith.tasks.session import Session

_JOBS = {
    "scenes": "progsmith.jobs.questions.plan",
    "charts": "progsmith.jobs.questions.plan",
    "arithmetic": "progsmith.jobs.questions.plan",
    "sequences": "progsmith.jobs.series.sequence_plan",
    "circuits": "progsmith.jobs.circuits.plan",
    "poses": "progsmith.jobs.series.pose_plan",
}
_JOBS_OF_PLUGINS = {
    "questions": "progsmith.jobs.questions.plan",
    "formulas": "progsmith.jobs.formulas.plan",
}


@dataclass(frozen=True)
class Plan:
    """A run that is ready to be made: its data has been read, and its settings checked."""

    spec: Mapping[str, Any]
    """What the job adds to run.json. It includes `settings`."""
    rows: "Tables"
    train: "Callable[[Session], str]"
    """Runs the flow, and returns the stop reason."""
    weights: Mapping[str, Any] | None = None
    """What it begins with, if not with nothing."""


class Job(Protocol):
    """A job whose reading depends on settings also has `check_with(language, data, changes)`."""

    __name__: str
    STRATEGIES: tuple[str, ...]
    """The first is the default."""
    SAMPLE_SIZE: int
    DEMO_ROUNDS: int | None

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None: ...

    def check(self, language: str, data: Path) -> dict[str, Any]: ...

    def plan(
        self, language: str, strategy: str, data: Path, valid: Path | None, changes: dict[str, Any]
    ) -> Plan: ...

    def reopen(
        self, writer: "Writer", data: Path, valid: Path | None
    ) -> "Callable[[Session], str]":
        """Check that the data is still the run's, and return what goes on training."""

    def load(self, run: "StoredRun", device: str) -> "Run": ...


def job_for(language: str) -> Job:
    return job_of(record(language))


def job_of(spec: Mapping[str, Any]) -> Job:
    """Return a run's job. This needs none of its language's code."""
    if "plugin" in spec:
        module = _JOBS_OF_PLUGINS[require_known("job", spec["plugin"]["kind"], _JOBS_OF_PLUGINS)]
    else:
        module = _JOBS[require_known("language", spec["language"], LANGUAGES)]
    return cast(Job, importlib.import_module(module))


def choose_strategy(job: Job, name: str | None) -> str:
    return require_known("strategy", (name or job.STRATEGIES[0]).lower(), job.STRATEGIES)
