"""A SyGuS problem, reduced to one goal for each bit of its result."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from progsmith.common.errors import InputError
from progsmith.common.files import read_text
from progsmith.languages.circuits.commands import Commands, Unknown, read_commands
from progsmith.languages.circuits.grammar import Grammar, flatten, productive
from progsmith.languages.circuits.logic import (
    FALSE,
    INPUT,
    TRUE,
    Logic,
    Wire,
    sample_columns,
    set_bits,
)
from progsmith.languages.circuits.meaning import (
    Interpreter,
    Number,
    Value,
    check_arguments,
    sort_of,
    wires,
)
from progsmith.languages.circuits.syntax import SygusError, Term, excerpt, room_to_recurse, spell

MAX_FILE_BYTES = 2 * 1024**2
MAX_BITS = 6


class Goal(NamedTuple):
    """A term of this grammar must be true wherever `on` is, and false wherever `off` is."""

    grammar: Grammar
    on: Wire
    off: Wire


@dataclass(frozen=True)
class Problem:
    commands: Commands
    logic: Logic
    goals: tuple[Goal, ...]
    frame: Term
    """The whole answer, with a non-terminal in place of each goal's term."""
    numbers: tuple[int, ...]
    """For an integer result, its value at each row of the goals' bits."""
    calls: tuple[Sequence[Wire], ...]
    """The arguments that the constraints give the function."""

    @property
    def unknown(self) -> Unknown:
        return self.commands.unknowns[0]

    @property
    def inputs(self) -> int:
        return len(self.unknown.inputs)

    def assemble(self, bits: Sequence[Term]) -> Term:
        return _fill_holes(self.frame, self.unknown, iter(bits))

    def bits(self, circuit: Term) -> list[Term]:
        """Undo `assemble`."""
        return _in_holes(self.frame, circuit, self.unknown.productions)

    def wire(self, bit: Term) -> Wire:
        inputs = {name: self.logic.input(at) for at, name in enumerate(self.unknown.inputs)}
        return Interpreter(self.logic, self.commands.functions).wire(bit, inputs)

    def gate(self, name: str, arity: int) -> int:
        return Interpreter(self.logic, self.commands.functions).gate(name, arity)

    def mistake(self, bits: Sequence[Term]) -> Wire:
        """Return the inputs on which some goal's term is wrong."""
        pairs = zip(map(self.wire, bits), self.goals, strict=True)
        return self.logic.any(self.logic.choose(wire, goal.off, goal.on) for wire, goal in pairs)

    def rows_where(self, wire: Wire, rows: Sequence[int]) -> list[int]:
        table = self.logic.table(wire, sample_columns(rows, self.inputs), (1 << len(rows)) - 1)
        return [rows[at] for at in set_bits(table)]

    def rows_called(self, variables: int) -> list[int]:
        """Return the rows of inputs that the function is called on, given the variables' bits."""
        count = len(self.commands.variables)
        columns = [0] * self.inputs + sample_columns([variables], count)
        return [
            sum(self.logic.table(wire, columns, 1) << at for at, wire in enumerate(call))
            for call in self.calls
        ]

    def definition(self, circuit: str) -> str:
        name, inputs, sort, _ = self.unknown
        return spell(("define-fun", name, tuple((at, "Bool") for at in inputs), sort, circuit))


class ProblemFacts(NamedTuple):
    """What is kept of each file, since a folder's parsed problems may not all fit in memory."""

    inputs: int
    recursive: bool
    constrained: bool


@dataclass(frozen=True)
class Source:
    """A problem's file name and text. This is what is stored, and what workers are sent."""

    name: str
    text: str
    check: int = -1
    """Which of its `check-synth` commands this is for."""

    @classmethod
    def read(cls, path: Path, check: int = -1) -> "Source":
        """Read a file, and check that it is a problem."""
        source = cls(path.name, read_text(path, MAX_FILE_BYTES), check)
        source._parse(path, _read_cached)
        _ = source.facts  # While its problem is still in the cache.
        return source

    @cached_property
    def facts(self) -> ProblemFacts:
        problem = self.problem
        recursive = any(goal.grammar.height is None for goal in problem.goals)
        return ProblemFacts(problem.inputs, recursive, bool(problem.commands.constraints))

    @property
    def problem(self) -> Problem:
        return self._parse(self.name, _read_cached)

    def fresh_problem(self) -> Problem:
        """Parse again, uncached: a search adds nodes to the logic, and must start from none."""
        return self._parse(self.name, _read)

    def _parse(self, file: Path | str, read: Callable[[str, int], Problem]) -> Problem:
        try:
            return read(self.text, self.check)
        except SygusError as error:
            raise InputError(f"{file}{error}") from None


def _read(text: str, check: int) -> Problem:
    with room_to_recurse():
        return _Reader(read_commands(text, check)).problem()


_read_cached = lru_cache(maxsize=4)(_read)


class _Reader:
    """The function's inputs are the logic's first inputs, and the file's variables the rest."""

    def __init__(self, commands: Commands) -> None:
        self.commands, self.unknown, self.logic = commands, commands.unknowns[0], Logic()
        self.interpreter = Interpreter(self.logic)
        self.inputs = [self.logic.input(at) for at in range(len(self.unknown.inputs))]
        numbered = enumerate(commands.variables, len(self.inputs))
        self.variables = {name: self.logic.input(at) for at, name in numbered}
        self.calls: list[Sequence[Wire]] = []

    def problem(self) -> Problem:
        unknown, logic = self.unknown, self.logic
        self._define_functions()
        start, *others = unknown.productions
        frame: Term = start
        if unknown.sort == "Int":
            if len(unknown.productions[start]) != 1:
                raise SygusError(start, "an integer result needs exactly one rule, built from bits")
            frame = unknown.productions[start][0]
        boolean = {s: unknown.productions[s] for s in ([start] if frame == start else []) + others}
        scope = dict(zip(unknown.inputs, self.inputs, strict=True))
        rules = productive(flatten(boolean, scope, self.interpreter))
        holes = _in_holes(frame, frame, boolean)
        results = self._results(frame, len(holes))
        breaks = self._violations(results)

        def forced(bit: int, value: Wire) -> Wire:
            return logic.all(wire for bits, wire in breaks.items() if bits[bit] != value)

        goals = (
            Goal(Grammar(str(symbol), rules), forced(bit, TRUE), forced(bit, FALSE))
            for bit, symbol in enumerate(holes)
        )
        by_row = (results[bits] for bits in sorted(results, key=lambda bits: bits[::-1]))
        numbers = tuple(min(result) for result in by_row if not isinstance(result, int))
        return Problem(self.commands, logic, tuple(goals), frame, numbers, tuple(self.calls))

    def _define_functions(self) -> None:
        """Check each definition, used or not. It may call only those before it."""
        for name, function in self.commands.functions.items():
            scope: dict[str, Value] = {
                parameter: self.logic.input(at) if sort == "Bool" else {0: TRUE}
                for at, (parameter, sort) in enumerate(function.parameters.items())
            }
            self.interpreter.unknown = {self.unknown.name: lambda *_: self._any_result()}
            if sort_of(self.interpreter.value(function.body, scope)) != function.sort:
                raise SygusError(name, f"the body of {excerpt(name)} is not {function.sort}")
            self.interpreter.functions[name] = function
        self.interpreter.unknown = {}

    def _any_result(self) -> Value:
        return FALSE if self.unknown.sort == "Bool" else {0: TRUE}

    def _results(self, frame: Term, bits: int) -> dict[tuple[Wire, ...], Value]:
        """Return the function's result for each setting of its bits."""
        if self.unknown.sort == "Bool":
            return {(FALSE,): FALSE, (TRUE,): TRUE}
        if not 1 <= bits <= MAX_BITS:
            raise SygusError(frame, f"an integer result must be built from 1 to {MAX_BITS} bits")
        results: dict[tuple[Wire, ...], Value] = {}
        for setting in product((FALSE, TRUE), repeat=bits):
            constants = iter("true" if bit else "false" for bit in setting)
            result = self.interpreter.value(_fill_holes(frame, self.unknown, constants), {})
            if (
                isinstance(result, int)
                or (number := _without_impossible_values(result)) in results.values()
            ):
                raise SygusError(
                    frame, "this rule must give a different integer for each setting of bits"
                )
            results[setting] = number
        return results

    def _violations(self, results: dict[tuple[Wire, ...], Value]) -> dict[tuple[Wire, ...], Wire]:
        """Return, for each result, the inputs on which it would break a constraint."""
        logic, breaks = self.logic, dict.fromkeys(results, FALSE)
        assumed, calling = TRUE, []
        for assumption in self.commands.assumptions:
            call: list[Sequence[Wire]] = []
            holds = self._holds(assumption, self._any_result(), call)
            assumed = assumed if call else logic.both(assumed, holds)
            calling += [assumption] * len(call)
        for conjunct in _conjuncts(self.commands.constraints):
            constraint, call = ("=>", *calling, conjunct) if calling else conjunct, []
            for bits, result in results.items():
                broken = logic.both(assumed, self._holds(constraint, result, call) ^ 1)
                seen = self._eliminate_variables(constraint, broken, call[0] if call else [])
                breaks[bits] = logic.either(breaks[bits], seen)
            self.calls += call
        return breaks

    def _holds(self, constraint: Term, result: Value, call: list[Sequence[Wire]]) -> Wire:
        """Evaluate a constraint as if the function gave `result`, and note its arguments."""

        def record_call(term: Term, values: Sequence[Value]) -> Value:
            check_arguments(term, self.unknown.name, ["Bool"] * len(self.inputs), values)
            if call and call[0] != wires(term, values):
                cause = f"calls {excerpt(self.unknown.name)} on different arguments"
                raise SygusError(term, f"one constraint {cause}, which is not supported")
            call[:] = [wires(term, values)]
            return result

        self.interpreter.unknown = {self.unknown.name: record_call}
        return self.interpreter.wire(constraint, self.variables)

    def _eliminate_variables(self, constraint: Term, wire: Wire, arguments: Sequence[Wire]) -> Wire:
        """Return the inputs for which some values of the variables make `wire` true."""
        logic, count = self.logic, len(self.inputs)
        same = [*self.inputs, *self.variables.values()]
        renamed = list(same)
        for argument, own in zip(arguments, self.inputs, strict=False):
            kind, position, _ = logic.nodes[argument >> 1]
            if kind == INPUT and renamed[position] == same[position]:
                renamed[position] = own ^ (argument & 1)
            else:
                wire = logic.both(wire, logic.differ(argument, own) ^ 1)
        wire = logic.substitute(wire, renamed)
        for position in sorted(logic.reads(wire)):
            if position >= count:
                self.interpreter.spend(constraint, 2 * len(logic.cone(wire)))
                cases = ([*same[:position], bit, *same[position + 1 :]] for bit in (FALSE, TRUE))
                wire = logic.any([logic.substitute(wire, case) for case in cases])
        return wire


def _without_impossible_values(number: Number) -> Number:
    return {value: when for value, when in number.items() if when}


def _conjuncts(terms: Sequence[Term]) -> list[Term]:
    found: list[Term] = []
    pending = list(reversed(terms))
    while pending:
        term = pending.pop()
        if not isinstance(term, str) and len(term) > 1 and term[0] == "and":
            pending += reversed(term[1:])
        elif term[:1] == ("let",) and len(term) == 3 and len(inner := _conjuncts(term[2:])) > 1:
            found += (("let", term[1], conjunct) for conjunct in inner)
        else:
            found.append(term)
    return found


def _in_holes(frame: Term, filled: Term, holes: Container[str]) -> list[Term]:
    """Return what `filled` has in place of each hole of the frame, from left to right."""
    if isinstance(frame, str):
        return [filled] if frame in holes else []
    pairs = zip(frame[1:], filled[1:], strict=True)
    return [term for pair in pairs for term in _in_holes(*pair, holes)]


def _fill_holes(term: Term, unknown: Unknown, bits: Iterator[Term]) -> Term:
    if isinstance(term, str):
        start = next(iter(unknown.productions))
        is_hole = term in unknown.productions and (term != start or unknown.sort == "Bool")
        return next(bits) if is_hole else term
    return (*term[:1], *[_fill_holes(part, unknown, bits) for part in term[1:]])
