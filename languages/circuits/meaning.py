"""What an SMT-LIB term means, as wires."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import combinations, pairwise
from typing import NamedTuple

from progsmith.languages.circuits.logic import FALSE, TRUE, Logic, Wire
from progsmith.languages.circuits.syntax import MAX_NESTING, SygusError, Term, excerpt

MAX_STEPS = 500_000

Number = dict[int, Wire]
"""An integer, as the condition under which it takes each value."""
Value = Wire | Number
Scope = Mapping[str, Value]

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITY = {"not": (1, 1), "ite": (3, 3)}
_ARITY |= dict.fromkeys(["and", "or", "xor", *_ARITHMETIC], (1, MAX_STEPS))
_ARITY |= dict.fromkeys(["=>", "=", "distinct", *_COMPARISONS], (2, MAX_STEPS))
BUILT_IN = {*_ARITY, "true", "false", "let"}


class Function(NamedTuple):
    parameters: Mapping[str, str]
    """Each one's sort."""
    sort: str
    body: Term


class Interpreter:
    """Evaluates one file's terms, within a limit on all the work that they may ask for."""

    def __init__(self, logic: Logic, functions: Mapping[str, Function] | None = None) -> None:
        self.logic = logic
        self.functions = dict(functions or {})
        self.unknown: dict[str, Callable[[Term, Sequence[Value]], Value]] = {}
        """What to call in place of the function to synthesize, by its name."""
        self._calls: dict[tuple[str, str], Value] = {}
        self._steps = self._unknown_calls = 0

    def wire(self, term: Term, scope: Scope) -> Wire:
        return wires(term, [self.value(term, scope)])[0]

    def gate(self, name: str, arity: int) -> int:
        """Return an operator's truth table over its arguments."""
        holes = {f"({at})": self.logic.input(at) for at in range(arity)}
        return self.logic.full_table(self.wire((name, *holes), holes), arity)

    def value(self, term: Term, scope: Scope, depth: int = 0) -> Value:
        self.spend(term, 1)
        if depth > MAX_NESTING:
            raise SygusError(term, f"nested more than {MAX_NESTING:,} deep, counting calls")
        if isinstance(term, str):
            if term in scope:
                return scope[term]
            if term in ("true", "false"):
                return TRUE if term == "true" else FALSE
            if is_integer(term):
                return {int(term): TRUE}
            return self._call(term, term, [], depth)
        if not term or not isinstance(term[0], str):
            raise SygusError(term, f"{excerpt(term)} is not a Boolean or integer term")
        if term[0] == "let":
            bound = {n: self.value(part, scope, depth + 1) for n, part in bindings(term).items()}
            self.spend(term, len(scope) // 50)
            return self.value(term[2], {**scope, **bound}, depth + 1)
        # An operator that is not known is reported before any fault in its arguments.
        is_known = any(term[0] in known for known in (_ARITY, self.functions, self.unknown))
        values = [self.value(part, scope, depth + 1) for part in term[1:] if is_known]
        return self._call(term, term[0], values, depth)

    def spend(self, where: Term, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise SygusError(where, f"too large: the file expands to more than {MAX_STEPS:,} gates")

    def _call(self, term: Term, name: str, values: list[Value], depth: int) -> Value:
        if name in self.unknown:
            self._unknown_calls += 1
            return self.unknown[name](term, values)
        if name in self.functions:
            parameters, _, body = self.functions[name]
            check_arguments(term, name, list(parameters.values()), values)
            if (key := (name, repr(values))) in self._calls:
                return self._calls[key]
            asked = self._unknown_calls
            result = self.value(body, dict(zip(parameters, values, strict=True)), depth + 1)
            if asked == self._unknown_calls:
                self._calls[key] = result
            return result
        if name not in _ARITY:
            raise SygusError(
                term,
                f"{excerpt(name)} is not declared, or is not supported. Terms may use Booleans "
                "and arithmetic on integer constants, but no strings or bit-vectors",
            )
        fewest, most = _ARITY[name]
        if not fewest <= len(values) <= most:
            amount = fewest if fewest == most else f"at least {fewest}"
            raise SygusError(term, f"'{name}' takes {amount} argument(s), not {len(values)}")
        return self._operate(term, name, values)

    def _operate(self, term: Term, name: str, values: list[Value]) -> Value:
        logic = self.logic
        if name == "ite":
            return self._choose(term, wires(term, values[:1])[0], values[1], values[2])
        if name == "=":
            return logic.all(self._equal(term, a, b) for a, b in pairwise(values))
        if name == "distinct":
            self.spend(term, len(values) ** 2)
            return logic.all(self._equal(term, a, b) ^ 1 for a, b in combinations(values, 2))
        if name in _COMPARISONS:
            compare, pairs = _COMPARISONS[name], pairwise(_numbers(term, values))
            return logic.all(self._combine(term, compare, a, b).get(1, FALSE) for a, b in pairs)
        if name in _ARITHMETIC:
            negation = [{0: TRUE}] if name == "-" and len(values) == 1 else []
            numbers = negation + _numbers(term, values)
            return reduce(partial(self._combine, term, _ARITHMETIC[name]), numbers)
        *rest, last = bits = wires(term, values)
        if name == "not":
            return last ^ 1
        if name == "=>":
            return logic.either(logic.all(rest) ^ 1, last)
        return {"and": logic.all, "or": logic.any, "xor": logic.parity}[name](bits)

    def _choose(self, term: Term, condition: Wire, then: Value, otherwise: Value) -> Value:
        if isinstance(then, int):
            return self.logic.choose(condition, *wires(term, [then, otherwise]))
        a, b = _numbers(term, [then, otherwise])
        self.spend(term, len(a) + len(b))
        cases = {n: self.logic.choose(condition, a.get(n, FALSE), b.get(n, FALSE)) for n in a | b}
        return {number: when for number, when in cases.items() if when}

    def _equal(self, term: Term, a: Value, b: Value) -> Wire:
        if isinstance(a, int):
            return self.logic.differ(*wires(term, [a, b])) ^ 1
        return self._combine(term, operator.eq, *_numbers(term, [a, b])).get(1, FALSE)

    def _combine(self, term: Term, how: Callable[[int, int], int], a: Number, b: Number) -> Number:
        self.spend(term, len(a) * len(b) // 4)
        result: Number = {}
        for x, when_x in a.items():
            for y, when_y in b.items():
                if abs(z := int(how(x, y))) >= 10**18:
                    raise SygusError(term, "an integer has more than 18 digits")
                if when := self.logic.both(when_x, when_y):
                    result[z] = self.logic.either(result.get(z, FALSE), when)
        return result


def is_integer(atom: str) -> bool:
    digits = atom.removeprefix("-")
    return digits.isascii() and digits.isdigit() and len(digits) <= 18


def sort_of(value: Value) -> str:
    return "Bool" if isinstance(value, int) else "Int"


def wires(term: Term, values: Sequence[Value]) -> list[Wire]:
    found = [value for value in values if isinstance(value, int)]
    if len(found) < len(values):
        raise SygusError(term, f"{excerpt(term)} has an integer where a Boolean is needed")
    return found


def _numbers(term: Term, values: Sequence[Value]) -> list[Number]:
    found = [value for value in values if not isinstance(value, int)]
    if len(found) < len(values):
        raise SygusError(term, f"{excerpt(term)} has a Boolean where an integer is needed")
    return found


def check_arguments(term: Term, name: str, sorts: Sequence[str], values: Sequence[Value]) -> None:
    if len(values) != len(sorts):
        raise SygusError(term, f"{excerpt(name)} takes {len(sorts)} argument(s), not {len(values)}")
    for position, (sort, value) in enumerate(zip(sorts, values, strict=True), 1):
        if sort_of(value) != sort:
            raise SygusError(term, f"argument {position} of {excerpt(name)} must be {sort}")


def bindings(let: tuple[Term, ...]) -> dict[str, Term]:
    """Return each name's term. Version 1 has a sort between the two."""
    pairs = let[1] if len(let) == 3 and not isinstance(let[1], str) else ()
    found = {
        str(pair[0]): pair[-1]
        for pair in pairs
        if not isinstance(pair, str) and len(pair) in (2, 3) and is_name(pair[0])
    }
    if not found or len(found) < len(pairs):
        raise SygusError(let, "write 'let' as (let ((name term) ...) term), with different names")
    return found


def is_name(term: Term) -> bool:
    return isinstance(term, str) and term not in BUILT_IN and not term.lstrip("-")[:1].isdigit()
