"""Time small commands, and the answers of the `ask` prompt.

    python benchmarks/start_up.py CALMS21 [--only commands|prompt]

Each command is run twice. The first run has empty caches of kernels and of Prefect's database, as
after an install, but the embedding model is already downloaded. The second run has full ones.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tables
from huggingface_hub.constants import HF_HOME

import progsmith

INPUTS = {"tables": "inputs/{}.csv", "scenes": "scenes.json", "charts": "png/{}.png"}
ANSWERS = 20


def line_times(command: list[object], folder: Path) -> list[float]:
    """Return the time of each line that the command prints, and that of its end."""
    caches = {"NUMBA_CACHE_DIR": f"{folder}/kernels", "XDG_CACHE_HOME": f"{folder}/cache"}
    environment = os.environ | caches | {"HF_HOME": HF_HOME}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    started = time.monotonic()
    with subprocess.Popen([*map(str, command)], cwd=folder, env=environment, **pipes) as process:
        times = [time.monotonic() - started for _ in process.stdout]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return [*times, time.monotonic() - started]


def time_commands(calms21: Path, scratch: Path) -> None:
    commands = {
        "three circuits": ["learn", progsmith.generate("circuits", scratch / "three", size=3)],
        "CalMS21": ["learn", calms21 / "train", "--valid", calms21 / "valid"],
        "demo scenes": ["demo", "scenes"],
    }
    tables.header("Command", "First run", "Second", "First line", "Longest silence")
    for name, words in commands.items():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        first, second = (
            line_times([sys.executable, "-m", "progsmith", *words], folder) for _ in range(2)
        )
        silence = max(after - before for before, after in itertools.pairwise([0, *first]))
        times = first[-1], second[-1], first[0], silence
        tables.row(name, *(f"{seconds:.1f} s" for seconds in times))


def answer_times(language: str, scratch: Path) -> list[float]:
    """Ask new questions about one input. The first answer waits for loading, and is left out."""
    run = progsmith.demo(language, store=(store := scratch / "store"))
    new = progsmith.generate(language, scratch / language, size=60, seed=1)
    rows = [json.loads(line) for line in (new / "questions.jsonl").read_text().splitlines()]
    about = rows[0].get("input")
    questions = [row["question"] for row in rows if row.get("input") == about][:ANSWERS]
    words = ["ask", run.name, f"--store={store}"]
    words += [f"--input={new / INPUTS[language].format(about)}"] if language in INPUTS else []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    times = []
    with subprocess.Popen([sys.executable, "-m", "progsmith", *words, "--json"], **pipes) as prompt:
        for question in questions:
            started = time.monotonic()
            print(question, file=prompt.stdin, flush=True)
            json.loads("".join(itertools.takewhile(str.strip, prompt.stdout)))
            times.append(time.monotonic() - started)
    return times[1:]


def time_prompt(scratch: Path) -> None:
    tables.header("Prompt", "Answers", "Median", "Slowest")
    for language in [*INPUTS, "arithmetic"]:
        times = answer_times(language, scratch)
        typical = statistics.median(times), max(times)
        tables.row(language, len(times), *(f"{1000 * seconds:.0f} ms" for seconds in typical))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calms21", type=Path)
    parser.add_argument("--only", choices=["commands", "prompt"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.only != "prompt":
            time_commands(given.calms21.resolve(), Path(scratch))
        if given.only != "commands":
            time_prompt(Path(scratch))


if __name__ == "__main__":
    main()
