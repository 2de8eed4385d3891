"""Which Prefect server a flow reports to.

Inside a user's flow, it is theirs. Otherwise it is that of a profile which was asked for, or the
one at PREFECT_API_URL, or else a temporary one of our own.
"""

import contextlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, ProgsmithError, suggest
from progsmith.common.process import temporary_environment, unless_set
from progsmith.flows.password import FOR_CLIENT, login_at
from progsmith.flows.server import LOOPBACK, NO_TELEMETRY, QUIET, Server, temporary_server

_RETRIES = 3
_UNAUTHORISED = 401
_PROFILE: ContextVar[str | None] = ContextVar("profile", default=None)
_owns_process = False


def own_process() -> None:
    """For a command: change the environment for good, and keep the user's Prefect home out."""
    global _owns_process
    _owns_process = True
    os.environ.update(_environment() | unless_set(QUIET))


@contextlib.contextmanager
def preparing(profile: str | None = None) -> Iterator[None]:
    """Begin to start a server, if one will be needed. Prefect may be imported in here."""
    token = _PROFILE.set(profile)
    with temporary_environment(_environment()):
        try:
            if profile:
                profile_url(profile)
            elif is_temporary():
                temporary_server()
                if _owns_process:
                    os.environ.update(home_variables(temporary_server().home))
            yield
        finally:
            _PROFILE.reset(token)


def home_variables(home: Path) -> dict[str, str]:
    return {"PREFECT_HOME": str(home), "PREFECT_PROFILE": "ephemeral"}


def is_temporary() -> bool:
    """Say whether the server is one that nobody can look at."""
    return not (_PROFILE.get() or os.environ.get("PREFECT_API_URL") or _is_inside_flow())


@contextlib.contextmanager
def connected(while_waiting: Callable[[], None], server: Server | None = None) -> Iterator[None]:
    """Point Prefect's client at a server that answers."""
    from prefect import settings
    from prefect.context import get_settings_context, use_profile

    def as_settings(variables: dict[str, str]) -> dict[Any, Any]:
        return {getattr(settings, name): value for name, value in variables.items()}

    if _is_inside_flow() and not _PROFILE.get():
        yield
        return
    with contextlib.ExitStack() as stack:
        changes: dict[Any, Any] = {settings.PREFECT_API_URL: os.environ.get("PREFECT_API_URL")}
        reset = []
        if profile := _PROFILE.get():
            stack.enter_context(use_profile(profile, override_environment_variables=True))
            changes = {}
        elif server or is_temporary():
            own = server or temporary_server()
            own.wait(while_waiting)
            changes = as_settings(own.login())
            reset = list(get_settings_context().profile.settings)
        stack.enter_context(settings.temporary_settings(restore_defaults=reset))
        stack.enter_context(
            settings.temporary_settings(changes, {settings.PREFECT_CLIENT_MAX_RETRIES: _RETRIES})
        )
        if not settings.PREFECT_API_AUTH_STRING.value():  # It may be the user's own `serve`.
            stack.enter_context(settings.temporary_settings(as_settings(login_at(url()))))
        if "PREFECT_LOGGING_LEVEL" not in os.environ:
            logger = logging.getLogger("prefect")
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if cause := fault():
            raise ProgsmithError(
                f"The Prefect server at {url()} does not answer: {cause}. Start it, or leave out "
                "PREFECT_API_URL and --prefect-profile to use one of progsmith's own."
            )
        _require_login()
        yield


def login() -> dict[str, str]:
    """Return the variables with which another process reaches the same server."""
    from prefect.settings import PREFECT_API_AUTH_STRING

    return {"PREFECT_API_URL": url(), FOR_CLIENT: PREFECT_API_AUTH_STRING.value() or ""}


def url() -> str:
    from prefect.settings import PREFECT_API_URL

    return str(PREFECT_API_URL.value())


def fault() -> Exception | None:
    """Return why the server does not answer."""
    from prefect import get_client

    return get_client(sync_client=True).api_healthcheck()


def profile_url(name: str) -> str:
    from prefect.settings import PREFECT_API_URL, load_profiles

    profiles = load_profiles()
    if name not in profiles.names:
        raise InputError(f"No Prefect profile is named '{name}'. {suggest(name, profiles.names)}")
    if not (address := profiles[name].settings.get(PREFECT_API_URL)):
        raise InputError(f"The Prefect profile '{name}' has no PREFECT_API_URL.")
    return str(address)


def _require_login() -> None:
    """Anyone may ask after a server's health, so ask for something else."""
    import httpx
    from prefect import get_client

    try:
        get_client(sync_client=True).hello()
    except httpx.HTTPStatusError as error:
        if error.response.status_code == _UNAUTHORISED:
            raise InputError(
                f"The Prefect server at {url()} needs a password, or refused the one given. Set "
                f"{FOR_CLIENT} to it, as USER:PASSWORD. Prefect Cloud takes PREFECT_API_KEY."
            ) from None


def _is_inside_flow() -> bool:
    context = sys.modules.get("prefect.context")
    return bool(context and context.FlowRunContext.get())


def _environment() -> dict[str, str]:
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    hosts = dict.fromkeys(filter(None, [*exempt.split(","), LOOPBACK]))
    return unless_set(NO_TELEMETRY) | {"no_proxy": ",".join(hosts)}
