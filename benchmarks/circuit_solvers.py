"""Time whole commands on SyGuS files, beside cvc5.

    python benchmarks/circuit_solvers.py FOLDER [SOLVER...]

The solvers are auto, exact, gradient and cvc5. Each file goes to each in turn, in a new process
with 10 s. Files with the same text are run once, and counted as often as they occur. FOLDER may be
`generated`: 100 problems with a bounded depth of and and or.
"""

import csv
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from progsmith.languages.circuits import generator

SECONDS = 10
CVC5 = """
import sys, cvc5
terms = cvc5.TermManager()
solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
solver.setOption("sygus", "true")
parser = cvc5.InputParser(solver, symbols)
parser.setFileInput(cvc5.InputLanguage.SYGUS_2_1, sys.argv[1])
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, symbols), end="")
"""


def attempt(solver: str, file: Path) -> tuple[str, float]:
    ours = ["-m", "progsmith", "synth", "--strategy", solver, "--time", str(SECONDS)]
    command = [sys.executable, *(["-c", CVC5] if solver == "cvc5" else ours), str(file)]
    started = time.monotonic()
    try:
        reply = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS).stdout
    except subprocess.TimeoutExpired:
        reply = ""
    verdicts = {"(define-fun": "solvable", "infeasible": "infeasible"}
    verdict = next((verdict for word, verdict in verdicts.items() if word in reply), "unknown")
    return verdict, time.monotonic() - started


def compare(folder: Path, solvers: list[str]) -> None:
    files = {file: file.read_bytes() for file in sorted(folder.glob("*.sl"))}
    known = {}
    if (folder.parent / "known.csv").exists():
        with (folder.parent / "known.csv").open(newline="") as table:
            known = {row["file"]: row["status"] for row in csv.DictReader(table)}
    results: dict[tuple[str, bytes], tuple[str, float]] = {}
    for file, text in files.items():
        for solver in solvers:
            if (solver, text) not in results:
                results[solver, text] = attempt(solver, file)
                print(file.name, solver, *results[solver, text], file=sys.stderr, flush=True)
    print("| Solver | Solved | Infeasible | Undecided | Median | If decided | At most |")
    for solver in solvers:
        rows = [results[solver, text] for text in files.values()]
        counts = Counter(verdict for verdict, _ in rows)
        decided = [seconds for verdict, seconds in rows if verdict != "unknown"] or [float("nan")]
        times = statistics.median(s for _, s in rows), statistics.median(decided), max(decided)
        cells = [counts[verdict] for verdict in ("solvable", "infeasible", "unknown")]
        print("", solver, *cells, *(f"{seconds:.2f} s" for seconds in times), "", sep=" | ")
    for file, text in files.items():
        verdicts = {solver: results[solver, text][0] for solver in solvers}
        if {"solvable", "infeasible"} <= {known.get(file.name), *verdicts.values()}:
            print(f"Disagreement on {file.name}: {verdicts}")
        elif verdicts[solvers[0]] == "unknown" and len(set(verdicts.values())) > 1:
            print(f"{solvers[0]} alone left {file.name} undecided")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(100):
            text = generator.shallow(random.Random(f"benchmark {number}"))
            Path(scratch, f"{number:03}.sl").write_text(text)
        chosen = scratch if sys.argv[1] == "generated" else sys.argv[1]
        compare(Path(chosen), sys.argv[2:] or ["auto", "cvc5"])
