"""A private Prefect server, in a process of its own."""

import atexit
import contextlib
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

from progsmith.common.activity import doing
from progsmith.common.errors import InputError, ProgsmithError
from progsmith.common.files import writing_to
from progsmith.flows import password

LOOPBACK = "127.0.0.1"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
QUIET = {"PREFECT_LOGGING_LEVEL": "CRITICAL", "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL"}
"""A fault reaches the user as one line from us. Task logs would add a traceback to it."""

_START_TIMEOUT = 180


class Server:
    """A private server on loopback. It exits when its standard input closes, as ours does.

    Without a home it is temporary: it has no UI or scheduler, and leaves nothing behind, not even
    its password.
    """

    def __init__(self, home: Path | None = None, port: int = 0) -> None:
        self.port = _free_port(port)
        self._temporary = home is None
        own_password = password.new_password if self._temporary else password.kept_password
        self.password = password.chosen_password() or own_password()
        self.home = home or Path(tempfile.mkdtemp(prefix="progsmith-prefect-"))
        self.url = f"http://{LOOPBACK}:{self.port}/api"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        command = [sys.executable, "-P", "-m", "progsmith.flows.server_process", str(self.port)]
        with writing_to(self.home):
            self.home.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(PermissionError):  # Some disks keep no permissions.
                self.home.chmod(0o700)  # Its database is a way round the password.
            log = (self.home / "server.log").open("wb")
        with log:
            self._process = subprocess.Popen(
                [*command, "temporary" if self._temporary else "lasting"],
                env=NO_TELEMETRY | QUIET | inherited | self._settings(),
                cwd=self.home,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # Ctrl-C must not reach it before the flow has saved.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        atexit.register(self.stop)

    @doing("starting the Prefect server")
    def wait(self, while_waiting: Callable[[], None]) -> str:
        deadline = time.monotonic() + _START_TIMEOUT
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex((LOOPBACK, self.port)) == 0:
                    return self.url
            while_waiting()
            time.sleep(0.02)
        log = (self.home / "server.log").read_text(errors="replace").strip() or "It is not running."
        raise ProgsmithError(f"The Prefect server did not start. {log.splitlines()[-1]}")

    def login(self) -> dict[str, str]:
        """Return the variables that a client needs."""
        return {"PREFECT_API_URL": self.url, password.FOR_CLIENT: self.password}

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._process.kill()
        self._process.communicate()
        if self._temporary:
            shutil.rmtree(self.home, ignore_errors=True)

    def _settings(self) -> dict[str, str]:
        lasting = str(not self._temporary)
        return {
            password.FOR_SERVER: self.password,
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            # These cost CPU for each task, and serve only the UI.
            "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": lasting,
            "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": lasting,
            "PREFECT_HOME": str(self.home),
            "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
            "PREFECT_UI_API_URL": "/api",
            "PREFECT_UI_STATIC_DIRECTORY": str(self.home / "ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            # By default, any page in the user's browser could start runs.
            "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": self.url.removesuffix("/api"),
        }


def _free_port(port: int) -> int:
    try:
        with socket.create_server((LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError):
        raise InputError(
            f"Port {port} is in use, or cannot be used. Choose another with --port, or set "
            "PREFECT_API_URL to join a server that is running."
        ) from None


@functools.cache
def temporary_server() -> Server:
    return Server()
