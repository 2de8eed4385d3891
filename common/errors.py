"""The errors that users see as one line, with no traceback."""

from collections.abc import Collection, Iterable


class ProgsmithError(Exception):
    """Something failed, and the message says what to do about it."""


class InputError(ProgsmithError, ValueError):
    """The data, a setting or an argument is at fault, so trying again cannot help."""


class DeviceFault(ProgsmithError):
    """A GPU ran out of memory or failed. Its process may be spoilt, but a fresh one may succeed."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to `name`."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'?" if nearest else "There are none."


def require_known(kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise InputError(f"Unknown {kind} '{name}'. {suggest(name, known)}")
    return name


def require_at_least(**arguments: tuple[float | None, float]) -> None:
    """Check each argument that was given, as `name=(value, least)`."""
    for name, (value, least) in arguments.items():
        if value is not None and not least <= value < 2**63:
            raise InputError(f"'{name}' must be a number of {least} or more, not {value}.")


def warn(warnings: Iterable[str]) -> None:
    """Tell the user of each, once."""
    import logging

    for warning in dict.fromkeys(warnings):
        logging.getLogger("progsmith").warning("%s", warning)
