"""Learn arithmetic from MAWPS's answers, and score it on problems that it has not seen.

    python benchmarks/word_problems.py WORD_PROBLEMS [--time SECONDS] [--set KEY=VALUE]...

WORD_PROBLEMS holds mawps-train/, mawps-test/ and svamp/. A model that can answer with the question
sentence removed is guessing from the story.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import tables
from measure import measure_progsmith

import progsmith
from progsmith.data.questions import find_questions, read_examples


def without_questions(data: Path, out: Path) -> Path:
    """Drop the last sentence, unless it is the only one."""
    examples = read_examples(
        find_questions(data, "test"), need_answers=True, default_input="-", word_problems=True
    )
    with out.open("w") as file:
        for example in examples:
            *story, last = re.split(r"(?<=[.?!]) +", example.question)
            row = {"question": " ".join(story) or last, "answer": example.answer}
            print(json.dumps(row), file=file)
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--time", type=float)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    options = [f"--set={change}" for change in arguments.set]
    options += [f"--time={arguments.time}"] * bool(arguments.time)
    with tempfile.TemporaryDirectory() as scratch:
        train = arguments.folder / "mawps-train"
        took, memory = measure_progsmith("learn", train, "--store", scratch, *options)
        run = progsmith.load("arithmetic", store=scratch)
        shown = run.show()
        print(f"{took:.0f} s, {memory:.1f} GB, {shown['rounds']} rounds, {shown['stop_reason']}")
        print(f"Held out from training: {shown['validation']:.1%}")
        tables.header("Problems", "Count", "Answered", "With the last sentence removed")
        for name in "mawps-test", "svamp":
            whole = run.evaluate(arguments.folder / name)
            cut = run.evaluate(
                without_questions(arguments.folder / name, Path(scratch) / "q.jsonl")
            )
            tables.row(name, f"{whole['examples']:,}", whole["accuracy"], cut["accuracy"])


if __name__ == "__main__":
    main()
