"""Serve the flows to the Prefect UI and its scheduler."""

import multiprocessing
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, require_at_least
from progsmith.common.settings import gather
from progsmith.flows import server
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
    store: PathLike | None = None,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Serve until Ctrl-C. `ready` is called with the address of the UI.

    With `cron` or `interval`, go on with `run` on that schedule. `data` begins it, if it is new.
    """
    from progsmith import _served

    if multiprocessing.current_process().name != "MainProcess":
        raise InputError("Each flow imports your script, so call serve under its __main__ guard.")
    require_at_least(interval=(interval, 1), time=(time, 1), seed=(seed, 0), workers=(workers, 1))
    os.environ.pop(_served.OWN_LANGUAGE, None)
    if language is not None and (name := adopt(language)) not in built_in():
        os.environ[_served.OWN_LANGUAGE] = language_spec(name)["plugin"]["file"] or name
    home, scheduled = open_store(store), cron is not None or interval is not None
    shared = _served.given(workers=workers, device=device, cluster=cluster, store=str(home.root))
    changes = gather(config, settings, {})
    choices = _served.given(valid=valid, strategy=strategy, settings=changes)
    choices |= {} if seed is None else {"seed": seed}
    if scheduled != bool(data or run):
        raise InputError("A schedule needs both --cron or --interval, and DATA or --run NAME.")
    if choices and not data:
        raise InputError(f"'{next(iter(choices))}' is for a new run, so it needs DATA.")
    function: Callable[..., str] = _served.resume
    turn: dict[str, Any] = {}
    if data:
        function, turn = _served.scheduled_turn(home, Path(data), run, **choices)
    elif run:
        require_code(run, home.run(run).spec)
        turn["run"] = run
    turn["time"] = time or (0.9 * interval if interval else _CRON_SECONDS)

    own = None if os.environ.get("PREFECT_API_URL") else server.start_lasting(home.root, port)
    server.start()
    from progsmith.flows import serving

    offers = [serving.Offer(each, shared) for each in _served.offered()]
    if scheduled:
        offers.append(serving.Offer(function, shared | turn, serving.schedules(cron, interval)))
    url = own.wait(lambda: None) if own else server.api_url(lambda: None)
    serving.serve(offers, lambda: (ready or print)(url.removesuffix("/api")))
