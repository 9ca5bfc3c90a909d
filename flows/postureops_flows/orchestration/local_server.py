"""A workspace's Prefect server, on a socket that its parent has opened."""

import socket
import sys

from postureops_flows.processes.gc_settings import collect_seldom

if __name__ == "__main__":
    collect_seldom()
    import uvicorn
    from prefect.server.api.server import create_app

    config = uvicorn.Config(create_app(final=True), log_level="error", lifespan="on")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
