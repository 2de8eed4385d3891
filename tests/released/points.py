"""A user's language with torch modules, for make.py. Each zip file keeps its own copy."""

import json
from typing import Literal, NewType

import numpy as np
import torch

import progsmith

Pair, Point = NewType("Pair", list), NewType("Point", list)
language = progsmith.Language("points", input=Pair, answers=[bool, str])


@language.module(each=["first", "second"])
def point(pair: Pair, *, which) -> Point:
    return pair[which == "second"]


@language.module(takes=[Point], gives=bool)
class High(torch.nn.Linear):
    def __init__(self):
        super().__init__(2, 1)


@language.module(takes=[Point], gives=Literal["east", "west"])
class Side(torch.nn.Linear):
    def __init__(self):
        super().__init__(2, 2)


@language.generator
def pairs(folder, size, seed):
    """Write `size` pairs of points, with four questions about each."""
    rows = []
    for at, pair in enumerate(np.random.default_rng(seed).uniform(-1, 1, (size, 2, 2)).tolist()):
        (folder / f"{at}.json").write_text(json.dumps(pair))
        for which, (x, y) in zip(("first", "second"), pair, strict=True):
            answers = {
                f"Is the {which} one high?": y > x / 2,
                f"Where is the {which} one?": "east" if x > 0 else "west",
            }
            rows += [{"question": q, "input": at, "answer": a} for q, a in answers.items()]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
