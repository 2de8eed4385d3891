"""A store is a folder of runs. This finds them and reads what they have committed.

runs/NAME/run.json              what is frozen: format, language, settings, seed and data
runs/NAME/state.json            how the last command ended
runs/NAME/lock                  held by the one writer
runs/NAME/commits/000007/       a Parquet file for each table, perhaps the weights, and their list
runs/NAME/commits/000000-000006/   the same for several commits, which it supersedes
"""

import os
import re
import shlex
import subprocess
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from progsmith.common import locks
from progsmith.common.errors import InputError, ProgsmithError, suggest
from progsmith.common.files import read_json
from progsmith.store.catalog import Catalog
from progsmith.store.contents import WEIGHTS, first_fault, span

FORMAT_VERSION = 3
DRAFT = ".draft"
PRETRAINED = "pretrained"
BUILT_IN = Path(__file__).resolve().with_name("built_in")
"""A store that comes with the package, and holds only that run."""

_NAME = re.compile(r"\w([\w .+=@-]{0,78}[\w+=@-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\..*)?", re.IGNORECASE)
_MAX_NAME_BYTES = 255
_SPEC_KEYS = {"language", "strategy", "created", "seed", "data", "settings"}
_COMMIT = re.compile(r"([0-9]+-)?[0-9]+")


class NewerFormat(InputError):
    """The run is whole, but this version cannot read it."""


class Migration(Protocol):
    """Turns what a run of an earlier format stored into what today's would have."""

    def migrate_spec(self, spec: dict[str, Any]) -> dict[str, Any]: ...

    def migrate_weights(self, run: "StoredRun", arrays: dict[str, Any]) -> dict[str, Any]:
        """Its own result must pass through unchanged: a kill may come just after that is stored."""


@dataclass(frozen=True)
class StoredRun:
    store: "Store"
    folder: Path
    _whole: dict[Path, int] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def spec(self) -> dict[str, Any]:
        stored = self.stored_spec
        try:
            return self.store.migration.migrate_spec(stored) if self.is_outdated else stored
        except KeyError as error:
            raise InputError(f"{self.folder / 'run.json'} has no {error}") from None

    @cached_property
    def stored_spec(self) -> dict[str, Any]:
        spec = read_json(self.folder / "run.json")
        if not isinstance(spec, dict) or not isinstance(spec.get("format"), int):
            raise InputError(f"{self.folder / 'run.json'}: damaged; it has no format version")
        if spec["format"] > FORMAT_VERSION:
            raise NewerFormat(
                f"Run '{self.name}' has store format {spec['format']}, newer than format "
                f"{FORMAT_VERSION}, so upgrade progsmith to open it."
            )
        if absent := _SPEC_KEYS - spec.keys():
            raise InputError(f"{self.folder / 'run.json'} has no '{min(absent)}'")
        return spec

    @property
    def is_outdated(self) -> bool:
        """If so, it is migrated as it is read, until a writer has stored the result."""
        return bool(self.stored_spec["format"] < FORMAT_VERSION)

    def state(self) -> dict[str, Any]:
        """Return the status, stop reason and round budget. Only a live writer is "running"."""
        alive = self._is_locked()
        state: dict[str, Any] = read_json(self.folder / "state.json")
        if not isinstance(state, dict) or not {"status", "stop_reason"} <= state.keys():
            raise InputError(f"{self.folder / 'state.json'}: it has no status")
        if state["status"] == "running" and not (alive or self._is_locked()):
            return state | {"status": "interrupted", "stop_reason": "killed"}
        return state

    def damage(self) -> str | None:
        """Say what is missing from the run, or unreadable, if anything is."""
        try:
            _ = self.spec, self.state()  # Reading them finds their faults.
            while True:
                commits = self.commits()
                fault = first_fault(self.folder / "commits", commits, self._whole)
                if not fault or commits == self.commits():  # Else the writer has just moved on.
                    return fault
        except NewerFormat:
            raise
        except (InputError, OSError) as error:
            return str(error)

    def require_whole(self) -> None:
        if damage := self.damage():
            raise self.damaged(damage)

    def commits(self) -> list[Path]:
        """Return the folders that hold the run's rows, each row once, oldest first."""
        return self._sort_commits()[1]

    def has_rows(self, table: str) -> bool:
        """This is far quicker than a query."""
        while True:
            commits = self.commits()
            found = any((commit / f"{table}.parquet").exists() for commit in commits)
            if found or commits == self.commits():  # Else the writer has just merged them.
                return found

    def superseded(self) -> list[Path]:
        """Return the commits that a merged one has replaced."""
        return self._sort_commits()[0]

    def weights(self) -> dict[str, Any]:
        """Return the arrays of the last commit that has any, or none before the first."""
        from safetensors import SafetensorError
        from safetensors.numpy import load

        while True:
            commits = self.commits()
            path = next((c / WEIGHTS for c in reversed(commits) if (c / WEIGHTS).exists()), None)
            try:
                arrays = load(path.read_bytes()) if path else {}
            except FileNotFoundError:
                continue  # The writer has just superseded them.
            except SafetensorError as error:
                raise ProgsmithError(f"{path}: the weights are damaged: {error}") from None
            if arrays or commits == self.commits():
                break
        return self.store.migration.migrate_weights(self, arrays) if self.is_outdated else arrays

    def resume_command(self) -> str:
        words = ["progsmith", "resume", self.name, "--store", str(self.store.root)]
        if file := self.spec.get("plugin", {}).get("file"):
            words += ["--language", file]
        return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)

    def refusal(self, file: Path, fate: str = "changed") -> InputError:
        """Return the error for data that is no longer what the run began with."""
        return InputError(
            f"{file}: {fate} since run '{self.name}' began. Restore the file, or start a new run."
        )

    def damaged(self, cause: str) -> ProgsmithError:
        return ProgsmithError(
            f"Run '{self.name}' is damaged: {cause}. Restore it from a copy, or delete the run."
        )

    def _sort_commits(self) -> tuple[list[Path], list[Path]]:
        with os.scandir(self.folder / "commits") as entries:
            found = [Path(e) for e in entries if _COMMIT.fullmatch(e.name) and e.is_dir()]
        superseded: list[Path] = []
        current: list[Path] = []
        for commit in sorted(found, key=lambda commit: (span(commit)[0], -span(commit)[1])):
            is_covered = current and span(commit)[1] <= span(current[-1])[1]
            (superseded if is_covered else current).append(commit)
        return superseded, current

    def _is_locked(self) -> bool:
        return locks.is_held(self.folder / "lock")


@dataclass(frozen=True)
class Store:
    root: Path
    catalog: Catalog = field(compare=False)
    migration: Migration = field(compare=False)

    @classmethod
    def at(
        cls, path: str | os.PathLike[str] | None, catalog: Catalog, migration: Migration
    ) -> "Store":
        root = Path(path or os.environ.get("PROGSMITH_STORE") or "progsmith-store").expanduser()
        if root.is_file():
            raise InputError(f"{root}: a store is a folder, but this is a file")
        return cls(root.absolute(), catalog, migration)

    def runs(self) -> list[StoredRun]:
        home = self.root / "runs"
        signs = *home.glob("*/run.json"), *home.glob("*/commits")
        folders = sorted({path.parent for path in signs})
        return [StoredRun(self, folder) for folder in folders if not folder.name.startswith(".")]

    def run(self, name: str) -> StoredRun:
        run = self.find(name)
        run.require_whole()
        return run

    def find(self, name: str) -> StoredRun:
        """Return a run that may be damaged."""
        runs = {run.name: run for run in self.runs()}
        if name == PRETRAINED and name not in runs:
            return self.pretrained()
        if name not in runs:
            raise InputError(f"No run named '{name}' in {self.root}. {suggest(name, runs)}")
        return runs[name]

    def pretrained(self) -> StoredRun:
        return StoredRun(replace(self, root=BUILT_IN), BUILT_IN / "runs" / PRETRAINED)

    def is_live(self, name: str) -> bool:
        return any(run.name == name and run._is_locked() for run in self.runs())

    def select(self, names: Sequence[str]) -> list[StoredRun]:
        """Return the runs with these names, or all if none is named."""
        return [self.run(name) for name in dict.fromkeys(names)] or self.runs()

    def draft(self) -> Path:
        """Return a new, hidden place for a run that is being created or deleted."""
        return self.root / "runs" / f"{DRAFT}-{uuid.uuid4().hex}"

    def unused_name(self, stem: str) -> str:
        taken = {run.name.casefold() for run in self.runs()}
        names = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(taken) + 2))
        return next(name for name in names if name.casefold() not in taken)

    def check_new_name(self, name: str) -> None:
        well_formed = _NAME.fullmatch(name) and len(name.encode()) <= _MAX_NAME_BYTES
        if not well_formed or _WINDOWS_DEVICE.fullmatch(name):
            raise InputError(
                f"'{name}' cannot name a run. Use up to 80 letters, digits, spaces and _.+=@- "
                "that could name a folder, and begin with a letter or digit."
            )
        if taken := next((r for r in self.runs() if r.name.casefold() == name.casefold()), None):
            raise InputError(
                f"Run '{name}' already exists. Choose another name, or go on with it: "
                f"{taken.resume_command()}"
            )
