"""Serve the flows to the Prefect UI and its scheduler."""

import contextlib
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from progsmith import _forms, prefect_flows
from progsmith._reviewing import review_target
from progsmith.common.activity import doing
from progsmith.common.errors import InputError, require_at_least
from progsmith.common.process import temporary_environment, unless_set
from progsmith.common.settings import gather
from progsmith.data.review import holds_a_review
from progsmith.flows import connection, password
from progsmith.flows.server import QUIET, Server
from progsmith.jobs.registry import adopt, built_in, language_spec, open_store
from progsmith.jobs.run import PathLike
from progsmith.languages.plugins import require_code

_CRON_SECONDS = 3600


def serve(
    data: PathLike | None = None,
    *,
    run: str | None = None,
    cron: str | None = None,
    interval: float | None = None,
    time: float | None = None,
    out: PathLike | None = None,
    valid: PathLike | None = None,
    language: PathLike | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    workers: int | None = None,
    device: str = "auto",
    cluster: str | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    port: int = 4200,
    prefect_profile: str | None = None,
    store: PathLike | None = None,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until Ctrl-C. `ready` is called with the address of the UI, which needs a password.

    With `cron` or `interval`, go on with `run` on that schedule. `data` begins it, if it is new.
    If `data` is a review, each turn writes it to `out`.
    """
    if multiprocessing.current_process().name != "MainProcess":
        raise InputError("Each flow imports your script, so call serve under its __main__ guard.")
    require_at_least(interval=(interval, 1), time=(time, 1), seed=(seed, 0), workers=(workers, 1))
    served_language = ""
    if language is not None and (name := adopt(language)) not in built_in():
        served_language = language_spec(name)["plugin"]["file"] or name
    home, scheduled = open_store(store), cron is not None or interval is not None
    shared = _forms.given(workers=workers, device=device, cluster=cluster, store=str(home.root))
    changes = gather(config, settings, {})
    choices = _forms.given(valid=valid, strategy=strategy, settings=changes)
    choices |= {} if seed is None else {"seed": seed}
    if scheduled != bool(data or run):
        raise InputError("A schedule needs both --cron or --interval, and DATA or --run NAME.")
    if choices and not data:
        raise InputError(f"'{next(iter(choices))}' is for a new run, so it needs DATA.")
    if bool(out) != bool(data and holds_a_review(Path(data))):
        raise InputError("A scheduled review needs both its FILE.review.toml and --out FILE.")
    with temporary_environment({_forms.SERVED_LANGUAGE: served_language}):
        flow, turn = "resume", dict[str, Any](run=run)
        if data and out:
            review_target(Path(data), Path(out), None)
            flow = "review"
            turn = {"file": str(Path(data).absolute()), "out": str(Path(out).absolute())}
        elif data:
            flow, turn = _forms.scheduled_turn(home, Path(data), run, **choices)
        elif run:
            require_code(run, home.run(run).spec)
        turn |= {"time": time or (0.9 * interval if interval else _CRON_SECONDS)}
        with _server(home.root, port, prefect_profile) as server:
            from progsmith.flows.deployments import Offer, schedules, serve

            forms = _forms.offered()
            offers = [
                Offer(
                    getattr(prefect_flows, name), _forms.blanks(form) | _forms.taken(form, shared)
                )
                for name, form in forms.items()
            ]
            if scheduled:
                timed, given = schedules(cron, interval), _forms.taken(forms[flow], shared | turn)
                offers.append(Offer(getattr(prefect_flows, flow), given, timed))
            with (
                connection.connected(lambda: None, server),
                temporary_environment(connection.login()),
                password.claiming(server.port) if server else contextlib.nullcontext(),
                doing(None),
            ):
                if server:
                    print(password.how_to_log_in(), file=sys.stderr)
                address = connection.url().removesuffix("/api")
                serve(offers, home, server is None, lambda: (ready or print)(address))


@contextlib.contextmanager
def _server(store: Path, port: int, profile: str | None) -> Iterator[Server | None]:
    """Yield a server of our own, unless there is one to join. Each flow's process is told which."""
    with contextlib.ExitStack() as stack:
        server, variables = None, unless_set(QUIET)
        if not (profile or os.environ.get("PREFECT_API_URL")):
            server = Server(store / "prefect", port)
            stack.callback(server.stop)
            variables |= server.login() | connection.home_variables(server.home)
        stack.enter_context(temporary_environment(variables))
        stack.enter_context(connection.preparing(profile))
        if profile:
            chosen = {"PREFECT_API_URL": connection.profile_url(profile)}
            stack.enter_context(temporary_environment(chosen | {"PREFECT_PROFILE": profile}))
        yield server
