"""Finding or starting the Prefect server that a command's flows report to."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from postureops import progress
from postureops.errors import PostureopsError
from postureops.workspace.home import Workspace, to_sqlite_url

T = TypeVar("T")

_START_SECONDS, _REPLY_SECONDS = 180, 10
_LOGGING = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}  # runs keep their logs in Prefect
# A command's own server has no schedules, workers or automations to look after.
_IDLE_SERVICES = (
    "CANCELLATION_CLEANUP", "CLEANUP_RECONCILER", "FOREMAN", "LATE_RUNS", "PAUSE_EXPIRATIONS",
    "REPOSSESSOR", "SCHEDULER", "TRIGGERS",
)  # fmt: skip


class Orchestrator(ExitStack):
    """Runs flows against `PREFECT_API_URL`, the workspace's setting, or a server of its own.

    `start` returns at once, so that the server boots while the command imports its libraries.
    """

    def __init__(self, space: Workspace) -> None:
        super().__init__()
        self.space, self.home = space, space.private / "prefect"
        self.url = ""
        self.server: subprocess.Popen[bytes] | None = None
        self.booting = self.enter_context(ExitStack())

    def start(self) -> None:
        """Call before importing Prefect, which reads its settings once."""
        if not self.url:
            self.url = os.environ.get("PREFECT_API_URL") or self.space.settings.services.prefect
            os.environ.update(_LOGGING, PREFECT_HOME=str(self.home))
            self.url = os.environ["PREFECT_API_URL"] = self.url or self._spawn()
            self.home.mkdir(exist_ok=True)

    def run(self, flow: Callable[..., T], **parameters: object) -> T:
        from postureops_flows.tasks import check_server, run_flow

        with progress.step("Connecting to Prefect"):
            if problem := check_server(_START_SECONDS if self.server else _REPLY_SECONDS):
                where = f"; see {self.home / 'server.log'}" if self.server else f" at {self.url}"
                raise PostureopsError(f"the Prefect server does not answer ({problem}){where}")
        if self.server:
            (self.home / "ready").touch()
        self.booting.close()
        return run_flow(flow, workspace=str(self.space.root), **parameters)

    def _spawn(self) -> str:
        """Two servers must not create the database at once, and a killed one may leave half."""
        self.booting.enter_context(self.space.locked("prefect"))
        if not (self.home / "ready").exists():
            shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir(exist_ok=True)
        os.environ["PREFECT_API_AUTH_STRING"] = password = f"postureops:{secrets.token_hex(16)}"
        environment = os.environ | {
            f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "false" for name in _IDLE_SERVICES
        }
        environment |= {
            "PREFECT_SERVER_API_AUTH_STRING": password,
            "PREFECT_SERVER_UI_ENABLED": "false",
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": to_sqlite_url(
                self.home / "prefect.db", "sqlite+aiosqlite"
            ),
        }
        os.environ["no_proxy"] = (
            f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"
        )
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            (self.home / "server.log").open("wb") as log,
        ):
            command = [
                sys.executable,
                "-P",
                "-m",
                "postureops_flows.server",
                str(listener.fileno()),
            ]
            server = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment,
                pass_fds=[listener.fileno()], start_new_session=True,
            )  # fmt: skip
            self.server = self.enter_context(server)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/api"
