"""Run a command, and print its wall time and the peak memory of all its processes together.

    python benchmarks/measure.py COMMAND...

Resident sizes are summed twice a second, so shared libraries count once for each process.
"""

import contextlib
import re
import subprocess
import sys
import threading
import time
from typing import IO

import psutil


def measure(
    command: list[object],
    output: IO[str] | None = None,
    round_ends: dict[int, float] | None = None,
) -> tuple[float, float]:
    """Return the seconds and the gigabytes. `round_ends` gets the time of each line of progress."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen([*map(str, command)], stdout=output, stderr=subprocess.PIPE, text=True)

    def watch() -> None:
        for line in process.stderr:
            sys.stderr.write(line)
            if round_ends is not None and (found := re.search(r": round (\d+),", line)):
                round_ends.setdefault(int(found[1]), time.monotonic() - started)

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.5)
    took = time.monotonic() - started
    watcher.join(5)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return took, peak / 1e9


def measure_progsmith(
    *words: object, round_ends: dict[int, float] | None = None
) -> tuple[float, float]:
    """Its own output goes to standard error."""
    return measure([sys.executable, "-m", "progsmith", *words], sys.stderr, round_ends)


def time_to(mark: float, rounds: list[dict], round_ends: dict[int, float]) -> str:
    """Say when the validation score first reached the mark."""
    passed = [row["round"] for row in rounds if row["validation"] >= mark]
    return f"{round_ends[passed[0]]:.0f} s" if passed else "never"


if __name__ == "__main__":
    print("{:.0f} s, {:.2f} GB at the peak".format(*measure([*sys.argv[1:]])))
