"""A database's URL, and the password in it that is never stored or printed."""

import re
from urllib.parse import unquote

_URL = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
# People seldom escape a password's @ or /, so it runs to the last @. A Path has lost one slash.
_AFTER_USER = re.compile(r"([a-zA-Z0-9]{2}:/{1,2}[^:/\s]*):(?!\d+/[^@]*\?)(.*)(?=@)")
_AS_OPTION = re.compile(r"(?<=[?&])((?:ssl)?password)=([^&]*)&?", re.IGNORECASE)


def is_url(where: object) -> bool:
    return isinstance(where, str) and bool(_URL.match(where))


def without_password(text: str) -> str:
    """Return a URL, or a message that holds one, with no password."""
    rest, options = _AS_OPTION.subn("", text)
    return _AFTER_USER.sub(r"\1", rest.rstrip("?&") if options else rest)


def passwords_in(url: str) -> dict[str, str]:
    """Return what `without_password` leaves out, under libpq's names."""
    found = {name.lower(): value for name, value in _AS_OPTION.findall(url)}
    if after_user := _AFTER_USER.search(_AS_OPTION.sub("", url)):
        found.setdefault("password", after_user[2])
    return {name: unquote(value) for name, value in found.items()}
