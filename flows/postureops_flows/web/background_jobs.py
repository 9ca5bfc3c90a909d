"""Long jobs that the web app starts. Each is a process of its own, and reports through a file."""

import fcntl
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from postureops import progress
from postureops.errors import ConflictError, PostureopsError, explaining_a_full_disk
from postureops.files import write_atomically
from postureops.identity.accounts import Account, get_account
from postureops.instructor.uploads.store import Upload, get_folder
from postureops.workspace.folder import Workspace
from postureops_flows import jobs
from postureops_flows.orchestration.client import Orchestrator
from postureops_flows.processes.gc_settings import collect_seldom

_BROKE = "It stopped before it was done. Nothing was lost, so try again, or tell your engineer."
_PAUSE_SECONDS = 0.2


class Errand:
    """`name` is a job, or `upload-` and an upload's id. It runs for as long as its lock is held."""

    def __init__(self, space: Workspace, name: str) -> None:
        self.space, self.name = space, name
        job, _, id = name.partition("-")
        self.path = (get_folder(space) / id if id else space.private / "errands") / f"{job}.json"
        self.path.parent.mkdir(exist_ok=True)

    def start(self, account: Account, given: str = "") -> None:
        with self.path.with_suffix(".lock").open("w") as lock:
            if not _take(lock.fileno(), fcntl.LOCK_EX):
                raise ConflictError("that is running already; wait until it is done")
            self.write(state="running", steps={"Starting": [0, 1]})
            words = [str(self.space.root), self.name, account.key, given]
            with self.path.with_suffix(".log").open("wb") as log:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, *words],
                    stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[lock.fileno()],
                )  # fmt: skip
        threading.Thread(target=process.wait, daemon=True).start()

    def read(self) -> dict[str, Any]:
        """`state` is `running`, `done` with an `outcome`, `failed` with an `error`, or None."""
        if not self.path.exists():
            return {"state": None}
        with self.path.with_suffix(".lock").open("w") as lock:
            ended = _take(lock.fileno(), fcntl.LOCK_SH)
        found = dict(json.loads(self.path.read_bytes()))
        if not ended:
            return {"state": "running", "steps": found["steps"]}
        return (
            found | {"state": "failed", "error": _BROKE} if found["state"] == "running" else found
        )

    def write(self, **facts: Any) -> None:
        write_atomically(self.path, json.dumps(facts).encode())

    def run(self, job: Callable[[], Any]) -> None:
        steps, written = {"Starting": [1, 1]}, 0.0

        def note(step: str, done: int, total: int) -> None:
            nonlocal written
            is_new, steps[step] = step not in steps, [done, total]
            if is_new or done == total or time.monotonic() - written > _PAUSE_SECONDS:
                self.write(state="running", steps=steps)
                written = time.monotonic()

        try:
            with explaining_a_full_disk(), progress.listening(note):
                outcome = job()
            self.write(state="done", steps=steps, outcome=outcome, at=self.space.now.isoformat())
        except (PostureopsError, OSError) as error:
            self.write(state="failed", steps=steps, error=str(error))


def process_upload(prefect: Orchestrator, account: Account, id: str) -> dict[str, Any]:
    """Bring the workspace in line with the grid, then score. Returns a word on each file."""
    prefect.start()
    from postureops.instructor.uploads.apply import Processing

    job = Processing(Upload.find(prefect.space, account, id), account)
    request = job.prepare()
    taken = jobs.take_in(prefect, request, [offer.path for offer in request.offers])
    files = job.finish(taken["refused"])
    counts = jobs.score(prefect) if taken["dataset"] else {"scored": 0, "queued": 0}
    return {"files": files, "scored": counts["scored"], "queued": counts["queued"]}


def train(prefect: Orchestrator) -> list[dict[str, Any]]:
    outcomes = jobs.retrain(prefect)
    jobs.score(prefect)
    return outcomes


def run_daily(prefect: Orchestrator) -> list[str]:
    prefect.start()
    from postureops_flows.daily import daily

    return prefect.run(daily)


def verify(space: Workspace, head: str) -> dict[str, Any]:
    from postureops.audit.verify import verify

    return verify(space, head=head or None)


def main(root: str, name: str, key: str, given: str) -> None:
    space = Workspace(root)
    account, (job, _, id) = get_account(space, key), name.partition("-")
    assert account
    with Orchestrator(space) as prefect:
        known: dict[str, Callable[[], Any]] = {
            "upload": lambda: process_upload(prefect, account, id),
            "retrain": lambda: train(prefect),
            "score": lambda: jobs.score(prefect),
            "daily": lambda: run_daily(prefect),
            "verify": lambda: verify(space, given),
        }
        Errand(space, name).run(known[job])


def _take(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


if __name__ == "__main__":
    collect_seldom()
    main(*sys.argv[1:])
