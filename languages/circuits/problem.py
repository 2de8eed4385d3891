"""A SyGuS problem, reduced to one goal for each bit of its result."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from progsmith.languages.circuits.commands import Commands
from progsmith.languages.circuits.grammar import Grammar, flatten
from progsmith.languages.circuits.logic import (
    FALSE,
    INPUT,
    TRUE,
    Logic,
    Wire,
    sample_columns,
    set_bits,
)
from progsmith.languages.circuits.meaning import Interpreter, Value, check_arguments, sort_of, wires
from progsmith.languages.circuits.syntax import SygusError, Term, excerpt, spell

MAX_BITS = 6


class Goal(NamedTuple):
    """A term of this grammar must be true wherever `on` is, and false wherever `off` is."""

    grammar: Grammar
    on: Wire
    off: Wire


class Problem:
    """The function's inputs are the logic's first inputs, and the file's variables the rest."""

    def __init__(self, commands: Commands) -> None:
        self.commands, self.unknown, self.logic = commands, commands.unknown, Logic()
        self.inputs = len(self.unknown.inputs)
        self._inputs = {name: self.logic.input(at) for at, name in enumerate(self.unknown.inputs)}
        numbered = enumerate(commands.variables, self.inputs)
        self._variables = {name: self.logic.input(at) for at, name in numbered}
        self._interpreter = Interpreter(self.logic)
        self._calls: list[Sequence[Wire]] = []
        """The arguments that the constraints give the function."""
        self._define_functions()

        self._productions = dict(self.unknown.productions)
        """Those of the Boolean non-terminals."""
        start = next(iter(self._productions))
        frames = self._productions.pop(start) if self.is_integer else (start,)
        if len(frames) != 1:
            raise SygusError(start, "an integer result needs exactly one rule, built from bits")
        self._frame = frames[0]
        """The whole answer, with a non-terminal in place of each goal's term."""
        rules = flatten(self._productions, self._inputs, self._interpreter)
        symbols = self.bits(self._frame)
        results = self._results(len(symbols))
        self.numbers = [min(result) for result in results if not isinstance(result, int)]
        """For an integer result, its value at each row of the goals' bits."""
        breaks = self._violations(results)

        def forced(bit: int, value: int) -> Wire:
            return self.logic.all(w for row, w in enumerate(breaks) if row >> bit & 1 != value)

        self.goals = [
            Goal(Grammar(str(symbol), rules), forced(bit, TRUE), forced(bit, FALSE))
            for bit, symbol in enumerate(symbols)
        ]

    @property
    def is_integer(self) -> bool:
        return self.unknown.sort == "Int"

    def assemble(self, bits: Iterator[Term]) -> Term:
        """Return the whole answer, given a term for each goal."""

        def fill(frame: Term) -> Term:
            if isinstance(frame, str):
                return next(bits) if frame in self._productions else frame
            return (*frame[:1], *[fill(part) for part in frame[1:]])

        return fill(self._frame)

    def bits(self, circuit: Term) -> list[Term]:
        """Undo `assemble`."""

        def in_holes(frame: Term, filled: Term) -> list[Term]:
            if isinstance(frame, str):
                return [filled] if frame in self._productions else []
            pairs = zip(frame[1:], filled[1:], strict=True)
            return [term for pair in pairs for term in in_holes(*pair)]

        return in_holes(self._frame, circuit)

    def wire(self, bit: Term) -> Wire:
        return Interpreter(self.logic, self.commands.functions).wire(bit, self._inputs)

    def gate(self, name: str, arity: int) -> int:
        return Interpreter(self.logic, self.commands.functions).gate(name, arity)

    def mistake(self, goal: Goal, bit: Term) -> Wire:
        """Return the inputs on which a goal's term is wrong."""
        return self.logic.choose(self.wire(bit), goal.off, goal.on)

    def rows_where(self, wire: Wire, rows: Sequence[int]) -> list[int]:
        table = self.logic.table(wire, sample_columns(rows, self.inputs), (1 << len(rows)) - 1)
        return [rows[at] for at in set_bits(table)]

    def rows_called(self, variables: int) -> list[int]:
        """Return the rows of inputs that the function is called on, given the variables' bits."""
        columns = [0] * self.inputs + sample_columns([variables], len(self._variables))
        return [
            sum(self.logic.table(wire, columns, 1) << at for at, wire in enumerate(call))
            for call in self._calls
        ]

    def definition(self, circuit: str) -> str:
        name, inputs, sort, _ = self.unknown
        return spell(("define-fun", name, tuple((at, "Bool") for at in inputs), sort, circuit))

    def _define_functions(self) -> None:
        """Check each definition, used or not. It may call only those before it."""
        interpreter, result = self._interpreter, {0: TRUE} if self.is_integer else FALSE
        interpreter.unknown = {self.unknown.name: lambda *_: result}
        for name, function in self.commands.functions.items():
            scope: dict[str, Value] = {
                parameter: self.logic.input(at) if sort == "Bool" else {0: TRUE}
                for at, (parameter, sort) in enumerate(function.parameters.items())
            }
            if sort_of(interpreter.value(function.body, scope)) != function.sort:
                raise SygusError(name, f"the body of {excerpt(name)} is not {function.sort}")
            interpreter.functions[name] = function
        interpreter.unknown = {}

    def _results(self, bits: int) -> list[Value]:
        """Return the function's result for each row of its bits."""
        if not 1 <= bits <= MAX_BITS:
            raise SygusError(self._frame, f"an integer result must have 1 to {MAX_BITS} bits")
        results: list[Value] = []
        for row in range(1 << bits):
            constants = ("true" if row >> at & 1 else "false" for at in range(bits))
            result = self._interpreter.value(self.assemble(constants), {})
            if sort_of(result) != self.unknown.sort or result in results:
                cause = "this rule must give a different integer for each setting of bits"
                raise SygusError(self._frame, cause)
            results.append(result)
        return results

    def _violations(self, results: list[Value]) -> list[Wire]:
        """Return, for each result, the inputs on which it would break a constraint."""
        logic, breaks = self.logic, [FALSE] * len(results)
        assumed, calling = TRUE, []
        for assumption in self.commands.assumptions:
            call: list[Sequence[Wire]] = []
            holds = self._holds(assumption, results[0], call)
            assumed = assumed if call else logic.both(assumed, holds)
            calling += [assumption] * len(call)
        for conjunct in _conjuncts(self.commands.constraints):
            constraint, call = ("=>", *calling, conjunct) if calling else conjunct, []
            for row, result in enumerate(results):
                broken = logic.both(assumed, self._holds(constraint, result, call) ^ 1)
                seen = self._eliminate_variables(constraint, broken, call[0] if call else [])
                breaks[row] = logic.either(breaks[row], seen)
            self._calls += call
        return breaks

    def _holds(self, constraint: Term, result: Value, call: list[Sequence[Wire]]) -> Wire:
        """Evaluate a constraint as if the function gave `result`, and note its arguments."""

        def record_call(term: Term, values: Sequence[Value]) -> Value:
            check_arguments(term, self.unknown.name, ["Bool"] * self.inputs, values)
            if call and call[0] != wires(term, values):
                cause = f"calls {excerpt(self.unknown.name)} on different arguments"
                raise SygusError(term, f"one constraint {cause}, which is not supported")
            call[:] = [wires(term, values)]
            return result

        self._interpreter.unknown = {self.unknown.name: record_call}
        return self._interpreter.wire(constraint, self._variables)

    def _eliminate_variables(self, constraint: Term, wire: Wire, arguments: Sequence[Wire]) -> Wire:
        """Return the inputs for which some values of the variables make `wire` true."""
        logic, same = self.logic, [*self._inputs.values(), *self._variables.values()]
        renamed = list(same)
        for argument, parameter in zip(arguments, same, strict=False):
            kind, position, _ = logic.nodes[argument >> 1]
            if kind == INPUT and renamed[position] == same[position]:
                renamed[position] = parameter ^ (argument & 1)
            else:
                wire = logic.both(wire, logic.differ(argument, parameter) ^ 1)
        wire = logic.substitute(wire, renamed)
        for position in sorted(logic.reads(wire)):
            if position >= self.inputs:
                self._interpreter.spend(constraint, 2 * len(logic.cone(wire)))
                cases = ([*same[:position], bit, *same[position + 1 :]] for bit in (FALSE, TRUE))
                wire = logic.any([logic.substitute(wire, case) for case in cases])
        return wire


def _conjuncts(terms: Sequence[Term]) -> list[Term]:
    found: list[Term] = []
    for term in terms:
        match term:
            case ("and", *parts) if parts:
                found += _conjuncts(parts)
            case ("let", pairs, body) if len(inner := _conjuncts([body])) > 1:
                found += (("let", pairs, conjunct) for conjunct in inner)
            case _:
                found.append(term)
    return found
