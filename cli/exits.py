"""How a command ends: its result on standard output, one line for a fault, and an exit status."""

import contextlib
import functools
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NoReturn, TextIO

from progsmith.common import activity
from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.printable import printable

_RESULTS: ContextVar[TextIO] = ContextVar("results")


def say(*lines: str, flush: bool = False) -> None:
    """Print part of the result. Any other print, as by a user's module, goes to standard error."""
    activity.said_something()
    print(*lines, sep="\n", file=_RESULTS.get(sys.stdout), flush=flush)


def with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        _RESULTS.set(sys.stdout)
        try:
            with contextlib.redirect_stdout(sys.stderr):
                command(**arguments)
        except KeyboardInterrupt as interruption:
            exit_with(130, f"Interrupted. {interruption}".strip())
        except BrokenPipeError:
            raise  # Typer ends quietly when a pager or `head` has had enough.
        except (ProgsmithError, OSError) as error:
            exit_with(2 if isinstance(error, InputError) else 1, f"Error: {error}")

    return run


def exit_with(status: int, message: str) -> NoReturn:
    print(printable(message, keep="\n\t"), file=sys.stderr)
    sys.exit(status)
