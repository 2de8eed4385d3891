"""The process of a `Server`."""

import asyncio
import os
import shutil
import sys
import threading
from pathlib import Path

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from progsmith.common.collector import collect_seldom
from progsmith.flows import migrated

_BUSY = 503
_PAUSES = (0.05, 0.1, 0.2, 0.4, *[0.8] * 75)


def _retrying_when_busy(app: ASGIApp) -> ASGIApp:
    """Try a request again while SQLite is busy. Prefect's client does so, but its UI does not."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        received: list[Message] = []
        for pause in _PAUSES if scope["type"] == "http" else ():
            if await _try(app, scope, receive, send, received):
                return
            await asyncio.sleep(pause)
        await app(scope, _replaying(received, receive), send)

    return respond


async def _try(
    app: ASGIApp, scope: Scope, receive: Receive, send: Send, received: list[Message]
) -> bool:
    """Return whether the request was answered. A refusal for being busy is held back."""
    is_busy = False

    async def pass_on(message: Message) -> None:
        nonlocal is_busy
        is_busy = is_busy or message.get("status") == _BUSY
        if not is_busy:
            await send(message)

    try:
        await app(dict(scope), _replaying(received, receive), pass_on)
    except Exception:
        if not is_busy:
            raise
    return not is_busy


def _replaying(received: list[Message], receive: Receive) -> Receive:
    earlier = iter(list(received))

    async def replay() -> Message:
        if (message := next(earlier, None)) is None:
            received.append(message := await receive())
        return message

    return replay


def _exit_with_owner(temporary: bool) -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    if temporary:
        shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


def _create(database: Path) -> None:
    """Migrating an empty database takes longer than all the rest of starting."""
    if not migrated.start_from_kept(database):
        from prefect.server.database import provide_database_interface

        asyncio.run(provide_database_interface().create_db())
        migrated.keep(database)


def _serve(port: int, temporary: bool) -> None:
    database = Path(os.environ["PREFECT_HOME"], "prefect.db")
    if not database.exists():
        os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = "false"
        _create(database)
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    # A web page could otherwise reach it, by a name of its own that it points at loopback.
    app = TrustedHostMiddleware(
        _retrying_when_busy(create_app(ephemeral=temporary, final=True)), ["127.0.0.1", "localhost"]
    )
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    collect_seldom()
    is_temporary = sys.argv[2] == "temporary"
    threading.Thread(target=_exit_with_owner, args=(is_temporary,), daemon=True).start()
    _serve(int(sys.argv[1]), is_temporary)
