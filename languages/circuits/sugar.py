"""The forms of SyGuS 2.1 that stand for simpler ones, written as those."""

from collections.abc import Iterator
from itertools import count, pairwise

from progsmith.languages.circuits.syntax import Form, SygusError, Term, excerpt

_MOST_EXPANDED = 12
"""Quantified variables that may be in scope at once. Each doubles its term."""


class Desugaring:
    """One file's, since a command can name a sort or a term for those after it."""

    def __init__(self) -> None:
        self._sorts: dict[Term, Term] = {}
        self._named: dict[Term, Term] = {}
        self._mentioned: set[Term] = set()
        self._fresh = (f"(variable {at})" for at in count())

    def commands(self, command: tuple[Term, ...]) -> Iterator[tuple[Term, ...]]:
        match command:
            case ("define-sort", str(name), *parameters, sort) if parameters in ([], [()]):
                self._sorts[name] = self._sort(sort)
            case ("chc-constraint", tuple(variables), body, head):
                whole = ("forall", variables, ("=>", body, head))
                yield from self.commands(_like(command, "constraint", whole))
            case ("constraint", term):
                yield from self._constraint(command, term)
            case ("assume", term):
                yield _like(command, "assume", self._with_names(self._term(term)))
            case ("declare-var", name, sort):
                yield _like(command, "declare-var", name, self._sort(sort))
            case ("define-fun", name, parameters, sort, body):
                signature = self._pairs(parameters), self._sort(sort)
                yield _like(command, "define-fun", name, *signature, self._term(body))
            case ("synth-fun", name, parameters, sort, *grammar):
                signature = self._pairs(parameters), self._sort(sort)
                yield _like(command, "synth-fun", name, *signature, *map(self._pairs, grammar))
            case _:
                yield command

    def _constraint(self, command: Term, term: Term) -> Iterator[tuple[Term, ...]]:
        """A constraint holds for all variables anyway, so an outer `forall` only declares more."""
        scopes = []
        while isinstance(term, tuple) and len(term) == 3 and term[0] == "forall":
            scopes.append([(name, next(self._fresh)) for name in self._quantified(term)])
            term = term[2]
        term = self._term(term)
        for pairs in filter(None, reversed(scopes)):
            yield from (_like(command, "declare-var", fresh, "Bool") for _, fresh in pairs)
            term = _like(command, "let", tuple(pairs), term)
        yield _like(command, "constraint", self._with_names(term))

    def _with_names(self, term: Term) -> Term:
        """Bind the named terms that it mentions, so that its own bindings can shadow them."""
        pairs = tuple(pair for pair in self._named.items() if pair[0] in self._mentioned)
        self._mentioned = set()
        return _like(term, "let", pairs, term) if pairs else term

    def _term(self, term: Term, expanded: int = 0) -> Term:
        match term:
            case str():
                self._mentioned |= {term} & self._named.keys()
                return term
            case ("!", inner, *attributes):
                inner = self._term(inner, expanded)
                self._named |= {
                    name: inner for key, name in pairwise(attributes) if key == ":named"
                }
                return inner
            case ("as", name, _):
                return name
            case ("Constant" | "Variable" as kind, sort):
                return _like(term, kind, self._sort(sort))
            case ("_", *_):
                raise SygusError(
                    term, f"{excerpt(term)}: weights and indexed names are not supported"
                )
            case ("forall" | "exists" as quantifier, _, body):
                names, join = self._quantified(term), "and" if quantifier == "forall" else "or"
                if (expanded := expanded + len(names)) > _MOST_EXPANDED:
                    raise SygusError(
                        term, f"over {_MOST_EXPANDED} variables are quantified at once"
                    )
                body = self._term(body, expanded)
                for name in names:
                    cases = (_like(term, "let", ((name, bit),), body) for bit in ("true", "false"))
                    body = _like(term, join, *cases)
                return body
        return _like(term, *(self._term(part, expanded) for part in term))

    def _quantified(self, term: tuple[Term, ...]) -> list[Term]:
        pairs = self._pairs(term[1])
        if isinstance(pairs, str) or any(pair[1:] != ("Bool",) for pair in pairs):
            raise SygusError(term, "only Booleans can be quantified, as ((name Bool) ...)")
        return [pair[0] for pair in pairs]

    def _pairs(self, listed: Term) -> Term:
        """Rewrite a list of names with their sorts, each perhaps with its rules."""

        def entry(own: Term) -> Term:
            if isinstance(own, str) or len(own) < 2:
                return own
            rules = (r if isinstance(r, str) else _like(r, *map(self._term, r)) for r in own[2:])
            return _like(own, own[0], self._sort(own[1]), *rules)

        return listed if isinstance(listed, str) else _like(listed, *map(entry, listed))

    def _sort(self, sort: Term) -> Term:
        return self._sorts.get(sort, sort)


def _like(original: Term, *parts: Term) -> Form:
    """Return a form that errors place on the original's line."""
    form = Form(parts)
    form.line = getattr(original, "line", 0)
    return form
