"""The process of a `TemporaryServer`."""

import os
import shutil
import sys
import threading


def _exit_with_owner() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


def _serve(port: int) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=True, final=True)
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    threading.Thread(target=_exit_with_owner, daemon=True).start()
    _serve(int(sys.argv[1]))
