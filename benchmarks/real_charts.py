"""Ask the built-in run about published charts.

    python benchmarks/real_charts.py FOLDER [--part held-out|tuning] [--wrong]

A third of the pictures, chosen by their names, is held out. A number is right within 5%, but a year
only if it is exact. A chart that is refused has no answer right.
"""

import argparse
import os
import re
import statistics
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tables
from database_questions import lines
from first_day import summary

import progsmith
from progsmith.data.answers import items_of

TOLERANCE = 0.05


def is_same(given: str, wanted: str) -> bool:
    given, wanted = (re.sub(r"[\s,%*]", "", text).casefold() for text in (given, wanted))
    try:
        slack = 0 if re.fullmatch(r"(19|20)\d\d", wanted) else TOLERANCE
        return abs(float(given) - float(wanted)) <= slack * abs(float(wanted))
    except ValueError:
        return given == wanted


def is_right(answer, wanted: str) -> bool:
    given = [] if answer is None else [*map(str, items_of(answer))]
    items = wanted[1:-1].split(",") if wanted.startswith("[") else [wanted]
    return len(given) == len(items) and all(any(is_same(g, w) for g in given) for w in items)


def seconds_to_read(picture: Path) -> float:
    started = time.thread_time()
    try:
        progsmith.read_table(picture)
    except progsmith.InputError as error:
        print(error)
    return time.thread_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=("held-out", "tuning"), default="held-out")
    parser.add_argument("--wrong", action="store_true", help="print each wrong answer")
    arguments = parser.parse_args()
    inputs, groups = arguments.folder / "inputs", {"people": [], "machine": []}
    examples = [
        example
        for example in lines(arguments.folder / "questions.jsonl")
        if (zlib.crc32(example["input"].encode()) % 3 == 0) == (arguments.part == "held-out")
    ]
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        seconds = [*threads.map(seconds_to_read, {inputs / e["input"] for e in examples})]
    run = progsmith.load("pretrained")
    for example in examples:
        try:
            reply = run.ask(example["question"], inputs / example["input"])
        except progsmith.ProgsmithError:
            reply = {"answer": None, "sure": False}
        readings = reply, *reply.get("others", ())
        verdicts = [is_right(reading["answer"], example["answer"]) for reading in readings]
        found = {"right": verdicts[0], "shown": any(verdicts), "sure": reply["sure"]}
        groups[example["by"]].append(found)
        if arguments.wrong and not verdicts[0]:
            print(*example.values(), *map(reply.get, ("sure", "answer", "program")), sep=" | ")
    tables.header("By", "Questions", "Right", "Among the readings", "Sure", "Right when sure")
    for name, rows in (*groups.items(), ("all", [*groups["people"], *groups["machine"]])):
        tables.row(name, len(rows), *summary(rows))
    median = statistics.median(seconds)
    print(
        f"\nThe median of {len(seconds)} charts took {median:.2f} CPU seconds, if none was cached."
    )


if __name__ == "__main__":
    main()
