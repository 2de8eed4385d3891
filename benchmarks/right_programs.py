"""Count a run's right programs: those that behave like the true ones on other scenes.

    python benchmarks/right_programs.py RUN DATA GOLD OTHER_DATA

GOLD has a true `program` on a JSON line for each example of DATA. A program is right if it
agrees with the true one on 99% of the scenes of OTHER_DATA where the true one runs.
"""

import argparse
from pathlib import Path
from typing import Any

import progsmith
from progsmith.common.files import json_lines
from progsmith.languages.answers import normalise
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.scenes import language as scenes


def answers(library: Library, text: str, items: list[Any]) -> list[Any]:
    program, found = library.parse(text), list[Any]()
    for item in items:
        try:
            found.append(normalise(library.run(program, item)))
        except Undefined:
            found.append(None)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    for name in ("data", "gold", "other_data"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    other = scenes.read(arguments.other_data, need_answers=False)
    library, items = scenes.library(scenes.schema(other)), list(other.inputs.values())
    predictions = progsmith.load(arguments.run).predict(arguments.data)
    right = judged = 0
    for prediction, (_, gold) in zip(predictions, json_lines(arguments.gold), strict=True):
        ours, true = (answers(library, row["program"], items) for row in (prediction, gold))
        if agreements := [a == b for a, b in zip(ours, true, strict=True) if b is not None]:
            judged += 1
            right += sum(agreements) >= 0.99 * len(agreements)
    print(f"{right} of {judged} programs are right ({right / judged:.1%})")
    print(f"{len(predictions) - judged} true programs run on none of the {len(items)} scenes")


if __name__ == "__main__":
    main()
