"""Run a command, and print its wall time and the peak memory of all its processes together.

    python benchmarks/measure.py COMMAND...

Resident sizes are summed twice a second, so shared libraries count once for each process.
"""

import contextlib
import subprocess
import sys
import time
from typing import IO

import psutil


def measure(command: list[object], output: IO[str] | None = None) -> tuple[float, float]:
    """Return the seconds and the gigabytes."""
    started, peak = time.monotonic(), 0
    process = psutil.Popen(list(map(str, command)), stdout=output)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.5)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.monotonic() - started, peak / 1e9


def measure_progsmith(*words: object) -> tuple[float, float]:
    """Its own output goes to standard error."""
    return measure([sys.executable, "-m", "progsmith", *words], sys.stderr)


if __name__ == "__main__":
    print("{:.0f} s, {:.2f} GB at the peak".format(*measure([*sys.argv[1:]])))
