"""Turn a fault in a user's code into one line that names the file, the line and the cause."""

import contextlib
import inspect
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, ProgsmithError


@contextlib.contextmanager
def blaming(what: str, code: Any) -> Iterator[None]:
    """`code` is the user's function, class or file."""
    try:
        yield
    except ProgsmithError:
        raise
    except (Exception, SystemExit) as error:
        raise blame(what, code, error) from None


def blame(what: str, code: Any, error: BaseException) -> InputError:
    file, line = _origin(code)
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), line)
    cause = str(error)
    if isinstance(error, SyntaxError):
        line, cause = error.lineno, error.msg
    cause = f"{type(error).__name__}: {cause}".splitlines()[0].removesuffix(": ")
    return InputError(f"{_spell(file, line)}: {what} raised {cause}")


def place_of(code: Any) -> str:
    """Return where a function or a class was written."""
    return _spell(*_origin(code))


def _origin(code: Any) -> tuple[str, int | None]:
    if isinstance(code, Path):
        return str(code), None
    if isinstance(code, type):
        code = getattr(code, "forward", code)
    compiled = getattr(inspect.unwrap(code), "__code__", None)
    return (compiled.co_filename, compiled.co_firstlineno) if compiled else (repr(code), None)


def _spell(file: str, line: int | None) -> str:
    return f"{file}, line {line}" if line else file
