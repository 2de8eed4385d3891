"""Cross-validate examples/facts.py on GeoQuery's training questions, in five folds.

    python benchmarks/geography.py GEOGRAPHY [--time SECONDS] [--seeds 0 1] [--renamed]

GEOGRAPHY holds questions.jsonl and facts.json. A run never sees its fold, even to validate.
With --renamed, every module has a meaningless name and no synonyms.
"""

import argparse
import random
import shutil
import statistics
import tempfile
from pathlib import Path

import tables
from measure import measure_progsmith

import progsmith

FACTS = Path(__file__).resolve().parents[1] / "examples" / "facts.py"
FOLDS = 5
RENAMING = """

from dataclasses import replace

named = FactsLanguage.modules
FactsLanguage.modules = lambda *given: [
    replace(module, name=f"zq{at}x", synonyms=()) for at, module in enumerate(named(*given))
]
"""


def write_folder(folder: Path, facts: Path, lines: list[str]) -> Path:
    folder.mkdir()
    shutil.copy(facts, folder)
    (folder / "questions.jsonl").write_text("".join(lines))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("geography", type=Path)
    parser.add_argument("--time", type=float, default=170)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--folds", type=int, nargs="+", default=range(FOLDS))
    parser.add_argument("--renamed", action="store_true")
    arguments, options = parser.parse_known_args()
    lines = (arguments.geography / "questions.jsonl").read_text().splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    facts, scores = arguments.geography / "facts.json", []
    tables.header("Seed", "Fold", "Time", "Rounds", "Answered")
    for seed, fold in ((seed, fold) for seed in arguments.seeds for fold in arguments.folds):
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            language, store = scratch / "facts.py", scratch / "store"
            language.write_text(FACTS.read_text() + RENAMING * arguments.renamed)
            others = [line for at, line in enumerate(lines) if at % FOLDS != fold]
            train = write_folder(scratch / "train", facts, others)
            test = write_folder(scratch / "test", facts, lines[fold::FOLDS])
            where = ["--language", language, "--store", store, "--run", "fold"]
            budget = ["--seed", seed, "--time", arguments.time]
            took, _ = measure_progsmith("learn", train, *where, *budget, *options)
            run = progsmith.load("fold", store=store, language=language)
            scores.append(run.evaluate(test)["accuracy"])
            tables.row(seed, fold, f"{took:.0f} s", run.show()["rounds"], scores[-1])
    tables.row("Mean", "", "", "", statistics.mean(scores))


if __name__ == "__main__":
    main()
