"""The process of a `Server`."""

import os
import shutil
import sys
import threading


def _exit_with_owner(temporary: bool) -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    if temporary:
        shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


def _serve(port: int, temporary: bool) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    # A web page could otherwise reach it, by a name of its own that it points at loopback.
    app = TrustedHostMiddleware(
        create_app(ephemeral=temporary, final=True), ["127.0.0.1", "localhost"]
    )
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="error")


if __name__ == "__main__":
    is_temporary = sys.argv[2] == "temporary"
    threading.Thread(target=_exit_with_owner, args=(is_temporary,), daemon=True).start()
    _serve(int(sys.argv[1]), is_temporary)
