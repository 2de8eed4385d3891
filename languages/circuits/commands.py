"""The commands of a SyGuS file, in version 1 or 2, checked for their syntax.

The forms of SyGuS 2.1 that stand for simpler ones are written as those.
"""

from collections.abc import Container, Mapping
from itertools import pairwise
from typing import NamedTuple

from progsmith.languages.circuits.meaning import Function, is_name
from progsmith.languages.circuits.syntax import SygusError, Term, excerpt, form_at, parse

MAX_INPUTS = 1000
MAX_QUANTIFIED = 12
"""Quantified variables that may be in scope at once. Each doubles its term."""

_IGNORED = {"set-logic", "set-option", "set-options", "set-info", "set-feature", "declare-weight"}
_CHECK = ("check-synth",)
_SYNTAX = {
    "declare-var": "(declare-var name sort)",
    "define-fun": "(define-fun name ((name sort) ...) sort term)",
    "synth-fun": "(synth-fun name ((name sort) ...) sort grammar)",
    "constraint": "(constraint term)",
    "assume": "(assume term)",
}
_DEFAULT_GATES = (("not", "(S)"), *((gate, "(S)", "(S)") for gate in ("and", "or", "xor")))


class Unknown(NamedTuple):
    """The function to synthesize."""

    name: str
    inputs: tuple[str, ...]
    sort: str
    productions: Mapping[str, tuple[Term, ...]]
    """Each non-terminal's rules. The first is the start."""


class Commands:
    """Those before one `check-synth`, by default the last. A file need not have any."""

    unknown: Unknown

    def __init__(self, text: str, check: int = -1) -> None:
        self.variables: list[str] = []
        self.functions: dict[str, Function] = {}
        self.constraints: list[Term] = []
        self.assumptions: list[Term] = []
        self._declared: set[str] = set()
        self._sorts: dict[Term, Term] = {}
        self._named: dict[Term, Term] = {}
        self._mentioned: set[Term] = set()
        written = parse(text)
        checks = [at for at, command in enumerate(written) if command == _CHECK] or [len(written)]
        self.checks = len(checks)
        for command in written[: checks[check]]:
            self._add(command)
        if not hasattr(self, "unknown"):
            raise SygusError(0, "there is no synth-fun, so this is not a SyGuS problem")

    def _add(self, command: Term) -> None:
        self._mentioned = set()
        match command:
            case ("define-sort", str(name), *empty, sort) if empty in ([], [()]):
                self._sorts[name] = self._sorts.get(sort, sort)
            case ("declare-var", name, sort):
                self._sort(sort, "Bool")
                self.variables.append(self._declare(name))
                if len(self.variables) > MAX_INPUTS:
                    raise SygusError(command, f"more than {MAX_INPUTS:,} variables")
            case ("define-fun", name, tuple(parameters), sort, body):
                signature = self._parameters(parameters), self._sort(sort)
                self.functions[self._declare(name)] = Function(*signature, self._term(body))
            case ("synth-fun", name, tuple(parameters), sort, *grammar) if len(grammar) <= 2:
                if hasattr(self, "unknown"):
                    raise SygusError(command, "a second synth-fun; a file may have only one")
                inputs, result = tuple(self._parameters(parameters, "Bool")), self._sort(sort)
                productions = self._productions(command, grammar, inputs, result)
                self.unknown = Unknown(self._declare(name), inputs, result, productions)
            case ("constraint", term):
                self.constraints.append(self._with_names(self._constraint(term)))
            case ("chc-constraint", tuple(variables), body, head):
                implication = form_at(command, "=>", body, head)
                self._add(("constraint", form_at(command, "forall", variables, implication)))
            case ("assume", term):
                self.assumptions.append(self._with_names(self._term(term)))
            case (str(head), *_) if head in _SYNTAX:
                raise SygusError(command, f"write this command as {_SYNTAX[head]}")
            case (str(head), *_):
                if head not in _IGNORED and command != _CHECK:
                    raise SygusError(command, f"the command {excerpt(head)} is not supported")
            case _:
                raise SygusError(command, f"expected a SyGuS command, not {excerpt(command)}")

    def _declare(self, name: Term) -> str:
        self._declared.add(new := _new_name(name, self._declared))
        return new

    def _sort(self, written: Term, *allowed: str) -> str:
        sort, allowed = self._sorts.get(written, written), allowed or ("Bool", "Int")
        if sort not in allowed:
            cause = f"the sort {excerpt(sort)} is not supported; use {' or '.join(allowed)}"
            raise SygusError(sort, cause)
        return str(sort)

    def _parameters(self, parameters: Term, *allowed: str) -> dict[str, str]:
        sorts: dict[str, str] = {}
        for parameter in [parameters] if isinstance(parameters, str) else parameters:
            if isinstance(parameter, str) or len(parameter) != 2:
                raise SygusError(parameter, f"write {excerpt(parameter)} as (name sort)")
            sorts[_new_name(parameter[0], sorts)] = self._sort(parameter[1], *allowed)
        if len(sorts) > MAX_INPUTS:
            raise SygusError(parameters, f"more than {MAX_INPUTS:,} inputs")
        return sorts

    def _productions(
        self, command: Term, grammar: list[Term], inputs: tuple[str, ...], result: str
    ) -> dict[str, tuple[Term, ...]]:
        if not grammar:
            if result != "Bool":
                raise SygusError(command, "an integer result needs a grammar to build it from bits")
            return {"(S)": (*inputs, "false", "true", *_DEFAULT_GATES)}
        if isinstance(grammar[-1], str) or not grammar[-1]:
            raise SygusError(command, "the grammar has no rules")
        productions: dict[str, tuple[Term, ...]] = {}
        sorts: dict[str, str] = {}
        for group in grammar[-1]:
            if isinstance(group, str) or len(group) != 3 or isinstance(group[2], str):
                raise SygusError(group, f"write {excerpt(group)} as (name sort (rule ...))")
            symbol = _new_name(group[0], {*productions, *inputs})
            sorts[symbol] = self._sort(group[1])
            productions[symbol] = tuple(t for rule in group[2] for t in self._rules(rule, inputs))
        if len(grammar) == 2 and self._parameters(grammar[0]) != sorts:
            raise SygusError(grammar[0], "these non-terminals differ from those that have rules")
        # Version 1 starts at Start, wherever that stands. Version 2 starts at the first it lists.
        listed = grammar[0][0][0] if len(grammar) == 2 else "Start"
        start = next((symbol for symbol in sorts if symbol == listed), next(iter(sorts)))
        for symbol, sort in sorts.items():
            if sort != (wanted := result if symbol == start else "Bool"):
                raise SygusError(symbol, f"the non-terminal {excerpt(symbol)} must be {wanted}")
        return {start: productions[start]} | productions

    def _rules(self, written: Term, inputs: tuple[str, ...]) -> tuple[Term, ...]:
        match rule := self._term(written):
            case ("Constant" | "Variable" | "InputVariable" as kind, sort):
                self._sort(sort, "Bool")
                return ("false", "true") if kind == "Constant" else inputs
        return (rule,)

    def _constraint(self, term: Term) -> Term:
        """A constraint holds for all variables anyway, so an outer `forall` only declares more."""
        match term:
            case ("forall", variables, body):
                names = enumerate(self._quantified(variables), len(self.variables))
                pairs = tuple((name, f"(variable {at})") for at, name in names)
                for _, fresh in pairs:
                    self._add(form_at(term, "declare-var", fresh, "Bool"))
                inner = self._constraint(body)
                return form_at(term, "let", pairs, inner) if pairs else inner
        return self._term(term)

    def _with_names(self, term: Term) -> Term:
        """Bind the named terms that it mentions, so that its bindings can shadow them."""
        pairs = tuple(pair for pair in self._named.items() if pair[0] in self._mentioned)
        return form_at(term, "let", pairs, term) if pairs else term

    def _term(self, term: Term, quantified: int = 0) -> Term:
        match term:
            case str():
                self._mentioned |= {term} & self._named.keys()
                return term
            case ("!", inner, *attributes):
                inner = self._term(inner, quantified)
                names = (name for key, name in pairwise(attributes) if key == ":named")
                self._named |= dict.fromkeys(names, self._with_names(inner))
                return inner
            case ("as", name, _):
                return name
            case ("_", *_):
                cause = "weights and indexed names are not supported"
                raise SygusError(term, f"{excerpt(term)}: {cause}")
            case ("forall" | "exists" as quantifier, variables, body):
                if (quantified := quantified + len(variables)) > MAX_QUANTIFIED:
                    raise SygusError(term, f"over {MAX_QUANTIFIED} variables are quantified")
                body = self._term(body, quantified)
                for name in self._quantified(variables):
                    cases = (form_at(term, "let", ((name, b),), body) for b in ("true", "false"))
                    body = form_at(term, "and" if quantifier == "forall" else "or", *cases)
                return body
        return form_at(term, *[self._term(part, quantified) for part in term])

    def _quantified(self, variables: Term) -> list[str]:
        sorts = self._parameters(variables)
        if "Int" in sorts.values():
            raise SygusError(variables, "only Booleans can be quantified")
        return list(sorts)


def _new_name(name: Term, taken: Container[str]) -> str:
    if not isinstance(name, str) or not is_name(name):
        raise SygusError(name, f"{excerpt(name)} cannot be a name")
    if name in taken:
        raise SygusError(name, f"{excerpt(name)} is declared twice")
    return name
