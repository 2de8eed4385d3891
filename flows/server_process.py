"""The process of a `Server`."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import sys
import threading
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from progsmith.common.process import collect_seldom

_BUSY = 503
_PAUSES = (0.05, 0.1, 0.2, 0.4, *[0.8] * 75)


def _retrying_when_busy(app: ASGIApp) -> ASGIApp:
    """Try a request again while SQLite is busy. Prefect's client does so, but its UI does not."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        body = await Request(scope, receive).body()
        for pause in _PAUSES:
            reply = await _reply(app, scope, body, receive)
            if reply[0]["status"] != _BUSY:
                break
            await asyncio.sleep(pause)
        for message in reply:
            await send(message)

    return respond


async def _reply(app: ASGIApp, scope: Scope, body: bytes, receive: Receive) -> list[Message]:
    """Return what the app would send. It raises its fault too, after it has replied with it."""
    unread, reply = [{"type": "http.request", "body": body}], []

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    async def hold_back(message: Message) -> None:
        reply.append(message)

    try:
        await app(dict(scope), replay, hold_back)
    except Exception:
        if not reply or reply[0]["status"] != _BUSY:
            raise
    return reply


def _exit_with_owner(temporary: bool) -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    if temporary:
        shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


def _create(database: Path) -> None:
    """Migrating an empty database takes longer than all the rest of starting, so keep a copy."""
    kept = user_cache_path("progsmith") / f"prefect-{version('prefect')}.db"
    with contextlib.suppress(OSError, sqlite3.Error):
        shutil.copyfile(kept, database)
        with contextlib.closing(sqlite3.connect(database)) as connection:
            is_sound = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
            if is_sound and connection.execute("SELECT * FROM alembic_version").fetchone():
                return
    from prefect.server.database import provide_database_interface

    database.unlink(missing_ok=True)
    asyncio.run(provide_database_interface().create_db())
    draft = kept.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError, sqlite3.Error):  # A cache that cannot be written is no fault.
        draft.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(database)) as connection:
            connection.execute("VACUUM INTO ?", (str(draft),))
        draft.replace(kept)


def _serve(port: int, temporary: bool) -> None:
    database = Path(os.environ["PREFECT_HOME"], "prefect.db")
    if not database.exists():
        os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = "false"
        _create(database)
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    # A web page could otherwise reach it, by a name that it points at loopback.
    app = TrustedHostMiddleware(
        _retrying_when_busy(create_app(ephemeral=temporary, final=True)), ["127.0.0.1", "localhost"]
    )
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    collect_seldom()
    is_temporary = sys.argv[2] == "temporary"
    threading.Thread(target=_exit_with_owner, args=(is_temporary,), daemon=True).start()
    _serve(int(sys.argv[1]), is_temporary)
