"""Run a command, and print its wall time and the peak memory of all its processes together.

    python benchmarks/measure.py COMMAND...

Resident sizes are summed twice a second, so shared libraries count once for each process.
"""

import contextlib
import subprocess
import sys
import time

import psutil


def main() -> int:
    started, peak = time.monotonic(), 0
    command = subprocess.Popen(sys.argv[1:])
    while command.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = psutil.Process().children(recursive=True)
            peak = max(peak, sum(process.memory_info().rss for process in family))
        time.sleep(0.5)
    print(f"{time.monotonic() - started:.0f} s, {peak / 1e9:.2f} GB at the peak", file=sys.stderr)
    return command.returncode


if __name__ == "__main__":
    sys.exit(main())
