"""A SyGuS grammar, flattened so that each rule is one leaf, one gate or one chain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from progsmith.languages.circuits.meaning import Interpreter, Scope
from progsmith.languages.circuits.syntax import SygusError, Term, excerpt

MAX_RULES = 20_000
MAX_ARITY = 4
"""The most arguments of a gate. `and`, `or` and `xor` may have more: they are split into pairs."""

_CHAIN, _SPLICE = "(chain)", "(splice)"
"""Heads that add no gate: a rule that is another symbol, and the tail of a long argument list."""
_IDENTITY = 0b10
_ASSOCIATIVE = "and", "or", "xor"

Productions = Mapping[str, Sequence[Term]]
"""Each Boolean non-terminal's rules, as written in the file."""
Rules = Mapping[str, Sequence["Rule"]]


class Rule(NamedTuple):
    symbol: str
    head: Term
    """A gate's name, or the whole term of a leaf."""
    arguments: tuple[str, ...]
    meaning: int
    """A gate's truth table over its arguments, or a leaf's wire."""

    @property
    def size(self) -> int:
        return 0 if self.head in (_CHAIN, _SPLICE) else 1

    @property
    def is_symmetric(self) -> bool:
        """Whether it has two arguments, and swapping them changes nothing."""
        alike = len(self.arguments) == 2 and self.arguments[0] == self.arguments[1]
        return alike and self.meaning >> 1 & 1 == self.meaning >> 2 & 1


class Derivation(NamedTuple):
    size: int
    rule: Rule
    parts: tuple["Derivation", ...] = ()

    @classmethod
    def of(cls, rule: Rule, *parts: "Derivation") -> "Derivation":
        return cls(rule.size + sum([part.size for part in parts]), rule, parts)

    def term(self) -> Term:
        if not self.parts:
            return self.rule.head
        *others, last = [part.term() for part in self.parts]
        if self.rule.head == _CHAIN:
            return last
        rest = last[1:] if self.parts[-1].rule.head == _SPLICE else (last,)
        return (self.rule.head, *others, *rest)


@dataclass(frozen=True)
class Grammar:
    """Every symbol in it derives some term."""

    start: str
    rules: Rules

    @cached_property
    def distance(self) -> dict[str, int]:
        """The fewest rules from the start to each symbol that it reaches."""
        found = {self.start: 0} if self.start in self.rules else {}
        pending = list(found)
        for symbol in pending:
            for argument in (a for rule in self.rules[symbol] for a in rule.arguments):
                if argument not in found:
                    found[argument] = found[symbol] + 1
                    pending.append(argument)
        return found

    @cached_property
    def used(self) -> list[Rule]:
        """The rules that the start reaches, those furthest from it first."""
        return [rule for symbol in reversed(self.distance) for rule in self.rules[symbol]]

    @cached_property
    def height(self) -> int | None:
        """The most levels in a term, or None if the grammar is recursive."""
        waiting = {s: {a for r in self.rules[s] for a in r.arguments} for s in self.distance}
        levels = 0
        while ready := {symbol for symbol, needs in waiting.items() if not needs}:
            waiting = {s: needs - ready for s, needs in waiting.items() if s not in ready}
            levels += 1
        return None if waiting else levels


def flatten(productions: Productions, inputs: Scope, interpreter: Interpreter) -> Rules:
    """Give each inner part of a rule a symbol, with a name that no file can have."""
    rules: list[Rule] = []
    pending = [(str(symbol), term) for symbol, terms in productions.items() for term in terms]

    def symbol_for(term: Term) -> str:
        if isinstance(term, str) and term in productions:
            return str(term)
        pending.append((f"({len(pending)})", term))
        return pending[-1][0]

    for symbol, term in pending:
        if isinstance(term, str) and term in productions:
            rules.append(Rule(symbol, _CHAIN, (str(term),), _IDENTITY))
        elif isinstance(term, str) or len(term) < 2 or not isinstance(term[0], str):
            rules.append(Rule(symbol, term, (), interpreter.wire(term, inputs)))
        else:
            head, arguments = str(term[0]), [symbol_for(argument) for argument in term[1:]]
            arity = min(len(arguments), 2) if head in _ASSOCIATIVE else len(arguments)
            table = _gate(term, head, arity, interpreter)
            while len(arguments) > arity:
                rules.append(Rule(f"(tail {len(rules)})", _SPLICE, tuple(arguments[-2:]), table))
                arguments[-2:] = [rules[-1].symbol]
            rules.append(Rule(symbol, head, tuple(arguments), table))
        if max(len(rules), len(pending)) > MAX_RULES:
            raise SygusError(term, f"the grammar has over {MAX_RULES:,} rules and parts of rules")
    return _productive(list(dict.fromkeys(rules)))


def _gate(term: Term, head: str, arity: int, interpreter: Interpreter) -> int:
    if arity > MAX_ARITY:
        raise SygusError(term, f"a rule's {excerpt(head)} has over {MAX_ARITY} arguments")
    try:
        return interpreter.gate(head, arity)
    except SygusError:
        cause = f"{excerpt(head)} is not a Boolean gate of {arity} Boolean argument(s)"
        raise SygusError(term, f"{cause}, which is all that a grammar may use") from None


def _productive(rules: list[Rule]) -> Rules:
    """Group the rules by symbol, without those that can never end in a term."""
    readers: dict[str, list[Rule]] = defaultdict(list)
    for rule in rules:
        for argument in rule.arguments:
            readers[argument].append(rule)
    grouped: dict[str, list[Rule]] = {}
    pending = [rule for rule in rules if not rule.arguments]
    for rule in pending:
        if rule.symbol not in grouped and grouped.keys() >= set(rule.arguments):
            grouped[rule.symbol] = []
            pending += readers[rule.symbol]
    for rule in rules:
        if grouped.keys() >= set(rule.arguments):
            grouped[rule.symbol].append(rule)
    return grouped
