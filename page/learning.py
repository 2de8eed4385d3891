"""Learn from what was taught in a process of its own, so that the page still answers."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable

from progsmith.common.activity import PREFIX
from progsmith.common.errors import ProgsmithError
from progsmith.data.lessons import Lessons, login_for
from progsmith.store.runs import Store, StoredRun

_WARNING = "Warning: "


def learned_from(lessons: Lessons, store: Store) -> StoredRun | None:
    """Return the newest run that has learned these lessons."""
    path = str(lessons.file.resolve())
    whole = (run for run in store.runs() if not run.damage() and run.spec["data"]["path"] == path)
    finished = (run for run in whole if run.state()["status"] == "finished")
    return max(finished, key=lambda run: run.spec["created"], default=None)


class Learning:
    def __init__(
        self,
        where: object,
        lessons: Lessons,
        start: str,
        store: Store,
        adopt: Callable[[str], None],
    ) -> None:
        self.progress, self.warnings, self.is_under_way = "Starting.", list[str](), True
        words = "learn", str(lessons.file.absolute()), f"--from={start}", f"--store={store.root}"
        self._result = tempfile.TemporaryFile()  # noqa: SIM115 (The thread closes it.)
        self._process = subprocess.Popen(
            # -P keeps a user's own files, such as a `json.py`, from being imported.
            [sys.executable, "-P", "-m", "progsmith", *words, "--workers=1", "--json"],
            env=os.environ | login_for(where) | {"PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=self._result,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        threading.Thread(target=self._follow, args=(adopt,), daemon=True).start()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _follow(self, adopt: Callable[[str], None]) -> None:
        with self._process as process, self._result as result:
            for line in filter(None, map(str.strip, process.stderr or ())):
                if line.startswith(_WARNING):
                    self.warnings.append(line.removeprefix(_WARNING))
                else:
                    self.progress = line.removeprefix(PREFIX)
            try:
                if process.wait():
                    raise ProgsmithError(self.progress.removeprefix("Error: "))
                result.seek(0)
                adopt(json.load(result)["run"])
                self.progress = "Learned."
            except ProgsmithError as error:
                self.progress = f"Learning failed: {error}"
            finally:
                self.is_under_way = False
