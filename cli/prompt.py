"""Take questions one line at a time, from a person or from a pipe."""

import sys
from collections.abc import Callable

from progsmith.cli.exits import say
from progsmith.common.activity import doing
from progsmith.common.errors import InputError
from progsmith.common.printable import printable


def answer_each_line(answer: Callable[[str], None]) -> None:
    """Return at the end of the input. A person may try again after a question that is refused."""
    is_person = sys.stdin.isatty()
    if is_person:
        print("Type a question. An empty line ends.", file=sys.stderr)
    while line := _next_line(is_person):
        if not line.strip():
            if is_person:
                return
            continue
        try:
            with doing("answering"):
                answer(line.strip())
        except InputError as error:
            if not is_person:
                raise
            print(printable(f"Error: {error}"), file=sys.stderr)
        say(flush=True)


def _next_line(is_person: bool) -> str:
    if is_person:
        print("> ", end="", file=sys.stderr, flush=True)
    with doing(None):
        return sys.stdin.readline()
