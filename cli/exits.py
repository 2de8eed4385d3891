"""How a command ends: one line for a fault, and an exit status."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.printable import printable


def with_exit_status(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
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
