"""`postureops up`: the servers of one workspace, started, watched and stopped together."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx

from postureops import progress
from postureops.errors import InputError, PostureopsError
from postureops.files import write_atomically
from postureops.workspace.folder import Workspace
from postureops_flows.orchestration.client import Orchestrator
from postureops_flows.processes import child_process

PARTS = ("prefect", "mlflow", "web", "deployments")
_GRACE_SECONDS, _START_SECONDS = 5, 180
_SETTLED_SECONDS, _MAX_FAILURES = 60, 3


@dataclass
class Service:
    """It is started again when it dies, unless it keeps dying young."""

    name: str
    spawn: Callable[[], "subprocess.Popen[bytes]"]
    log: Path
    health: str = ""
    failures: int = 0

    def start(self) -> None:
        self.process, self.started = self.spawn(), time.monotonic()

    def check(self) -> None:
        if self.process.poll() is not None:
            is_young = time.monotonic() - self.started < _SETTLED_SECONDS
            self.failures = self.failures * is_young + 1
            if self.failures >= _MAX_FAILURES:
                raise PostureopsError(f"the {self.name} service keeps stopping; see {self.log}")
            self.ask_to_stop()
            self.start()

    def is_ready(self) -> bool:
        self.check()
        with suppress(httpx.TransportError):
            return not self.health or httpx.get(self.health, trust_env=False, timeout=1).is_success
        return False

    def ask_to_stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()


class Services(ExitStack):
    def __init__(self, space: Workspace) -> None:
        super().__init__()
        self.space, self.running = space, list[Service]()
        self.prefect, self.addresses = self.enter_context(Orchestrator(space)), dict[str, str]()

    def start(self, parts: Collection[str]) -> None:
        """A Prefect or MLflow server that the settings name is used, and not started."""
        space = self.space
        for part in parts:
            if space.is_locked(f"up-{part}"):
                raise InputError(f"`postureops up` is running already in {space.root}")
            self.enter_context(space.locked(f"up-{part}"))
        self.callback(self._stop)
        (space.private / "logs").mkdir(exist_ok=True)
        listener = self._listen_for_web() if "web" in parts else None
        if "prefect" in parts and not self.prefect.url:
            self._start_prefect()
        if listener:
            self._add("web", ["postureops_flows.web", str(space.root)], listener, "/health")
            self.addresses["web"] = space.settings.web.address
        if "mlflow" in parts and not space.tracking_uri.startswith("http"):
            self._start_mlflow()
        deadline = time.monotonic() + _START_SECONDS
        for service in self.running:
            with progress.step(f"Starting {service.name}"):
                while not service.is_ready():
                    if time.monotonic() > deadline:
                        raise PostureopsError(f"{service.name} does not answer; see {service.log}")
                    time.sleep(0.1)
            if service.name == "prefect":
                (self.prefect.home / "ready").touch()
                self.prefect.booting.close()
        if "deployments" in parts:
            self._start_deployments()

    def watch(self) -> None:
        while True:
            time.sleep(1)
            for service in self.running:
                service.check()

    def _listen_for_web(self) -> socket.socket:
        web = self.space.settings.web
        try:
            return self.enter_context(socket.create_server((web.host, web.port)))
        except OSError as error:
            raise InputError(
                f"the web app cannot listen on {web.host}:{web.port} ({error.strerror}); "
                "set another web.port in postureops.toml"
            ) from None

    def _start_prefect(self) -> None:
        """Its password lasts, so that a browser need not be told again."""
        prefect, listener = self.prefect, self.enter_context(_listen(4200))
        password = prefect.read_profile().get("PREFECT_API_AUTH_STRING")
        prefect.claim(listener, password or f"postureops:{secrets.token_hex(16)}")
        prefect.start()
        names = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")
        write_atomically(
            prefect.profile, "".join(f"export {n}={os.environ[n]}\n" for n in names).encode()
        )
        self.enter_context(self.space.locked("prefect-server"))
        spawn, log = partial(prefect.spawn, listener, lasting=True), prefect.home / "server.log"
        self._run(Service("prefect", spawn, log, f"{prefect.url}/health"))
        self.addresses["prefect"] = prefect.url.removesuffix("/api")

    def _start_deployments(self) -> None:
        if not self.prefect.url and not self.space.is_locked("prefect-server"):
            raise InputError("deployments need a Prefect server; add --only prefect, or name one")
        self.prefect.start()
        self._add("deployments", ["postureops_flows.deployments", str(self.space.root)], None, "")

    def _start_mlflow(self) -> None:
        from postureops.registry.mlflow_migration import open_registry

        with progress.step("Opening MLflow"):
            open_registry(self.space).mirror()
        with _listen(5000) as listener:
            port = listener.getsockname()[1]
        # In the environment, since the address may hold a password. Its job runners take 2 GB.
        settings = {
            "BACKEND_STORE_URI": self.space.tracking_uri,
            "SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        os.environ.update({f"MLFLOW_{name}": value for name, value in settings.items()})
        artifacts = (self.space.private / "artifacts").as_uri()
        words = ["mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
        self.addresses["mlflow"] = address = f"http://127.0.0.1:{port}"
        self._add(
            "mlflow",
            [*words, "--no-serve-artifacts", "--default-artifact-root", artifacts],
            None,
            f"{address}/health",
        )

    def _add(
        self, name: str, words: list[str], listener: socket.socket | None, health: str
    ) -> None:
        if listener:
            host, port = listener.getsockname()[:2]
            health = f"http://{host.replace('0.0.0.0', '127.0.0.1')}:{port}{health}"
        log = self.space.private / "logs" / f"{name}.log"
        spawn = partial(child_process.spawn, words, log, dict(os.environ), listener, _GRACE_SECONDS)
        self._run(Service(name, spawn, log, health))

    def _run(self, service: Service) -> None:
        service.start()
        self.running.append(service)

    def _stop(self) -> None:
        """Prefect goes last, so that runs can still report how they ended."""
        others = [service for service in self.running if service.name != "prefect"]
        for group in (others, [service for service in self.running if service not in others]):
            for service in group:
                service.ask_to_stop()
            for service in group:
                service.process.wait()


def _listen(usual: int) -> socket.socket:
    """On the usual port, or if that is taken, on any."""
    try:
        return socket.create_server(("127.0.0.1", usual))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))
