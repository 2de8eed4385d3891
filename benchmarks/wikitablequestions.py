"""Lay out WikiTableQuestions as data folders.

    python benchmarks/wikitablequestions.py DOWNLOAD OUT

DOWNLOAD is a copy of https://github.com/ppasupat/WikiTableQuestions, with its data/ and csv/.
OUT gets train/ and valid/, which are the first random split, and test/, the unseen tables.
"""

import argparse
import csv
import json
import re
from pathlib import Path

# The first split has had two names.
SPLITS = {
    "train": ["random-split-1-train", "random-split-seed-1-train"],
    "valid": ["random-split-1-dev", "random-split-seed-1-test"],
    "test": ["pristine-unseen-tables"],
}
ESCAPES = {"n": "\n", "p": "|", "\\": "\\"}


def unescaped(text: str) -> str:
    return re.sub(r"\\([np\\])", lambda found: ESCAPES[found[1]], text)


def copy_table(source: Path, target: Path) -> None:
    """The download puts a backslash before a quote, where CSV doubles it."""
    with source.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, escapechar="\\", doublequote=False))
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def lay_out(download: Path, questions: Path, out: Path) -> int:
    (out / "inputs").mkdir(parents=True, exist_ok=True)
    header, *lines = questions.read_text(encoding="utf-8").rstrip("\n").split("\n")
    tables = {}
    with (out / "questions.jsonl").open("w", encoding="utf-8") as file:
        for line in lines:
            row = dict(zip(header.split("\t"), line.split("\t"), strict=True))
            name = "t" + "_".join(re.findall(r"\d+", row["context"]))  # csv/204-csv/772.csv
            tables[name] = download / row["context"]
            items = [*map(unescaped, row["targetValue"].split("|"))]
            example = {"question": unescaped(row["utterance"]), "input": name}
            example["answer"] = items if items[1:] else items[0]
            print(json.dumps(example, ensure_ascii=False), file=file)
    for name, source in tables.items():
        copy_table(source, out / "inputs" / f"{name}.csv")
    return len(lines)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("download", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args(arguments)
    for split, names in SPLITS.items():
        files = [given.download / "data" / f"{name}.tsv" for name in names]
        if not (found := next(filter(Path.exists, files), None)):
            parser.error(f"{files[0]}: no such file")
        print(f"{split}: {lay_out(given.download, found, given.out / split):,} questions")


if __name__ == "__main__":
    main()
