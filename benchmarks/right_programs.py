"""Score a run's answers, programs and confidence, by kind of question.

    python benchmarks/right_programs.py RUN DATA GOLD OTHER_DATA [--wrong]

GOLD has each `question` of DATA with its true `program`, as JSON Lines. A program is right if it
agrees with the true one on 99% of the scenes of OTHER_DATA where the true one runs.
"""

import argparse
import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import progsmith
from progsmith.common.files import json_lines
from progsmith.data.answers import normalise
from progsmith.data.questions import clean_question
from progsmith.languages.dataset import read_data
from progsmith.languages.module import Undefined
from progsmith.languages.scenes.language import language as scenes
from progsmith.languages.scenes.modules import scene_library
from progsmith.languages.scenes.scene import find_schema
from progsmith.search.questions.engines.lexicon.laws import Symmetry


@dataclass(frozen=True)
class Verdict:
    question: str
    program: str
    true_program: str
    confidence: float
    is_answered: bool
    is_right: bool | None
    """None where the two differ, and the true program runs on no scene that could tell."""


class Judge:
    def __init__(self, gold: Path, other_data: Path) -> None:
        other = read_data(scenes, other_data, need_answers=False)
        self._library, self._scenes = (
            scene_library(find_schema(other.inputs.values())),
            [*other.inputs.values()],
        )
        self._canonical = Symmetry.found(self._library, self._scenes).canonical
        self._gold = {clean_question(r["question"]): r["program"] for _, r in json_lines(gold)}
        self.is_right = functools.cache(self._is_right)

    def verdicts(self, run: progsmith.Run, data: Path) -> list[Verdict]:
        examples = read_data(scenes, data, need_answers=True, split="val").examples
        return [
            Verdict(
                example.question,
                row["program"],
                self._gold[example.question],
                row["confidence"],
                normalise(row["prediction"]) == normalise(example.answer),
                self.is_right(example.question, row["program"]),
            )
            for example, row in zip(examples, run.predict(data), strict=True)
        ]

    def _is_right(self, question: str, program: str) -> bool | None:
        ours, true = (self._library.parse(text) for text in (program, self._gold[question]))
        if self._canonical(ours) == self._canonical(true):
            return True
        ran = differed = 0
        for scene in self._scenes:
            if (answer := self._answer(true, scene)) is not None:
                ran += 1
                differed += self._answer(ours, scene) != answer
                if differed > 0.01 * len(self._scenes):
                    break
        return differed <= 0.01 * ran if ran else None

    def _answer(self, program: tuple[int, ...], scene: Any) -> Any:
        try:
            return normalise(self._library.run(program, scene))
        except Undefined:
            return None


def shares(verdicts: Sequence[Verdict]) -> dict[str, float]:
    """A program that cannot be judged counts as wrong."""
    surest = sorted(verdicts, key=lambda verdict: -verdict.confidence)[: 9 * len(verdicts) // 10]
    return {
        "answered": sum(v.is_answered for v in verdicts) / len(verdicts),
        "right programs": sum(bool(v.is_right) for v in verdicts) / len(verdicts),
        "surest 90% answered": sum(v.is_answered for v in surest) / max(len(surest), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    for name in ("data", "gold", "other_data"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--wrong", action="store_true", help="list the wrong programs")
    arguments = parser.parse_args()
    judge = Judge(arguments.gold, arguments.other_data)
    verdicts = judge.verdicts(progsmith.load(arguments.run), arguments.data)
    kinds = defaultdict(list)
    for verdict in verdicts:
        kinds[verdict.true_program.partition("(")[0]].append(verdict)
    for kind, part in [*sorted(kinds.items()), ("all", verdicts)]:
        print(
            f"{kind:16}{len(part):6}", *(f"{k} {v:6.1%}" for k, v in shares(part).items()), sep="  "
        )
    for v in verdicts if arguments.wrong else []:
        if not v.is_right:
            print(f"\n{v.question} ({v.confidence:.2f}, answered: {v.is_answered})")
            print(f"  ours: {v.program}\n  true: {v.true_program}")


if __name__ == "__main__":
    main()
