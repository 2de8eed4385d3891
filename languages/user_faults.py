"""Turn a fault in a user's code into one line that names the file, the line and the cause."""

import contextlib
import functools
import inspect
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, ProgsmithError


@contextlib.contextmanager
def locating_faults(what: str, code: Any) -> Iterator[None]:
    """`code` is the user's function, class or file."""
    try:
        yield
    except ProgsmithError:
        raise
    except (Exception, SystemExit) as error:
        raise located(what, code, error) from None


def guarded(hook: Callable[..., Any], passing: type[Exception]) -> Callable[..., Any]:
    """Wrap a user's method, so that a fault in it is one line. It may raise `passing`."""

    @functools.wraps(hook)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            result = hook(*args, **kwargs)
            return list(result) if inspect.isgenerator(result) else result
        except (ProgsmithError, MemoryError, passing):
            raise
        except Exception as error:
            raise located(f"the hook '{hook.__name__}'", hook, error) from None

    return call


def located(what: str, code: Any, error: BaseException) -> InputError:
    file, compiled_in, line = _origin(code)
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == compiled_in), line)
    cause = str(error)
    if isinstance(error, SyntaxError):
        line, cause = error.lineno, error.msg
    cause = f"{type(error).__name__}: {cause}".splitlines()[0].removesuffix(": ")
    return InputError(f"{_spell(file, line)}: {what} raised {cause}")


def place_of(code: Any) -> str:
    """Return where a function or a class was written."""
    file, _, line = _origin(code)
    return _spell(file, line)


def _origin(code: Any) -> tuple[str, str, int | None]:
    """Return the file, what a traceback calls it, and the line. On a worker the two may differ."""
    if isinstance(code, Path):
        return str(code), str(code), None
    if isinstance(code, type):
        code = vars(code).get("forward", code.__init__)  # type: ignore[misc]
    function = inspect.unwrap(code)
    if not inspect.isfunction(function):
        return repr(code), "", None
    compiled = function.__code__
    file = function.__globals__.get("__file__", compiled.co_filename)
    return file, compiled.co_filename, compiled.co_firstlineno


def _spell(file: str, line: int | None) -> str:
    return f"{file}, line {line}" if line else file
