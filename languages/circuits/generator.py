"""Random problems of two kinds: with inputs at fixed depths, or with few levels of and/or gates."""

import random
from collections.abc import Sequence
from pathlib import Path

from progsmith.languages.circuits.syntax import Term, spell

_GATES = ("and", "or", "xor")


def generate(folder: Path, size: int, seed: int) -> None:
    for number in range(size):
        rng = random.Random(f"{seed} {number}")
        kind, make = ("shallow", shallow) if number % 2 else ("timed", timed)
        (folder / f"{kind}-{number:03}.sl").write_text(make(rng), encoding="utf-8", newline="\n")


def timed(rng: random.Random) -> str:
    """Each input must enter at one depth. Some of these have no solution."""
    inputs = [f"x{at}" for at in range(rng.randint(3, 6))]
    depths = {name: rng.choice([2, 3, 3, 4]) for name in inputs} | {inputs[0]: 4}
    circuit: Term = inputs[0]
    for name in rng.sample(inputs[1:], len(inputs) - 1):
        circuit = (rng.choice([*_GATES, "xor"]), circuit, name)
    rules: dict[str, list[Term]] = {}
    for depth in range(5):
        below = f"depth{depth + 1}"
        gates: list[Term] = [*((gate, below, below) for gate in _GATES), ("not", below)]
        entering = [name for name in inputs if depths[name] == depth]
        rules[f"depth{depth}"] = [*(gates if depth < 4 else []), *entering]
    return problem_text(inputs, circuit, rules)


def shallow(rng: random.Random) -> str:
    """`xor` and `not` are unlimited, but `and` and `or` must nest less deeply than they do now.

    The bound is the least that the circuit's inputs allow for any function, so a solution exists.
    """
    inputs = [f"x{at}" for at in range(rng.randint(3, 8))]
    bound = (len(inputs) - 1).bit_length()
    circuit: Term = inputs[0]
    while _and_depth(circuit) <= bound:
        circuit = _random_circuit(rng, inputs, rng.randint(2, 5) * len(inputs))
    rules: dict[str, list[Term]] = {}
    for depth in range(bound, -1, -1):
        here, below = f"depth{depth}", f"depth{depth - 1}"
        gates: list[Term] = [below, ("and", below, below), ("or", below, below)]
        leaves = [*inputs, "true", "false"]
        rules[here] = [*(gates if depth else leaves), ("xor", here, here), ("not", here)]
    return problem_text(inputs, circuit, rules)


def problem_text(inputs: Sequence[str], circuit: Term, rules: dict[str, list[Term]]) -> str:
    parameters = spell(tuple((name, "Bool") for name in inputs))
    groups = "\n   ".join(spell((symbol, "Bool", tuple(terms))) for symbol, terms in rules.items())
    lines = [
        "(set-logic BV)",
        f"(define-fun given {parameters} Bool\n  {spell(circuit)})",
        f"(synth-fun wanted {parameters} Bool",
        f"  {spell(tuple((symbol, 'Bool') for symbol in rules))}\n  ({groups}))",
        *(f"(declare-var {name} Bool)" for name in inputs),
        spell(("constraint", ("=", ("given", *inputs), ("wanted", *inputs)))),
        "(check-synth)\n",
    ]
    return "\n".join(lines)


def _random_circuit(rng: random.Random, inputs: Sequence[str], leaves: int) -> Term:
    if leaves == 1:
        return rng.choice(inputs)
    left = rng.randint(1, leaves - 1)
    parts = (_random_circuit(rng, inputs, count) for count in (left, leaves - left))
    gate: Term = (rng.choice([*_GATES, "xor"]), *parts)
    return ("not", gate) if rng.random() < 0.2 else gate


def _and_depth(term: Term) -> int:
    if isinstance(term, str):
        return 0
    return (term[0] in ("and", "or")) + max(map(_and_depth, term[1:]))
