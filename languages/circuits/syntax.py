"""S-expressions: read with their line numbers, and written back."""

import contextlib
import re
import sys
from collections.abc import Iterator

MAX_NESTING = 2000

Term = str | tuple["Term", ...]

_TOKEN = re.compile(r'\s+|;.*|[()]|\|[^|]*\||"(?:[^"]|"")*"|[^\s()|";]+|(?P<stray>.)')
_PLAIN = re.compile(r"[A-Za-z~!@$%^&*_+=<>.?/-][\w~!@$%^&*+=<>.?/-]*", re.ASCII)
_RESERVED = {"!", "_", "as", "exists", "forall", "let", "match", "par"}


class Atom(str):
    line: int


class Form(tuple[Term, ...]):
    line: int


def form_at(original: Term, *parts: Term) -> Form:
    """Return a form that errors place on the original's line."""
    form = Form(parts)
    form.line = getattr(original, "line", 0)
    return form


class SygusError(Exception):
    """What is wrong with a file's text, and where. The reader adds the file's name."""

    def __init__(self, where: Term | int, cause: str) -> None:
        line = where if isinstance(where, int) else getattr(where, "line", None)
        super().__init__(f", line {line}: {cause}" if line else f": {cause}")


def parse(text: str, max_depth: int = MAX_NESTING) -> list[Term]:
    """Return the top-level terms. `|a|` is spelt `a`, since they are one symbol."""
    terms: list[Term] = []
    unclosed: list[tuple[int, list[Term]]] = []
    line = 1
    for match in _TOKEN.finditer(text):
        token = match[0]
        if match["stray"]:
            raise SygusError(line, f"this {token} is never closed")
        if token == "(":
            if len(unclosed) == max_depth:
                raise SygusError(line, f"nested more than {max_depth:,} deep")
            unclosed.append((line, terms))
            terms = []
        elif token == ")":
            if not unclosed:
                raise SygusError(line, "this ) closes nothing")
            form = Form(terms)
            form.line, terms = unclosed.pop()
            terms.append(form)
        elif not token.isspace() and token[0] != ";":
            bare = token[0] == "|" and _PLAIN.fullmatch(token[1:-1])
            atom = Atom(bare[0] if bare and bare[0] not in _RESERVED else token)
            atom.line = line
            terms.append(atom)
        line += token.count("\n")
    if unclosed:
        raise SygusError(unclosed[0][0], "this ( is never closed")
    return terms


def parse_term(text: str) -> Term:
    """Undo `spell`. Padding may make a circuit deeper than the file that asked for it."""
    return parse(text, len(text))[0]


def spell(term: Term) -> str:
    return term if isinstance(term, str) else f"({' '.join([spell(part) for part in term])})"


def tree(term: Term, branch: str = "", indent: str = "") -> Iterator[str]:
    """Yield a line for each gate and leaf, with the output at the top."""
    head, *parts = (term,) if isinstance(term, str) else term
    yield f"{branch}{head}"
    for at, part in enumerate(parts, 1):
        fork, bar = ("|-- ", "|   ") if at < len(parts) else ("`-- ", "    ")
        yield from tree(part, indent + fork, indent + bar)


def excerpt(term: Term) -> str:
    """Return the start of a term, to quote in a message."""
    text = " ".join(spell(term).split())
    text = text if text.isprintable() else ascii(text)[1:-1]
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"


def size(term: Term) -> int:
    """Count the gates, inputs and constants."""
    return 1 if isinstance(term, str) else 1 + sum([size(part) for part in term[1:]])


@contextlib.contextmanager
def room_to_recurse() -> Iterator[None]:
    """Raise the recursion limit to a few frames for each level of the deepest allowed term."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, 10 * MAX_NESTING))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
