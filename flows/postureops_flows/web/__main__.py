"""Serve a workspace's web app on a socket that the parent has opened."""

import socket
import sys

import uvicorn

from postureops_flows.processes.gc_settings import collect_seldom
from postureops_flows.web.app import create_app

collect_seldom()
# Addresses hold one-time links, so there is no access log.
config = uvicorn.Config(
    create_app(sys.argv[1]), log_level="warning", server_header=False, timeout_graceful_shutdown=2
)
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])
