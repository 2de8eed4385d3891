"""A run as Python users hold it."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError
from progsmith.common.files import suffix_of, write_csv, write_text
from progsmith.jobs.reply import Reply
from progsmith.store.runs import StoredRun

if TYPE_CHECKING:
    from progsmith.languages.library import Library

PathLike = str | os.PathLike[str]

_OTHER_TABLES = (".tsv", ".parquet", ".xlsx", ".gz")


class Run(ABC):
    """A learned run. Get one from `learn`, `resume` or `load`.

    Each method returns what the command of the same name prints with `--json`.
    """

    def __init__(self, stored: StoredRun, device: str) -> None:
        self._stored = stored
        self._device = device

    @property
    def name(self) -> str:
        return self._stored.name

    def __repr__(self) -> str:
        return f"<progsmith run {self.name!r} in {self._stored.store.root}>"

    def show(self, limit: int = 10, *, laws: bool = False) -> dict[str, Any]:
        """Return where the run stands, with up to `limit` of its programs.

        `laws` adds a question run's laws and bans, which it found by trying its modules.
        """
        spec, state = self._stored.spec, self._stored.state()
        return {
            "run": self.name,
            "language": spec["language"],
            "strategy": spec["strategy"],
            "status": state["status"],
            "stop_reason": state["stop_reason"],
            **self._summary(max(limit, 0)),
            **(self._laws_and_bans() if laws else {}),
        }

    def ask(
        self,
        question: str,
        input: Any = None,
        *,
        name: str | int | None = None,
        picture: PathLike | None = None,
        after: Mapping[str, Any] | None = None,
        program: str | None = None,
    ) -> Reply:
        """Return a question's program and, given a file of inputs, its answer and each step.

        For tables, `input` may also be a folder, a PostgreSQL URL, a DataFrame or a dict of them.
        `name` picks the input from a file that holds several. The default is the first.
        `picture` names a PNG in which to save a chart with each step's elements marked.
        `after` is the reply before, which the question may follow up, as "and in 2023?" does.
        `program` is run in place of a search.
        """
        raise InputError(f"Run '{self.name}' does not answer questions. Use predict.")

    def teach(
        self, question: str, input: Any, answer: Any = None, *, program: str | None = None
    ) -> dict[str, Any]:
        """Keep a question's right answer, or its right program, in a file beside the input.

        `ask` follows it at once, and `learn` takes that file. If no program gives the answer, the
        result's `program` is None.
        """
        raise InputError(f"Run '{self.name}' does not answer questions, so it cannot be taught.")

    def pin(self, question: str, program: str | None = None) -> dict[str, Any]:
        """Fix a question's program, by default the one it has now. `resume` learns from it."""
        return self._advise("pin", question, program)

    def reject(self, question: str, program: str | None = None) -> dict[str, Any]:
        """Rule out a program for a question, by default the one it has now."""
        return self._advise("reject", question, program)

    def forget(self, question: str) -> dict[str, Any]:
        """Take back a question's pin and rejections."""
        return self._advise("forget", question, None)

    def row(self, rules: int | None) -> "Run":
        """Return the run with its table's program of this size in place of the chosen one."""
        if rules is not None:
            raise InputError(f"Run '{self.name}' has no table of programs by size.")
        return self

    def problem(self, name: str | None) -> "Run":
        """Return a run of many problems with only the one from the file of this name."""
        if name is not None:
            raise InputError(f"Run '{self.name}' is not a run of separate problems.")
        return self

    def export(self, out: PathLike) -> Path:
        """Write the program as a file that runs without progsmith."""
        raise InputError(f"Run '{self.name}' has no single program to export.")

    def using(self, settings: Mapping[str, Any]) -> "Run":
        """Return the run with settings for new data, such as `min_confidence`."""
        if settings:
            raise InputError(f"Run '{self.name}' takes no setting '{next(iter(settings))}' now.")
        return self

    def write_predictions(self, data: PathLike, out: PathLike) -> dict[str, Any]:
        """Write what `predict` returns as CSV or JSON Lines, and say how many got no answer."""
        if (suffix := suffix_of(path := Path(out))).endswith(_OTHER_TABLES):
            raise InputError(f"{path}: this run writes predictions as .jsonl or .csv")
        rows = self.predict(data)
        if suffix == ".csv":
            names = list(dict.fromkeys(name for row in rows for name in row))
            write_csv(path, names, ({name: _cell(row.get(name)) for name in names} for row in rows))
        else:
            write_text(path, "".join(json.dumps(row) + "\n" for row in rows))
        unanswered = sum(row["prediction"] is None for row in rows)
        return {"wrote": str(path), "examples": len(rows), "unanswered": unanswered}

    @property
    def _can_be_taught(self) -> bool:
        return False

    def _read_input(self, input: Any) -> tuple[Any, "Library"]:
        """Return the one input as `ask` has it, and the modules that run on it."""
        raise InputError(f"Run '{self.name}' does not answer questions.")

    def _prepare_to_ask(self, input: Any, name: str | None) -> None:
        """Load all that `ask` needs, and find any fault in its arguments."""
        self.ask("", input, name=name)

    def _laws_and_bans(self) -> dict[str, Any]:
        raise InputError(f"Run '{self.name}' does not answer questions, so it has no laws or bans.")

    def _advise(self, verdict: str, question: str, program: str | None) -> dict[str, Any]:
        raise InputError(f"Run '{self.name}' does not answer questions, so none can be advised on.")

    @abstractmethod
    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        """Return a prediction and its program for each example, in order."""

    @abstractmethod
    def evaluate(self, data: PathLike) -> dict[str, Any]:
        """Score the run on labelled data."""

    def _summary(self, limit: int) -> dict[str, Any]:
        """Return what the run's job adds to `show`."""
        from progsmith.store import views

        return views.round_totals(self._stored)


def _cell(value: Any) -> Any:
    """Spell it as a questions file in CSV does."""
    is_json = isinstance(value, bool | list | tuple | dict)
    return json.dumps(value, ensure_ascii=False) if is_json else value
