"""Learn CLEVR with default settings, and score the answers, the programs and the confidence.

    python benchmarks/clevr.py CLEVR {train,triplets,renamed} --time SECONDS [--seeds 0 1]
        [--name NAME] [--set KEY=VALUE]...

CLEVR holds train/, triplets/, valid/ and gold/. `renamed` is train/ and valid/ with a nonsense word
for every attribute value, in scenes, questions and answers, and another for each synonym.
"""

import argparse
import random
import re
import tempfile
from pathlib import Path

import tables
from measure import measure_progsmith, time_to
from right_programs import Judge, shares

import progsmith

VALUES = (
    "gray red blue green brown purple cyan yellow cube sphere cylinder small large metal rubber"
)
SYNONYMS = "block ball tiny big metallic shiny matte"


def renamed(clevr: Path, out: Path) -> Path:
    rng, words = random.Random(0), f"{VALUES} {SYNONYMS}".split()
    syllables = [first + second for first in "bdfgkpvz" for second in "aiou"]
    nonsense = {word: "".join(rng.sample(syllables, 3)) for word in words}
    pattern = re.compile(rf"\b({'|'.join(words)})(?=s?\b)")
    for folder in "train", "valid", "gold":
        (out / folder).mkdir(parents=True)
        for file in (clevr / folder).iterdir():
            text = pattern.sub(lambda found: nonsense[found[1]], file.read_text())
            (out / folder / file.name).write_text(text)
    return out


def score(clevr: Path, data: str, name: str, seed: int, budget: list[str]) -> None:
    options = ["--valid", clevr / "valid", "--run", name, "--seed", seed, *budget]
    round_ends: dict[int, float] = {}
    took, memory = measure_progsmith("learn", clevr / data, *options, round_ends=round_ends)
    rounds = progsmith.sql(f"FROM rounds WHERE run = '{name}' ORDER BY round")
    judge = Judge(clevr / "gold" / "valid.jsonl", clevr / "train")
    found = shares(judge.verdicts(progsmith.load(name), clevr / "valid"))
    times = (time_to(mark, rounds, round_ends) for mark in (0.95, 0.99))
    tables.row(name, f"{took:.0f} s", len(rounds), *found.values(), *times, f"{memory:.1f} GB")
    if data == "triplets":
        judge = Judge(clevr / "gold" / "triplets.jsonl", clevr / "train")
        rows = progsmith.sql(f"FROM questions WHERE run = '{name}'")
        right = sum(
            bool(r["program"] and judge.is_right(r["question"], r["program"])) for r in rows
        )
        print(f"\n{right:,} of its {len(rows):,} triplets have a right program.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clevr", type=Path)
    parser.add_argument("data", choices=["train", "triplets", "renamed"])
    parser.add_argument("--time", type=float, required=True)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--name")
    arguments, options = parser.parse_known_args()
    budget = [f"--time={arguments.time}", f"--workers={arguments.workers}", *options]
    scores = "Answered", "Right programs", "Surest 90%", "95% by", "99% by"
    tables.header("Run", "Time", "Rounds", *scores, "Memory")
    with tempfile.TemporaryDirectory() as scratch:
        clevr, data = arguments.clevr, arguments.data
        if data == "renamed":
            clevr, data = renamed(clevr, Path(scratch)), "train"
        for seed in arguments.seeds:
            score(clevr, data, f"{arguments.name or arguments.data}-{seed}", seed, budget)


if __name__ == "__main__":
    main()
