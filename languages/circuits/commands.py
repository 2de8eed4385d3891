"""The commands of a SyGuS file, in version 1 or 2, checked for their syntax."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from progsmith.languages.circuits.meaning import Function, is_name
from progsmith.languages.circuits.sugar import Desugaring
from progsmith.languages.circuits.syntax import SygusError, Term, excerpt, parse

MAX_INPUTS = 1000

_IGNORED = {"set-logic", "set-option", "set-options", "set-info", "set-feature", "declare-weight"}
_CHECK = ("check-synth",)
_SYNTAX = {
    "declare-var": "(declare-var name sort)",
    "define-fun": "(define-fun name ((name sort) ...) sort term)",
    "synth-fun": "(synth-fun name ((name sort) ...) sort grammar)",
    "constraint": "(constraint term)",
    "assume": "(assume term)",
}
_DEFAULT_GATES: tuple[Term, ...] = (
    ("not", "(start)"),
    *((gate, "(start)", "(start)") for gate in ("and", "or", "xor")),
)


class Unknown(NamedTuple):
    """The function to synthesize."""

    name: str
    inputs: tuple[str, ...]
    sort: str
    productions: Mapping[str, tuple[Term, ...]]
    """The first is the start."""


@dataclass
class Commands:
    variables: list[str] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
    unknowns: list[Unknown] = field(default_factory=list)
    constraints: list[Term] = field(default_factory=list)
    assumptions: list[Term] = field(default_factory=list)
    checks: int = 1
    """How many problems the file poses."""


def read_commands(text: str, check: int = -1) -> Commands:
    """Read those before one `check-synth`, by default the last. A file need not have any."""
    written, desugaring = parse(text), Desugaring()
    checks = [at for at, command in enumerate(written) if command == _CHECK] or [len(written)]
    found, names = Commands(checks=len(checks)), set[str]()
    commands = (
        own for term in written[: checks[check]] for own in desugaring.commands(_as_command(term))
    )
    for command in commands:
        if command[0] in _IGNORED or command == _CHECK:
            continue
        if command[0] not in _SYNTAX:
            raise SygusError(command, f"the command {excerpt(command[0])} is not supported")
        if command[0] not in ("constraint", "assume") and len(command) > 1:
            names.add(_new_name(command[1], names))
        _add(found, command)
    if not found.unknowns:
        raise SygusError(0, "there is no synth-fun, so this is not a SyGuS problem")
    return found


def _as_command(term: Term) -> tuple[Term, ...]:
    if isinstance(term, str) or not term or not isinstance(term[0], str):
        raise SygusError(term, f"expected a SyGuS command, not {excerpt(term)}")
    return term


def _add(found: Commands, command: tuple[Term, ...]) -> None:
    match command:
        case ("declare-var", str(name), sort):
            _sort(sort, "Bool")
            found.variables.append(name)
            if len(found.variables) > MAX_INPUTS:
                raise SygusError(command, f"more than {MAX_INPUTS:,} variables")
        case ("define-fun", str(name), tuple(parameters), sort, body):
            sorts = _parameters(parameters, "Bool", "Int")
            found.functions[name] = Function(sorts, _sort(sort, "Bool", "Int"), body)
        case ("synth-fun", str(name), tuple(parameters), sort, *grammar) if len(grammar) <= 2:
            if found.unknowns:
                raise SygusError(command, "a second synth-fun; a file may have only one")
            inputs, sort = tuple(_parameters(parameters, "Bool")), _sort(sort, "Bool", "Int")
            productions = _productions(command, grammar, inputs, sort)
            found.unknowns.append(Unknown(name, inputs, sort, productions))
        case ("constraint", term):
            found.constraints.append(term)
        case ("assume", term):
            found.assumptions.append(term)
        case _:
            raise SygusError(command, f"write this command as {_SYNTAX[str(command[0])]}")


def _new_name(name: Term, taken: set[str] | Mapping[str, object]) -> str:
    if not isinstance(name, str) or not is_name(name):
        raise SygusError(name, f"{excerpt(name)} cannot be a name")
    if name in taken:
        raise SygusError(name, f"{excerpt(name)} is declared twice")
    return name


def _sort(sort: Term, *allowed: str) -> str:
    if sort not in allowed:
        raise SygusError(
            sort, f"the sort {excerpt(sort)} is not supported; use {' or '.join(allowed)}"
        )
    return str(sort)


def _parameters(parameters: tuple[Term, ...], *allowed: str) -> dict[str, str]:
    sorts: dict[str, str] = {}
    for parameter in parameters:
        if isinstance(parameter, str) or len(parameter) != 2:
            raise SygusError(parameter, f"write {excerpt(parameter)} as (name sort)")
        sorts[_new_name(parameter[0], sorts)] = _sort(parameter[1], *allowed)
    if len(sorts) > MAX_INPUTS:
        raise SygusError(parameters, f"more than {MAX_INPUTS:,} inputs")
    return sorts


def _productions(
    command: Term, grammar: list[Term], inputs: tuple[str, ...], result: str
) -> dict[str, tuple[Term, ...]]:
    if not grammar:
        if result != "Bool":
            raise SygusError(command, "an integer result needs a grammar that builds it from bits")
        return {"(start)": (*inputs, "false", "true", *_DEFAULT_GATES)}
    if isinstance(grammar[-1], str) or not grammar[-1]:
        raise SygusError(command, "the grammar has no rules")
    productions: dict[str, tuple[Term, ...]] = {}
    sorts: dict[str, str] = {}
    for group in grammar[-1]:
        if isinstance(group, str) or len(group) != 3 or isinstance(group[2], str):
            raise SygusError(group, f"write {excerpt(group)} as (name sort (rule ...))")
        symbol = _new_name(group[0], {*productions, *inputs})
        sorts[symbol] = _sort(group[1], "Bool", "Int")
        productions[symbol] = tuple(term for rule in group[2] for term in _expand(rule, inputs))
    if len(grammar) == 2 and (
        isinstance(grammar[0], str) or _parameters(grammar[0], "Bool", "Int") != sorts
    ):
        raise SygusError(grammar[0], "these non-terminals differ from those that have rules")
    # Version 1 starts at Start, wherever that stands. Version 2 starts at the first it declares.
    listed = grammar[0][0][0] if len(grammar) == 2 else "Start"
    start = next((symbol for symbol in sorts if symbol == listed), next(iter(sorts)))
    for symbol, sort in sorts.items():
        if sort != (wanted := result if symbol == start else "Bool"):
            raise SygusError(symbol, f"the non-terminal {excerpt(symbol)} must be {wanted}")
    return {start: productions[start]} | productions


def _expand(rule: Term, inputs: tuple[str, ...]) -> tuple[Term, ...]:
    match rule:
        case ("Constant", "Bool"):
            return ("false", "true")
        case ("Variable" | "InputVariable", "Bool"):
            return inputs
    return (rule,)
