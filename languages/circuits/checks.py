"""The two checks of an answer: that the grammar derives it, and that it meets the constraints.

They work on the file's own terms, so a bug in a search cannot hide from them.
"""

import math
import re
from collections.abc import Mapping

from progsmith.languages.circuits.commands import Commands
from progsmith.languages.circuits.meaning import BUILT_IN, bindings, is_integer
from progsmith.languages.circuits.smt import decide
from progsmith.languages.circuits.syntax import Term


def derives(commands: Commands, term: Term) -> bool:
    """Say whether the grammar's start derives exactly this term."""
    productions = commands.unknowns[0].productions
    chains = [
        (s, rule) for s, rules in productions.items() for rule in rules if rule in productions
    ]
    by_head: dict[Term, list[tuple[str, Term]]] = {}
    for symbol, rules in productions.items():
        for rule in rules:
            by_head.setdefault(rule[:1] if isinstance(rule, tuple) else rule, []).append(
                (symbol, rule)
            )
    known: dict[int, set[Term]] = {}

    def symbols(part: Term) -> set[Term]:
        if id(part) not in known:
            rules = by_head.get(part[:1] if isinstance(part, tuple) else part, [])
            found: set[Term] = set()
            for symbol, rule in rules:
                if rule not in productions and matches(rule, part):
                    found.add(symbol)
            while more := {symbol for symbol, rule in chains if rule in found} - found:
                found |= more
            known[id(part)] = found
        return known[id(part)]

    def matches(rule: Term, part: Term) -> bool:
        if isinstance(rule, str):
            return rule in symbols(part) if rule in productions else rule == part
        if isinstance(part, str) or len(rule) != len(part) or rule[:1] != part[:1]:
            return False
        return False not in [matches(*pair) for pair in zip(rule[1:], part[1:], strict=True)]

    return next(iter(productions)) in symbols(term)


def counterexample(commands: Commands, term: Term, seconds: float = math.inf) -> int | None:
    """Ask Z3 for values of the variables, one in each bit, at which a constraint breaks."""
    return decide(_script(commands, term), len(commands.variables), seconds)


def _script(commands: Commands, answer: Term) -> str:
    """Assert that some constraint fails. Names are replaced, so no file's text reaches Z3."""
    unknown = commands.unknowns[0]
    outer = {name: f"f{at}" for at, name in enumerate([*commands.functions, unknown.name])}
    variables = {name: f"v{at}" for at, name in enumerate(commands.variables)}
    bound: list[str] = []

    def bind(name: str) -> str:
        bound.append(name)
        return f"b{len(bound)}"

    def write(term: Term, scope: Mapping[str, str]) -> str:
        if isinstance(term, str):
            if is_integer(term):
                return f"(- {-int(term)})" if int(term) < 0 else str(int(term))
            return scope.get(term) or (term if term in BUILT_IN else outer[term])
        if term[0] == "let":
            pairs = [(name, bind(name), write(part, scope)) for name, part in bindings(term)]
            inner = {**scope, **{name: new for name, new, _ in pairs}}
            listed = " ".join(f"({new} {text})" for _, new, text in pairs)
            return f"(let ({listed}) {write(term[2], inner)})"
        head, parts = write(term[0], {}), [write(part, scope) for part in term[1:]]
        if head in ("and", "or", "xor", "+", "*") and len(parts) == 1:
            return parts[0]
        return f"({head} {' '.join(parts)})" if parts else head

    def define(name: str, parameters: Mapping[str, str], sort: str, body: Term) -> str:
        scope = {parameter: bind(parameter) for parameter in parameters}
        listed = " ".join(f"({scope[parameter]} {kind})" for parameter, kind in parameters.items())
        return f"(define-fun {outer[name]} ({listed}) {sort} {write(body, scope)})"

    # The answer may call the file's functions, and others of them may call the answer.
    early: list[str] = []
    late: list[str] = []
    needs_answer = {outer[unknown.name]}
    for name, function in commands.functions.items():
        # In the renamed text, no parameter can be taken for a function.
        calls_answer = needs_answer.intersection(
            re.findall(r"f\d+", text := define(name, *function))
        )
        needs_answer |= {outer[name]} if calls_answer else set()
        (late if calls_answer else early).append(text)
    goal = " ".join(write(term, variables) for term in commands.constraints)
    return "\n".join(
        [
            *early,
            define(unknown.name, dict.fromkeys(unknown.inputs, "Bool"), unknown.sort, answer),
            *late,
            *(f"(assert {write(term, variables)})" for term in commands.assumptions),
            f"(assert (not (and true {goal})))",
        ]
    )
