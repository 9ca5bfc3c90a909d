"""A Prefect server for one command, on a socket that the command has opened.

It stops when its standard input closes, so not even `kill -9` leaves it behind.
"""

import os
import socket
import sys
import threading


def main(descriptor: int) -> None:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    import uvicorn
    from prefect.server.api.server import create_app

    server = uvicorn.Server(
        uvicorn.Config(create_app(final=True), log_level="error", lifespan="on")
    )
    server.run([socket.socket(fileno=descriptor)])


def _stop_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)  # SQLite keeps what was committed, and the command has waited for that


if __name__ == "__main__":
    main(int(sys.argv[1]))
