"""infra/compose.yaml's services as processes on loopback, with its own commands and settings."""

import json
import os
import pwd
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil

from sites import COMMAND, find_port, wait_for

INFRA = Path(__file__).parents[1] / "infra"
TOOLS = INFRA.parent / ".tools/bin"
POSTGRES = sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]
SECRETS = {"POSTGRES_PASSWORD": "a1", "PREFECT_PASSWORD": "b2", "S3_SECRET": "c3"}
_PORTS = (4200, 5000, 5432, 8000, 8080, 8333, 8786, 8787, 8788)


def read_compose(program, *files, **variables):
    words = [
        program,
        "--env-file",
        os.devnull,
        *(w for file in files for w in ("-f", INFRA / file)),
    ]
    return subprocess.run(
        [*words, "config", "--format", "json"], env=variables, capture_output=True, text=True
    )


class Topology(ExitStack):
    def __init__(self, folder, need, environment):
        super().__init__()
        self.folder, self.root, self.processes = folder, folder / "workspace", {}
        self.programs = {name: need(name, TOOLS) for name in ("docker-compose", "weed", "caddy")}
        self.postgres = Path(need("initdb", *POSTGRES, TOOLS)).resolve().parent
        self.ports, self.domain = {port: find_port() for port in _PORTS}, f"localhost:{find_port()}"
        variables = SECRETS | {
            "POSTUREOPS_DOMAIN": self.domain,
            "POSTUREOPS_TLS": "internal",
            "POSTUREOPS_TIMEZONE": "Europe/Lisbon",
            "POSTUREOPS_TRAINING_POOL": "postureops-gpu",
            "COMPOSE_PROFILES": "gpu",
        }
        compose = read_compose(self.programs["docker-compose"], "compose.yaml", **variables)
        self.services = json.loads(self.move(compose.stdout))["services"]
        home = {name: str(folder) for name in ("PREFECT_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
        self.base = (
            environment | home | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}
        )
        self.base["no_proxy"] = "127.0.0.1,localhost"

    def move(self, text):
        """From containers' hosts, ports and paths to this machine's."""
        text = re.sub(
            r"\b(postgres|s3|prefect|mlflow|dask|web|localhost)(?=:\d{4}\b)|0\.0\.0\.0",
            "127.0.0.1",
            text,
        )
        text = re.sub(
            rf"\b({'|'.join(map(str, _PORTS))})\b", lambda port: str(self.ports[int(port[0])]), text
        )
        for path, moved in (
            ("/workspace", self.root),
            ("/home/postureops", self.folder),
            ("-dir=/data", f"-dir={self.folder}"),
        ):
            text = text.replace(path, str(moved))
        return text

    def get_environment(self, name):
        return self.base | self.services[name].get("environment", {})

    def spawn(self, name, *more, command=(), **settings):
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = process = psutil.Popen(
                [*command, *(self.services[name].get("command") or ()), *more],
                env=self.get_environment(name) | settings,
                cwd=INFRA,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.callback(_stop, process)
        return process

    def wait_until_healthy(self, *names):
        """By the file's own health checks."""
        for name in names:
            url = re.search(r"http://[^']+", self.services[name]["healthcheck"]["test"][-1])[0]
            wait_for(lambda name=name, url=url: self._is_up(name, url))

    def control_postgres(self, *words):
        options = f"-h 127.0.0.1 -p {self.ports[5432]} -k '' -c fsync=off"
        self._run_as_owner(
            "pg_ctl", "-D", self.data, "-l", self.data / "log", "-o", options, *words
        )

    def start(self):
        self._start_postgres()
        # Each of SeaweedFS's parts has two ports.
        parts = [
            f"-{part}.port{kind}={find_port()}"
            for part in ("master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        self.spawn("s3", *parts, f"-s3.port.grpc={find_port()}", command=[self.programs["weed"]])
        for name in ("prefect", "mlflow", "dask"):
            self.spawn(name)
        self.spawn("dask-worker", "--host", "127.0.0.1")
        self.wait_until_healthy("s3", "prefect", "mlflow", "dask", "dask-worker")
        assert self.spawn("setup").wait() == 0, (self.folder / "setup.log").read_text()
        with (self.root / "postureops.toml").open("r+") as file:
            settings = file.read().replace("# port = 8000", f"port = {self.ports[8000]}")
            file.seek(0)
            file.write(settings)
        for name, port in (("worker", self.ports[8080]), ("gpu-worker", find_port())):
            self.spawn(
                name,
                PREFECT_WORKER_WEBSERVER_HOST="127.0.0.1",
                PREFECT_WORKER_WEBSERVER_PORT=str(port),
                PREFECT_WORKER_QUERY_SECONDS="1",
            )
        self.spawn("web")
        here = f"admin off\n\tdefault_bind 127.0.0.1\n\thttp_port {find_port()}"
        caddyfile = self.move((INFRA / "Caddyfile").read_text().replace(":8080", f":{find_port()}"))
        (self.folder / "Caddyfile").write_text(caddyfile.replace("admin off", here))
        self.spawn(
            "proxy", command=[self.programs["caddy"], "run", "--config", self.folder / "Caddyfile"]
        )
        self.wait_until_healthy("worker", "web")

    def _start_postgres(self):
        """It refuses to run as root, so its folder is outside pytest's private one."""
        home = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.data = home / "data"
        self.owner = pwd.getpwnam("nobody").pw_uid if os.getuid() == 0 else None
        (home / "password").write_text(SECRETS["POSTGRES_PASSWORD"])
        shutil.chown(home, self.owner or os.getuid() or "root")
        self._run_as_owner(
            "initdb",
            "-D",
            self.data,
            "-U",
            "postureops",
            "-A",
            "scram-sha-256",
            "--pwfile",
            home / "password",
            "-E",
            "UTF8",
            "--no-sync",
        )
        self.control_postgres("start")
        self.callback(self.control_postgres, "stop", "-m", "immediate")
        url = f"postgresql://postureops:{SECRETS['POSTGRES_PASSWORD']}@127.0.0.1:{self.ports[5432]}/postgres"
        words = [
            self.postgres / "psql",
            url,
            "-c",
            "CREATE DATABASE postureops",
            "-f",
            INFRA / "databases.sql",
        ]
        subprocess.run(words, check=True, capture_output=True)

    def _run_as_owner(self, program, *words):
        subprocess.run(
            [self.postgres / program, *words],
            user=self.owner,
            cwd="/",
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def _is_up(self, name, url):
        assert self.processes[name].poll() is None, (self.folder / f"{name}.log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False).is_success


def _stop(process):
    with suppress(psutil.Error, ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
