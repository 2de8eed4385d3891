"""Fuzz the SyGuS reader and the exact search with atheris.

    progsmith generate circuits --out corpus
    python benchmarks/fuzz_sygus.py corpus -max_total_time=300 -timeout=20

Any end but a verdict or an `InputError` is a fault. So is a circuit that fails either check.
"""

import contextlib
import random
import re
import sys
import time

import atheris

with atheris.instrument_imports(include=["progsmith.languages.circuits"]):
    from progsmith.common.errors import InputError
    from progsmith.languages.circuits.source import Source
    from progsmith.search.circuits.settings import CircuitSettings, ExactSettings
    from progsmith.search.circuits.solver import Solver

SETTINGS = CircuitSettings(exact=ExactSettings(polish=500))
WORDS = ["ite", "=", "=>", "distinct", "let", "+", "-", "*", "<", "0", "1", "-2", "Int", "Bool"]
WORDS += ["true", "()", "|x|", "(Constant Bool)", "assume", "((a true))"]


def solve(data: bytes) -> None:
    source = Source("fuzz.sl", data.decode(errors="replace"))
    with contextlib.suppress(InputError):
        Solver("exact", SETTINGS, deadline=time.monotonic() + 0.05).solve(source)


def mutate(data: bytes, most: int, seed: int) -> bytes:
    """Mostly swap whole words and terms, since changed bytes seldom get past the brackets."""
    rng, text = random.Random(seed), data.decode(errors="replace")
    parts = [*re.finditer(r"[^\s()]+", text), *re.finditer(r"\((?:[^()]|\([^()]*\))*\)", text)]
    if not parts or rng.random() < 0.1:
        return atheris.Mutate(data, most)
    old, other = rng.choice(parts), rng.choice(parts)[0]
    word = rng.choice(WORDS)
    new = rng.choice([other, other, word, "", f"{old[0]} {other}", f"({word} {old[0]} {other})"])
    return (text[: old.start()] + new + text[old.end() :]).encode()[:most]


if __name__ == "__main__":
    atheris.Setup(sys.argv, solve, custom_mutator=mutate)
    atheris.Fuzz()
