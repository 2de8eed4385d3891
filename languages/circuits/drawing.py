"""A circuit as a tree of text, with its output at the top."""

from progsmith.languages.circuits.syntax import Term, size

_MAX_LINES = 200


def draw(circuit: Term) -> list[str]:
    lines: list[str] = []
    pending = [(circuit, "", "")]
    while pending and len(lines) < _MAX_LINES:
        term, branch, indent = pending.pop()
        head, *parts = (term,) if isinstance(term, str) else term
        lines.append(f"{branch}{head}")
        for at, part in enumerate(reversed(parts)):
            fork, bar = ("|-- ", "|   ") if at else ("`-- ", "    ")
            pending.append((part, indent + fork, indent + bar))
    return [*lines, f"... and {size(circuit) - len(lines):,} more"] if pending else lines
