"""The two checks of an answer: that the grammar derives it, and that it meets the constraints.

They work on the file's own terms, so a bug in a search cannot hide from them.
"""

import math
from collections import defaultdict
from collections.abc import Set

from progsmith.languages.circuits.commands import Commands
from progsmith.languages.circuits.meaning import BUILT_IN, Function, bindings, is_integer
from progsmith.languages.circuits.smt import decide
from progsmith.languages.circuits.syntax import Term, room_to_recurse


@room_to_recurse()
def derives(commands: Commands, term: Term) -> bool:
    """Say whether the grammar's start derives exactly this term."""
    productions = commands.unknown.productions
    by_head: dict[Term, list[tuple[str, Term]]] = defaultdict(list)
    for symbol, rules in productions.items():
        for rule in rules:
            by_head[rule[:1] if isinstance(rule, tuple) else rule].append((symbol, rule))
    known: dict[int, list[str]] = {}

    def symbols(part: Term) -> list[str]:
        if id(part) not in known:
            rules = by_head[part[:1] if isinstance(part, tuple) else part]
            found = [s for s, rule in rules if rule not in productions and matches(rule, part)]
            for symbol in found:  # A rule may be just another symbol.
                found += [parent for parent, _ in by_head[symbol] if parent not in found]
            known[id(part)] = found
        return known[id(part)]

    def matches(rule: Term, part: Term) -> bool:
        if isinstance(rule, str):
            return rule in symbols(part) if rule in productions else rule == part
        if isinstance(part, str) or len(rule) != len(part) or rule[:1] != part[:1]:
            return False
        return False not in [matches(*pair) for pair in zip(rule[1:], part[1:], strict=True)]

    return next(iter(productions)) in symbols(term)


@room_to_recurse()
def counterexample(commands: Commands, answer: Term, seconds: float = math.inf) -> int | None:
    """Ask Z3 for values of the variables, one in each bit, at which a constraint breaks."""
    unknown, variables = commands.unknown, set(commands.variables)
    proposed = Function(dict.fromkeys(unknown.inputs, "Bool"), unknown.sort, answer)
    functions = commands.functions | {unknown.name: proposed}
    numbers = {name: at for at, name in enumerate(commands.variables)}
    definitions: dict[str, str] = {}

    def number(name: str) -> int:
        """Names are replaced, so that no file's text reaches Z3."""
        return numbers.setdefault(name, len(numbers))

    def operator(name: str) -> str:
        """Define a function after all that it calls, which may include the answer."""
        if name in functions and name not in definitions:
            parameters, sort, body = functions[name]
            listed = " ".join(f"(v{number(each)} {kind})" for each, kind in parameters.items())
            text = write(body, parameters.keys())
            definitions[name] = f"(define-fun f{number(name)} ({listed}) {sort} {text})"
        return name if name in BUILT_IN else f"f{number(name)}"

    def write(term: Term, scope: Set[str]) -> str:
        if isinstance(term, str):
            if is_integer(term):
                return f"(- {-int(term)})" if int(term) < 0 else str(int(term))
            return f"v{number(term)}" if term in scope else operator(term)
        if term[0] == "let":
            bound = bindings(term)
            pairs = [f"(v{number(name)} {write(part, scope)})" for name, part in bound.items()]
            return f"(let ({' '.join(pairs)}) {write(term[2], {*scope, *bound})})"
        head, parts = operator(str(term[0])), [write(part, scope) for part in term[1:]]
        if head in ("and", "or", "xor", "+", "*") and len(parts) == 1:
            return parts[0]
        return f"({head} {' '.join(parts)})" if parts else head

    for name in functions:
        operator(name)
    assumed = [f"(assert {write(term, variables)})" for term in commands.assumptions]
    goal = " ".join(write(term, variables) for term in commands.constraints)
    script = [*definitions.values(), *assumed, f"(assert (not (and true {goal})))"]
    return decide("\n".join(script), len(variables), seconds)
