"""Time the scene executor against the plain interpreter, on the same programs and scenes.

    python benchmarks/executor.py DATA

The programs are those that learning would try first: an untrained lexicon's proposals for the
first questions in DATA. Both sides count right answers, and the counts must agree.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.dataset import read_data
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program, pack, unpack
from progsmith.languages.scenes.language import language as scenes
from progsmith.languages.scenes.modules import scene_library
from progsmith.languages.scenes.scene import find_schema
from progsmith.search.questions.engines.lexicon.lexicon import Lexicon
from progsmith.search.questions.settings import LexiconSettings

QUESTIONS, PROGRAMS_EACH = 50, 20


def interpret(library: Library, programs: list[Program], items: list[Any]) -> Floats:
    right = np.zeros(len(programs))
    for at, program in enumerate(programs):
        count = 0
        for item in items:
            try:  # noqa: SIM105 (`suppress` would slow the baseline)
                count += library.run(program, item) is False
            except Undefined:
                pass
        right[at] = count
    return right / len(items)


def fastest(work: Callable[[], Floats], repeats: int) -> tuple[float, Floats]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = read_data(scenes, parser.parse_args().data, need_answers=False)
    schema = find_schema(data.inputs.values())
    library, graders = scene_library(schema), scenes.fast_grader(schema, data.inputs)
    lexicon = Lexicon.blank(library, LexiconSettings(), library.accepts)
    parses = [lexicon.read(example.question) for example in data.examples[:QUESTIONS]]
    programs = [unpack(row) for p in parses for row in lexicon.propose(p, 25)[:PROGRAMS_EACH]]
    print(f"{len(programs)} programs of {np.mean([*map(len, programs)]):.1f} modules on average")
    print("scenes  interpreter ns  executor ns  ratio")
    for size in (1, 16, 1000):
        names = tuple(data.inputs)[:size]
        items = [data.inputs[name] for name in names]
        grade = graders(names, ("no",) * len(names))
        slow, expected = fastest(partial(interpret, library, programs, items), 3)
        fast, found = fastest(partial(grade, pack(programs)), 30)
        np.testing.assert_array_equal(np.nan_to_num(found), expected)
        each = 1e9 / len(programs) / len(names)
        print(f"{len(names):6}  {slow * each:14.0f}  {fast * each:11.1f}  {slow / fast:5.0f}")


if __name__ == "__main__":
    main()
