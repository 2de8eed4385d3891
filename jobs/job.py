"""A job is one way of learning. Each has a package, whose `job.py` holds a subclass of `Job`.

Every command imports every `job.py`, to know the languages and the tables. So a method imports
the rest of its package only when it is called, and quick commands stay quick.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError, require_known
from progsmith.store.catalog import Catalog

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun
    from progsmith.store.writer import Tables, Writer
    from progsmith.tasks.session import Session

Train = Callable[["Session"], str]
"""Runs a job's flow, and returns the stop reason."""


@dataclass(frozen=True)
class Form:
    """What `serve` offers in the Prefect UI: a flow's name, and what it learns."""

    flow: str
    subject: str
    needs: str = "data for this deployment"
    """What is missing from data that is another form's."""


@dataclass(frozen=True)
class Sample:
    """How much `generate` and `demo` do, unless they are told."""

    size: int = 1000
    demo_size: int | None = None
    demo_rounds: int | None = None


@dataclass(frozen=True)
class BuiltIn:
    """A language that comes with a job."""

    name: str
    holds: str
    """What its data folder holds, for the message when no language knows a folder."""
    form: Form
    sample: Sample = Sample()
    is_loose: bool = False
    """Its files could be another language's, so it is the last to be offered a folder."""


@dataclass(frozen=True)
class Request:
    """What a user has asked to check, or to learn."""

    language: str
    data: Path
    valid: Path | None = None
    strategy: str = ""
    changes: Mapping[str, Any] = field(default_factory=dict)
    """To the settings."""
    flags: Mapping[str, Any] = field(default_factory=dict)
    """Those that were given, of the flags that only some jobs take."""
    deadline: float = math.inf
    """When `--time` runs out, by `time.time`."""


@dataclass(frozen=True)
class Plan:
    """A run that is ready to be made: its data has been read, and its settings checked."""

    spec: Mapping[str, Any]
    """What the job adds to run.json. It includes `settings`."""
    train: Train
    rows: "Tables" = field(default_factory=dict)
    weights: Mapping[str, Any] | None = None
    """What the run begins with, if not with nothing."""


class Job(ABC):
    name: str
    """A user's language says by this which job learns it."""
    languages: Sequence[BuiltIn] = ()
    sample = Sample()
    """For users' languages."""
    flags: Sequence[str] = ()
    """Those that it takes, of the flags that only some jobs do."""
    main_settings: Sequence[str] = ()
    """Those that users need. The rest tune the search, and are listed apart."""
    catalog = Catalog()
    programs: str | None = None
    """A query for the `subject`, `program` and `rules` of each program that a run has chosen."""
    highlights: str | None = None
    """A query for a few good programs. It is run between rounds, so it must read little."""

    @abstractmethod
    def plan(self, request: Request) -> Plan:
        """Find every fault in the data and the settings, before a run is made."""

    @abstractmethod
    def reopen(self, writer: "Writer", data: Path, valid: Path | None) -> Train:
        """Check that the data is still the run's, and return what goes on learning."""

    @abstractmethod
    def load(self, run: "StoredRun", device: str) -> "Run": ...

    def recognises(self, language: str, data: Path) -> bool:
        """Whether the data is laid out for this built-in language."""
        return False

    def language_for(self, named: str, data: Path) -> str:
        """Return the language in which to read data that a user has given this name."""
        return named

    def strategies(self, language: str) -> Sequence[str]:
        """The first is the default."""
        return ["default"]

    def check(self, request: Request) -> dict[str, Any]:
        """Return what was read, with a list of `warnings`."""
        self.plan(request)
        return {"warnings": []}

    def contract(self, language: str, data: Path) -> list[str]:
        """Return a line for each thing that the search relies on, and a user's language breaks."""
        return []

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        raise InputError(f"Language '{language}' has no sample data.")

    def report(self, history: "History") -> "Contents":
        from progsmith._report.page import plain_contents

        return plain_contents(history)

    def report_on(self, history: "History", data: Path, settings: Mapping[str, Any]) -> "Contents":
        """Report on how a run does on other data."""
        raise InputError(
            f"Run '{history.run.name}' is not of poses, so its report takes no --data."
        )

    def sample_of(self, language: str) -> Sample:
        return next((each.sample for each in self.languages if each.name == language), self.sample)

    def request(
        self,
        language: str,
        data: Path,
        valid: Path | None = None,
        strategy: str | None = None,
        changes: Mapping[str, Any] | None = None,
        flags: Mapping[str, Any] | None = None,
    ) -> Request:
        """Fill in the default strategy, and refuse a strategy or a flag that the job lacks."""
        given = {flag: value for flag, value in (flags or {}).items() if value is not None}
        if foreign := [flag for flag in given if flag not in self.flags]:
            raise InputError(f"{foreign[0]} is not for {language}. Leave it out.")
        known = self.strategies(language)
        strategy = require_known("strategy", (strategy or known[0]).lower(), known)
        return Request(language, data, valid, strategy, changes or {}, given)
