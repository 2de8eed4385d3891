"""S-expressions: read with their line numbers, and written back."""

import contextlib
import re
import sys
from collections.abc import Iterator
from typing import Self

MAX_NESTING = 2000

Term = str | tuple["Term", ...]

_TOKEN = re.compile(r'\s+|;.*|[()]|\|[^|]*\||"(?:[^"]|"")*"|[^\s()|";]+|(?P<stray>.)')
_PLAIN = re.compile(r"[A-Za-z~!@$%^&*_+=<>.?/-][\w~!@$%^&*+=<>.?/-]*", re.ASCII)
_RESERVED = {"!", "_", "as", "exists", "forall", "let", "match", "par"}


class Atom(str):
    line: int

    @classmethod
    def at(cls, line: int, text: str) -> Self:
        atom = cls(text)
        atom.line = line
        return atom


class Form(tuple[Term, ...]):
    line: int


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
            terms.append(Atom.at(line, bare[0] if bare and bare[0] not in _RESERVED else token))
        line += token.count("\n")
    if unclosed:
        raise SygusError(unclosed[0][0], "this ( is never closed")
    return terms


def parse_term(text: str) -> Term:
    """Undo `spell`. Padding may make a circuit deeper than the file that asked for it."""
    return parse(text, len(text))[0]


def spell(term: Term) -> str:
    words: list[str] = []
    pending: list[Term | None] = [term]
    while pending:
        part = pending.pop()
        gap = " " if words and words[-1] not in ("(", " (") else ""
        if part is None:
            words.append(")")
        elif isinstance(part, str):
            words.append(gap + part)
        else:
            words.append(gap + "(")
            pending += [None, *reversed(part)]
    return "".join(words)


def excerpt(term: Term) -> str:
    """Return the start of a term, to quote in a message."""
    text = " ".join(spell(term).split())
    text = text if text.isprintable() else ascii(text)[1:-1]
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"


def size(term: Term) -> int:
    """Count the gates, inputs and constants."""
    count, pending = 0, [term]
    while pending:
        part = pending.pop()
        count += 1
        pending += () if isinstance(part, str) else part[1:]
    return count


@contextlib.contextmanager
def room_to_recurse() -> Iterator[None]:
    """Raise the recursion limit to a few frames for each level of the deepest allowed term."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, 8 * MAX_NESTING))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
