"""The password of our Prefect servers. Whoever has it can read and write files as their owner.

It is kept in the user's own folder, since a store may be copied, or lie where all can read it.
"""

import contextlib
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_state_path

from progsmith.common.errors import InputError
from progsmith.common.files import read_text, writing_to
from progsmith.common.locks import Lock, is_held

FOR_SERVER, FOR_CLIENT = "PREFECT_SERVER_API_AUTH_STRING", "PREFECT_API_AUTH_STRING"

_ON_THIS_MACHINE = re.compile(r"http://(?:127\.0\.0\.1|localhost):(\d+)/api/?")


def new_password() -> str:
    return f"admin:{secrets.token_urlsafe(24)}"


def chosen_password() -> str:
    """Return the one that the user has set for servers, or else nothing."""
    if not (password := os.environ.get(FOR_SERVER, "")).isascii():
        raise InputError(f"{FOR_SERVER} must be ASCII, or Prefect would let nobody log in.")
    return password


def kept_password() -> str:
    """Return that of `serve`, which is made when it is first needed."""
    file = password_file()
    if not (file.exists() and read_text(file).strip()):
        with writing_to(file):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(dir=file.parent)  # Only its owner can read it.
            with os.fdopen(descriptor, "w") as opened:
                opened.write(new_password())
            Path(draft).replace(file)
    return read_text(file).strip()


def password_file() -> Path:
    return user_state_path("progsmith") / "password"


def how_to_log_in() -> str:
    place = FOR_SERVER if chosen_password() else password_file()
    return f"Log in with the password in {place}"


@contextlib.contextmanager
def claiming(port: int) -> Iterator[None]:
    """Let the user's other commands know that the server on this port is their own."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # Then they must be given the password.
            _claim(port).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = stack.enter_context(contextlib.closing(Lock(_claim(port), create=True)))
            lock.acquire(patience=0.5)
        yield


def login_at(url: str) -> dict[str, str]:
    """Return the variables that log in to the user's own `serve`. No other server is sent them."""
    found = _ON_THIS_MACHINE.fullmatch(url)
    if not (found and is_held(_claim(port := int(found[1])))):
        return {}
    # `localhost` may also mean IPv6, where another user could listen on the same port.
    address = f"http://127.0.0.1:{port}/api"
    return {"PREFECT_API_URL": address, FOR_CLIENT: chosen_password() or kept_password()}


def _claim(port: int) -> Path:
    return password_file().with_name(f"port-{port}.lock")
