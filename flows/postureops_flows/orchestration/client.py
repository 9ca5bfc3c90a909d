"""Finding or starting the Prefect server that a command's flows report to."""

import os
import secrets
import shutil
import socket
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

from postureops import progress
from postureops.errors import PostureopsError
from postureops.workspace.folder import Workspace, to_sqlite_url
from postureops_flows.processes import child_process

T = TypeVar("T")
_START_SECONDS, _REPLY_SECONDS = 180, 10
_LOGGING = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}  # runs keep their logs in Prefect
_URL, _PASSWORD = "PREFECT_API_URL", "PREFECT_API_AUTH_STRING"
# A command's own server has no schedules, workers or automations to look after.
_IDLE_SERVICES = (
    "CANCELLATION_CLEANUP", "CLEANUP_RECONCILER", "FOREMAN", "LATE_RUNS", "PAUSE_EXPIRATIONS",
    "REPOSSESSOR", "SCHEDULER", "TRIGGERS",
)  # fmt: skip


class Orchestrator(ExitStack):
    """Runs flows against `PREFECT_API_URL`, the setting, `up`'s server, or else one of its own.

    `start` returns at once, so that the server boots while the command imports its libraries.
    """

    def __init__(self, space: Workspace) -> None:
        super().__init__()
        self.space, self.home = space, space.private / "prefect"
        self.profile = space.private / "prefect.env"  # how to reach the server of `up`
        self.url = os.environ.get(_URL) or space.settings.services.prefect
        self.server: subprocess.Popen[bytes] | None = None
        self.booting = self.enter_context(ExitStack())

    def start(self) -> None:
        """Call before importing Prefect, which reads its settings once."""
        if not self.url and self.profile.exists() and self.space.is_locked("prefect-server"):
            os.environ.update(self.read_profile())
            self.url = os.environ[_URL]
        if not self.url:
            with socket.create_server(("127.0.0.1", 0)) as listener:
                self.claim(listener, f"postureops:{secrets.token_hex(16)}")
                self.server = self.enter_context(self.spawn(listener, lasting=False))
        os.environ.update(_LOGGING, PREFECT_HOME=str(self.home), PREFECT_API_URL=self.url)
        self.home.mkdir(exist_ok=True)

    def run(self, flow: Callable[..., T], **parameters: object) -> T:
        from postureops_flows.orchestration.tasks import run_flow

        self.connect()
        return run_flow(flow, workspace=str(self.space.root), **parameters)

    def connect(self) -> None:
        from postureops_flows.orchestration.tasks import check_server

        with progress.step("Connecting to Prefect"):
            is_near = self.url.startswith("http://127.0.0.1:")
            if problem := check_server(_START_SECONDS if is_near else _REPLY_SECONDS):
                where = f"; see {self.home / 'server.log'}" if self.server else f" at {self.url}"
                raise PostureopsError(f"the Prefect server does not answer ({problem}){where}")
        if self.server:
            (self.home / "ready").touch()
        self.booting.close()

    def read_profile(self) -> dict[str, str]:
        lines = self.profile.read_text().splitlines() if self.profile.exists() else []
        return dict(line.removeprefix("export ").split("=", 1) for line in lines)

    def claim(self, listener: socket.socket, password: str) -> None:
        """Two servers must not create the database at once, and a killed one may leave half."""
        self.booting.enter_context(self.space.locked("prefect"))
        if not (self.home / "ready").exists():
            shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir(exist_ok=True)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        os.environ[_PASSWORD] = password
        bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
        os.environ["no_proxy"] = f"127.0.0.1,{bypassed}"

    def spawn(self, listener: socket.socket, lasting: bool) -> "subprocess.Popen[bytes]":
        """A lasting server has its UI and its schedules."""
        settings = {
            "API_AUTH_STRING": os.environ[_PASSWORD],
            "DATABASE_CONNECTION_URL": to_sqlite_url(self.home / "prefect.db", "sqlite+aiosqlite"),
            "UI_ENABLED": str(lasting),
            "UI_API_URL": "/api",
            "UI_STATIC_DIRECTORY": str(self.home / "ui"),
            "UI_SHOW_PROMOTIONAL_CONTENT": "false",
            **{f"SERVICES_{name}_ENABLED": "false" for name in _IDLE_SERVICES if not lasting},
        }
        environment = os.environ | {
            f"PREFECT_SERVER_{name}": value for name, value in settings.items()
        }
        environment["PREFECT_HOME"] = str(self.home)
        return child_process.spawn(
            ["postureops_flows.orchestration.local_server"],
            self.home / "server.log",
            environment,
            listener,
        )
