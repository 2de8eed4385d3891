"""Sample word problems. The learner sees their text and answers, and none of these stories."""

import json
import random
from collections.abc import Callable
from pathlib import Path

_NAMES = ["Ada", "Bo", "Chen", "Dara", "Eli", "Femi", "Gita", "Hugo", "Ines", "Jun"]
_THINGS = ["apples", "beads", "cards", "coins", "marbles", "pencils", "shells", "stamps"]
_HOLDERS = ["bags", "baskets", "boxes", "jars"]
_WORDS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 12: "a dozen"}

# {a} is a multiple of {b}, and larger than {b} and {c} together.
_STORIES: dict[str, Callable[[int, int, int], float]] = {
    "{who} has {a} {things} and finds {b} more. How many are there now?": lambda a, b, c: a + b,
    "{who} has {a} {things} and loses {b}. How many are left?": lambda a, b, c: a - b,
    "{who} gave away {b} of the {a} {things}. How many remain?": lambda a, b, c: a - b,
    "{who} has {b} {things}, but needs {a}. How many are missing?": lambda a, b, c: a - b,
    "{who} fills {b} {holders} with {c} {things} each. How many is that?": lambda a, b, c: b * c,
    "{b} {holders} share {a} {things} equally. How many are in each?": lambda a, b, c: a / b,
    "{who} puts {a} {things} in rows of {b}. How many rows are there?": lambda a, b, c: a / b,
    "{who} has {a} {things} and {c} hats, and buys {b} more {things}. How many {things} is that?": (
        lambda a, b, c: a + b
    ),
    "{who} had {a} {things}, sold {b} and then won {c}. How many are there now?": (
        lambda a, b, c: a - b + c
    ),
    "{who} has {b} {holders} of {c} {things}, and {a} loose. How many {things} in all?": (
        lambda a, b, c: b * c + a
    ),
    "{who} owns {a} {things}, and 25% of them are old. How many are old?": lambda a, b, c: a / 4,
}


def write_problems(folder: Path, size: int, seed: int) -> None:
    rng = random.Random(seed)
    with (folder / "questions.jsonl").open("w", encoding="utf-8") as file:
        for _ in range(size):
            story, b, c = rng.choice(list(_STORIES)), rng.randint(3, 12), rng.randint(3, 12)
            a = b * rng.randint(6, 20)
            question = story.format(
                who=rng.choice(_NAMES),
                things=rng.choice(_THINGS),
                holders=rng.choice(_HOLDERS),
                a=a,
                b=b,
                c=_WORDS.get(c, c),
            )
            print(json.dumps({"question": question, "answer": _STORIES[story](a, b, c)}), file=file)
