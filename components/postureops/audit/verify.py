"""Checking that the ledger, the data, the models and the results are what was recorded."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from postureops import progress
from postureops.audit.recompute import Recomputation
from postureops.datasets import parquet_store, versions
from postureops.datasets.transaction import list_data
from postureops.errors import InputError, PostureopsError
from postureops.ledger import maintenance
from postureops.ledger.store import Entry
from postureops.registry import champions
from postureops.workspace.folder import Workspace

SAMPLE = 100


def verify(
    space: Workspace, sample: int | None = SAMPLE, head: str | None = None
) -> dict[str, Any]:
    """`sample` results are computed again, or with None all. `head` was kept elsewhere."""
    if head is not None and not re.fullmatch(r"[0-9a-f]{16,64}", head := head.strip().lower()):
        raise InputError("a head is 16 to 64 hexadecimal digits, as `audit verify` prints it")
    audit, problems = _Audit(space), list[str]()
    checks: dict[str, Callable[[], Iterator[str]]] = {
        "the ledger": lambda: audit.check_ledger(head),
        "the data": audit.check_data,
        "the models": audit.check_models,
        "the results": lambda: audit.check_results(sample),
    }
    with space.locked("data"):
        position, link = space.ledger.get_head()
        for what, check in checks.items():
            try:
                with progress.step(f"Checking {what}"):
                    problems.extend(check())
            except (PostureopsError, LookupError, TypeError, ValueError) as error:
                problems.append(f"{what} could not be checked to the end: {error}")
    return {
        "ok": not problems,
        "problems": list(dict.fromkeys(problems)),
        "notes": audit.notes,
        "checked": {"entries": position, **audit.checked},
        "head": link,
    }


class _Audit:
    def __init__(self, space: Workspace) -> None:
        self.space, self.notes = space, list[str]()
        self.checked = Counter(objects=0, models=0, results=0)

    def check_ledger(self, head: str | None) -> Iterator[str]:
        ledger = self.space.ledger
        yield from maintenance.find_breaks(ledger)
        if head and (position := maintenance.find_link(ledger, head)):
            self.notes.append(f"The head that you gave is entry {position:,}'s.")
        elif head:
            yield f"no ledger entry has the head {head}: the ledger was rewritten or cut short"
        for erasure in ledger.latest("erasure", "begun"):
            yield f"erasure {erasure.key} is unfinished; `postureops forget --finish` ends it"

    def check_data(self) -> Iterator[str]:
        space, hashes = self.space, versions.list_hashes(self.space)
        for file in {file.key: file for file in space.ledger.history("file")}.values():
            self.checked["objects"] += 1
            what = f"DVC's copy of data/{file.key} ({file['md5']})"
            yield from _compare(parquet_store.get_cached(space, file["md5"]), file["sha256"], what)
        for number, listing in versions.build_listings(space):
            self.checked["objects"] += 1
            what = f"the listing of dataset version {number} ({hashes[number]})"
            if versions.hash_listing(listing) != hashes[number]:
                yield f"{what} does not match the files that the ledger records"
            else:
                sha256 = hashlib.sha256(listing).hexdigest()
                yield from _compare(parquet_store.get_cached(space, hashes[number]), sha256, what)
        if version := versions.get_current(space):
            yield from self._check_checkout(version)

    def check_models(self) -> Iterator[str]:
        space = self.space
        if not space.ledger.latest("model"):
            return
        from postureops.registry.mlflow_migration import open_registry

        registry = open_registry(space)
        for model in space.ledger.latest("model"):  # now, since a new MLflow gives them new runs
            self.checked["models"] += 1
            folder = champions.get_folder(space, model["sha256"])
            if champions.hash_folder(folder) != model["sha256"]:
                yield f"model {model.key} is missing or altered in {space.private.name}/models"
            if "report_sha256" in model.payload:
                # reports/ is the user's to tidy, and MLflow has a copy.
                report = space.root / model["report"]
                with (
                    nullcontext(report)
                    if report.exists()
                    else registry.fetching(model["run_id"], "report.html") as path
                ):
                    yield from _compare(path, model["report_sha256"], model["report"])
            yield from registry.check(model)
        yield from registry.mirror()

    def check_results(self, sample: int | None) -> Iterator[str]:
        job = Recomputation(self.space)
        yield from job.run(sample)
        self.checked["results"] = job.checked
        if job.remeasured:
            self.notes.append(
                f"{job.remeasured:,} results rest on recordings that other code measured or cut "
                "differently, so only the chain vouches for them."
            )

    def _check_checkout(self, version: Entry) -> Iterator[str]:
        space, files = self.space, versions.list_files(self.space, version)
        if space.staging.exists():
            yield "a change to data/ was interrupted; any `postureops ingest` rolls it back"
        for file in files:
            yield from _compare(space.root / "data" / file.key, file["sha256"], f"data/{file.key}")
        for key in sorted(list_data(space)[0] - {file.key for file in files}):
            yield f"data/{key} is not in the ledger"
        pointer = space.root / "data.dvc"
        if not pointer.exists() or version["hash"] not in pointer.read_text():
            yield f"data.dvc does not name dataset version {version['number']} ({version['hash']})"


def _compare(path: Path, sha256: str, what: str) -> Iterator[str]:
    if not path.is_file():
        yield f"{what} is missing"
    elif hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        yield f"{what} was altered"
