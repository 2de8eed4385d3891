"""Serve the page on loopback, to whoever has the token."""

import contextlib
import secrets
import socket
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from urllib.parse import parse_qsl, quote
from xml.etree.ElementTree import Element

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from progsmith._page import views
from progsmith._page.answers import review_file
from progsmith._page.desk import Card, Desk
from progsmith._report.markup import html
from progsmith.common.addresses import without_password
from progsmith.common.cancelling import Cancelled
from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.printable import csv_line
from progsmith.data.review import Kept
from progsmith.jobs.review import run_review

_MOST_BYTES = 1024**2
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Fields = Mapping[str, str]
Handler = Callable[[Desk, Fields], Response]


def serve(desk: Desk, port: int, ready: Callable[[str], None]) -> None:
    """Return after Ctrl-C."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used: {error}. Choose another.") from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    routes = [
        Route(f"/{path}", _guarded(handler, desk, port, token), methods=[method])
        for method, handlers in (("GET", _READS), ("POST", _ACTIONS))
        for path, handler in handlers.items()
    ]
    app = Starlette(routes=routes)
    config = uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1)

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await run_in_threadpool(desk.close)
            await super().shutdown(sockets)

    with listener, contextlib.suppress(KeyboardInterrupt):
        ready(f"http://127.0.0.1:{port}/?token={token}")
        Server(config).run([listener])


def _guarded(
    handler: Handler, desk: Desk, port: int, token: str
) -> Callable[[Request], Awaitable[Response]]:
    """A site could reach loopback by a name of its own, or by a form. Neither has the token."""
    hosts = [f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]

    async def respond(request: Request) -> Response:
        host, headers = request.headers.get("host"), request.headers
        if host not in hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This page is only for its own address.", 403)
        if not secrets.compare_digest(
            request.query_params.get("token", "").encode(), token.encode()
        ):
            return PlainTextResponse("Use the address that `progsmith open` printed last.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _MOST_BYTES:
            return PlainTextResponse("That is too long.", 413)
        posted = parse_qsl((await request.body()).decode(errors="replace"))
        fields = defaultdict(str, [*request.query_params.items(), *posted])
        response = await run_in_threadpool(_handled, handler, desk, fields)
        response.headers.update(_HEADERS)
        return response

    return respond


def _handled(handler: Handler, desk: Desk, fields: Fields) -> Response:
    try:
        with contextlib.nullcontext() if handler in _AT_ONCE else desk.working():
            return handler(desk, fields)
    except Cancelled:
        return PlainTextResponse("Cancelled.", 409)
    except (ProgsmithError, OSError) as error:
        return PlainTextResponse(without_password(str(error)), 400)


def _shown(*parts: Element, news: str = "", card: int | None = None) -> Response:
    """Each part takes the place of the element with its id. A new card goes on top."""
    return JSONResponse({"parts": [*map(html, parts)], "news": news, "card": card})


def _card(desk: Desk, card: Card, *parts: Element, news: str = "") -> Response:
    return _shown(views.card(desk, card), *parts, news=news, card=card.number)


def _at(fields: Fields) -> int:
    if not fields["at"].isdecimal() or len(fields["at"]) > 9:
        raise InputError("'at' is not a place.")
    return int(fields["at"])


def _ask(desk: Desk, fields: Fields) -> Response:
    after = desk.card(fields["after"]) if fields["after"] else None
    return _card(desk, desk.ask(fields["question"], after))


def _taught(desk: Desk, card: Card) -> Response:
    return _card(desk, card, views.teaching(desk), news=f"Saved in {desk.lessons.file.name}.")


def _tell_name(desk: Desk, fields: Fields) -> Response:
    card = desk.tell_name(desk.card(fields["card"]), fields["word"], fields["meaning"])
    return _card(desk, card, news=f"Saved: “{fields['word']}” means {fields['meaning']}.")


def _keep(desk: Desk, fields: Fields) -> Response:
    desk.kept.add(desk.card(fields["card"]).reply)
    return _shown(views.review(desk), news=f"Kept in {desk.kept.file.name}.")


def _edit_review(edit: Callable[[Kept, int], object], desk: Desk, fields: Fields) -> Response:
    edit(desk.kept, desk.kept_place(_at(fields), fields["program"]))
    return _shown(views.review(desk))


def _learn(desk: Desk, fields: Fields) -> Response:
    desk.learn()
    return _progress(desk, fields)


def _progress(desk: Desk, _: Fields) -> Response:
    return _shown(views.teaching(desk))


def _cancel(desk: Desk, _: Fields) -> Response:
    desk.cancel()
    return _shown()


def _complete(desk: Desk, fields: Fields) -> Response:
    typed = fields["question"]
    return JSONResponse([[text, typed[:start] + text] for start, text in desk.complete(typed)])


def _rows_as_csv(desk: Desk, fields: Fields) -> Response:
    reply = desk.card(fields["card"]).reply
    text = "".join(f"{csv_line(row)}\r\n" for row in [reply.columns, *reply.rows])
    # Without a byte-order mark, Excel takes it for another encoding.
    return _download("answer.csv", text.encode("utf-8-sig", "backslashreplace"), "text/csv")


def _review(suffix: str, kind: str, desk: Desk, _: Fields) -> Response:
    content = review_file(run_review(desk.kept.file, desk.where), suffix)
    return _download(desk.kept.file.with_suffix(suffix).name, content, kind)


def _download(name: str, content: bytes, kind: str) -> Response:
    saved_as = f"attachment; filename*=utf-8''{quote(name, errors='replace')}"
    return Response(content, media_type=kind, headers={"Content-Disposition": saved_as})


_READS: dict[str, Handler] = {
    "": lambda desk, _: HTMLResponse(views.page(desk)),
    "rows.csv": _rows_as_csv,
    "review.html": partial(_review, ".html", "text/html"),
    "review.xlsx": partial(_review, ".xlsx", "application/octet-stream"),
}
_ACTIONS: dict[str, Handler] = {
    "ask": _ask,
    "rows": lambda desk, f: _shown(views.rows(desk.card(f["card"]), _at(f))),
    "correcting": lambda desk, f: _shown(views.correcting(desk, desk.card(f["card"]))),
    "change": lambda desk, f: _card(desk, desk.change(desk.card(f["card"]), _at(f), f["choice"])),
    "choose": lambda desk, f: _taught(desk, desk.choose(desk.card(f["card"]), _at(f))),
    "tell_answer": lambda desk, f: _taught(
        desk, desk.tell_answer(desk.card(f["card"]), f["answer"])
    ),
    "tell_name": _tell_name,
    "keep": _keep,
    "move_up": partial(_edit_review, Kept.move_up),
    "remove": partial(_edit_review, Kept.remove),
    "learn": _learn,
    "progress": _progress,
    "cancel": _cancel,
    "complete": _complete,
}
_AT_ONCE = _progress, _cancel, _complete
