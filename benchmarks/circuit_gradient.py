"""Count the SyGuS files that the gradient strategy solves alone, in one warm process.

    python benchmarks/circuit_gradient.py FOLDER [SECONDS]

Files that the exact strategy proves infeasible are not tried, and equal files are tried once.
"""

import statistics
import sys
import time
from pathlib import Path

import progsmith

WORKED_PROBLEM = "CrCy_2-P6-D5-sIn3.sl"


def seconds_to_solve(file: Path, limit: float, seed: int = 0) -> float | None:
    started = time.monotonic()
    result = progsmith.synth(file, strategy="gradient", time=limit, seed=seed)
    return time.monotonic() - started if result["verdict"] == "solved" else None


def main(folder: Path, limit: float) -> None:
    worked = [seconds_to_solve(folder / WORKED_PROBLEM, 60, seed) for seed in range(5)]
    print("The worked problem, by seed; the first includes loading:", worked)
    files = {file: file.read_bytes() for file in sorted(folder.glob("*.sl"))}
    times = {}
    for text, file in {text: file for file, text in files.items()}.items():
        if progsmith.synth(file, settings={"exact.polish": 0})["verdict"] != "infeasible":
            times[text] = seconds_to_solve(file, limit)
    solved = [times[text] for text in files.values() if times.get(text)]
    print(f"{len(solved)} of {len(files)} solved, in a median {statistics.median(solved):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 10)
