"""A workspace, driven through the command line in this process."""

import json
import shutil
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from typer.testing import CliRunner

from postureops.datasets import parquet_store, routing, versions
from postureops.workspace.folder import Workspace
from postureops_flows.cli import app

COMMAND = Path(sys.executable).with_name("postureops")
QUICK = [
    f"--set={m}.schedule.{end}_steps=120" for m in ("posture", "quality") for end in ("min", "max")
]


def find_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)
    return found


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def invoke(*words, status=0):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


class Site:
    def __init__(self, folder, like=None):
        """A new workspace, or a copy of another site's."""
        self.folder, self.root = folder, folder / "my workspace"
        if like:
            shutil.copytree(like.root, self.root)
        else:
            invoke("init", self.root)

    @property
    def space(self):
        return Workspace(self.root)

    def run(self, *words):
        return json.loads(invoke("-w", self.root, *words, "--json").stdout)

    def show(self, *words):
        return invoke("-w", self.root, *words).stdout

    def fail(self, *words, status=2):
        return invoke("-w", self.root, *words, status=status).stderr

    def write(self, name, content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (self.folder / name).parent.mkdir(exist_ok=True, parents=True)
        (self.folder / name).write_text(text)
        return self.folder / name

    def ingest(self, name, content, *options):
        return self.run("ingest", self.write(name, content), *options)

    def retrain(self, *options):
        return {outcome["model"]: outcome for outcome in self.run("retrain", *QUICK, *options)}

    def results(self, model, *options):
        return pd.read_csv(self.root / self.run("score", *options)["files"][model])

    def queue(self, model):
        return [item for item in self.run("review", "list") if item["model"] == model]

    def stored(self, table):
        files = versions.list_files(space := self.space, versions.get_current(space))
        return parquet_store.read_files(space, routing.select(files, table))

    def snapshot(self):
        """Everything that a refused command must leave as it was."""
        folders = ("data", ".dvc/cache", ".postureops/quarantine", ".postureops/staging")
        paths = [path for folder in folders for path in (self.root / folder).rglob("*")]
        paths += [self.root / "data.dvc", self.root / "postureops.toml"]
        return self.space.ledger.get_head(), {p: p.read_bytes() for p in paths if p.is_file()}
