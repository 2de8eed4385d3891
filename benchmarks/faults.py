"""Kill runs at random moments, resume them, and compare each with an unbroken run.

    python benchmarks/faults.py [KILLS [LANGUAGE...]]

A run is killed again and again until it ends. Half of the kills come at any time from the start of
the command, and half within the rounds. Exits with 1 at the first fault.
"""

import contextlib
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psutil

import progsmith
from progsmith.flows import server
from progsmith.jobs.registry import open_store

FLOWS = {
    "scenes": (600, "--rounds=8 --set=pools.batch=48 --set=predictor.width=32 --set=graph.steps=8"
               " --set=validation.size=30 --set=neighbour.enabled=false"),
    "tables": (120, "--rounds=4 --set=pools.batch=32 --set=validation.size=10"),
    "sequences": (300, "--set=graph.attempts=1"),
    "circuits": (8, "--rounds=8 --strategy=gradient --set=gradient.examples=1"),
}  # fmt: skip


def history(store: Path, run: str = "run") -> dict[str, object]:
    """Return every stored row, but for the times, and the last weights."""
    found: dict[str, object] = {}
    with progsmith.connect(store) as connection:
        for view, *_ in connection.sql("SHOW TABLES").fetchall():
            columns = "COLUMNS(lambda c: c NOT IN ('seconds', 'other_seconds', 'created', 'data'))"
            found[view] = connection.sql(f"SELECT {columns} FROM {view} ORDER BY ALL").fetchall()
    weights = open_store(store).run(run).weights()
    return found | {"weights": {name: array.tobytes() for name, array in weights.items()}}


def committed(store: Path) -> int:
    return sum(run["rounds"] for run in progsmith.runs(store))


class Command:
    """`learn`, or `resume` once the run exists."""

    def __init__(self, learn: list[str], store: Path) -> None:
        words = ["resume", "run"] if progsmith.runs(store) else ["learn", *learn, "--run=run"]
        self.marker = str(store)
        self.reported: list[tuple[int, float]] = []
        self.errors: list[str] = []
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "progsmith", *words, "--workers=1", f"--store={store}"],
            env=os.environ | {"FAULT_MARKER": self.marker},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.listener = threading.Thread(target=self._listen)
        self.listener.start()

    def _listen(self) -> None:
        for line in self.process.stderr:
            self.errors.append(line)
            if line.startswith("run: round "):
                round = int(line.split()[2].rstrip(","))
                self.reported.append((round, time.monotonic() - self.started))

    def end(self, seconds: float | None = None) -> bool:
        """Wait, and say whether it had to be killed."""
        try:
            assert self.process.wait(seconds) == 0, "".join(self.errors)
        except subprocess.TimeoutExpired:
            self.process.kill()
        deadline = time.monotonic() + 60
        while left := self._descendants():
            assert time.monotonic() < deadline, f"left behind: {left}"
            time.sleep(0.1)
        self.listener.join()
        return self.process.wait() != 0

    def _descendants(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                found += [process] * (process.environ().get("FAULT_MARKER") == self.marker)
        return found


@dataclass
class Flow:
    learn: list[str]
    expected: dict[str, object]
    startup: float
    round_seconds: float

    @classmethod
    def unbroken(cls, language: str, folder: Path) -> "Flow":
        size, flags = FLOWS[language]
        learn = [str(progsmith.generate(language, folder / "data", size=size)), *flags.split()]
        command = Command(learn, folder / "unbroken")
        command.end()
        times = [seconds for _, seconds in command.reported]
        usual = statistics.median(b - a for a, b in itertools.pairwise(times))
        return cls(learn, history(folder / "unbroken"), times[0], usual)

    def broken(self, store: Path, kills: int, rng: random.Random) -> Counter[str]:
        """Take one run to its end, through at most this many kills."""
        counts: Counter[str] = Counter()
        while True:
            before, command = committed(store), Command(self.learn, store)
            delay = rng.uniform(0, self.startup)
            if rng.random() < 0.5:
                while not command.reported and command.process.poll() is None:
                    time.sleep(0.005)
                delay = rng.uniform(0, self.round_seconds)
            killed = command.end(delay if counts.total() < kills else None)
            # The unbroken run may have had kernels to compile.
            self.startup = min([self.startup, *(seconds for _, seconds in command.reported)])
            if not killed:
                break
            counts["within the rounds" if command.reported else "before a round had ended"] += 1
            assert all(run["status"] != "running" for run in progsmith.runs(store))
            least = max([before, *(round for round, _ in command.reported)])
            assert committed(store) >= least, "a commit was lost"
        assert history(store) == self.expected, f"{store} differs from the unbroken run"
        return counts


def main(kills: int, languages: list[str]) -> None:
    server.temporary_server().wait(lambda: None)
    os.environ.update(server.temporary_server().login())
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        for at, language in enumerate(languages):
            folder, share = Path(scratch, language), len(range(at, kills, len(languages)))
            flow, counts = Flow.unbroken(language, folder), Counter[str]()
            for runs in itertools.count(1):
                counts += flow.broken(folder / f"broken-{runs}", share - counts.total(), rng)
                if counts.total() == share:
                    break
            print(f"{language}: {runs} runs equal the unbroken one. Kills: {dict(counts)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:] or list(FLOWS))
