"""The Prefect server that flows report to: the one at PREFECT_API_URL, or else a temporary one.

Call `start` before importing Prefect, which reads its environment only once.
"""

import atexit
import functools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from progsmith.common.errors import ProgsmithError

_START_TIMEOUT = 180
_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    # A fault reaches the user as one line from us. Task logs would add a traceback to it.
    "PREFECT_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
}


def start() -> None:
    """Begin starting a server if one is needed, and return at once."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    if not os.environ.get("PREFECT_API_URL"):
        _temporary_server()


def api_url(while_waiting: Callable[[], None]) -> str:
    """Return the address of a server that answers."""
    start()
    url = os.environ.get("PREFECT_API_URL")
    if not url:
        return _temporary_server().wait(while_waiting)
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: url}):
        fault = get_client(sync_client=True).api_healthcheck()
    if fault:
        raise ProgsmithError(
            f"The Prefect server at {url} does not answer: {fault}. Start it, or unset "
            "PREFECT_API_URL to use a temporary one."
        )
    return url


class TemporaryServer:
    """A private server on loopback. It exits when its standard input closes, as ours does."""

    def __init__(self) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="progsmith-prefect-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        with (self.home / "server.log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "progsmith.flows.server_process", str(self._port)],
                env=_DEFAULTS | inherited | {"PREFECT_HOME": str(self.home)},
                cwd=self.home,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # Ctrl-C must not reach it before the flow has saved.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )

    def wait(self, while_waiting: Callable[[], None]) -> str:
        deadline = time.monotonic() + _START_TIMEOUT
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    return f"http://127.0.0.1:{self._port}/api"
            while_waiting()
            time.sleep(0.1)
        log = (self.home / "server.log").read_text(errors="replace").strip() or "It timed out."
        raise ProgsmithError(f"The temporary Prefect server did not start. {log.splitlines()[-1]}")

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        shutil.rmtree(self.home, ignore_errors=True)


@functools.cache
def _temporary_server() -> TemporaryServer:
    server = TemporaryServer()
    atexit.register(server.stop)
    os.environ["PREFECT_HOME"] = str(server.home)
    os.environ.pop("PREFECT_PROFILE", None)
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = f"{exempt},127.0.0.1" if exempt else "127.0.0.1"
    return server
