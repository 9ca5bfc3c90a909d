"""Erasing a person, so that a kill at any point leaves work that can be taken up again.

What is found by their name goes first, while the ledger still knows it. One transaction then blanks
the ledger and records the hashes that are left to delete.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from postureops import progress
from postureops.datasets import dvc_repo, parquet_store, versions
from postureops.datasets.transaction import changing, sweep_quarantine
from postureops.erasure.footprint import Footprint
from postureops.erasure.user_files import Papers
from postureops.errors import PostureopsError
from postureops.files import write_atomically
from postureops.hashing import compute_id
from postureops.identity.actors import Actor
from postureops.ingestion.video_cache import sweep_footage
from postureops.instructor.uploads.store import get_folder
from postureops.ledger import maintenance
from postureops.ledger.store import Entry
from postureops.registry import champions
from postureops.registry.cards import write_card
from postureops.review.exports import refresh_reports
from postureops.workspace import run_status
from postureops.workspace.folder import Workspace


def forget(space: Workspace, name: str, actor: Actor) -> dict[str, Any]:
    with space.locked("study"), space.locked("retrain"):
        with changing(space) as change, progress.step("Erasing"):
            papers = Papers(found := Footprint(space, name))
            beyond = [*papers.list_beyond_reach(), *found.list_beyond_reach()]
            _record_copies(papers)
            papers.clear()
            _clear_pictures(found)
            for (table, owner), files in change.folders.items():
                if owner in found.keys:
                    change.replace(table, owner, files, pd.DataFrame())
            change.commit("erasure")
            erasure = _blank_ledger(found, actor)
        finish_erasures(space)
    served = [
        f"{model['model']}/{model['version']}"
        for model in champions.list_models(space)
        if model["champion"]
    ]
    return {
        "erasure": int(erasure.key),
        "entries": len(erasure["positions"]),
        "stored_files": len(found.files),
        "deleted": list(map(str, papers.doomed)),
        "rewritten": list(map(str, papers.rewritten)),
        "models": found.models["learnt"],
        "champions": [key for key in served if key in found.models["learnt"]],
        "beyond_reach": beyond,
    }


def finish_erasures(space: Workspace) -> int:
    """Delete what the ledger says is erased, from caches, remotes and free pages."""
    if not (begun := space.ledger.latest("erasure", "begun")):
        return 0
    with changing(space), progress.step("Clearing caches and remotes"):
        gone = {md5 for erasure in begun for md5 in erasure["objects"]}
        gone -= versions.list_objects(space)
        listings = {
            versions.hash_listing(listing): listing for _, listing in versions.build_listings(space)
        }
        successors = {
            new for erasure in begun for new in erasure["versions"].values()
        } & listings.keys()
        for md5 in successors:
            write_atomically(parquet_store.get_cached(space, md5), listings[md5])
        for md5 in gone:
            parquet_store.get_cached(space, md5).unlink(missing_ok=True)
        _clear_caches(space)
        refresh_reports(space, afresh=True)
        for key in {key for erasure in begun for key in erasure["learnt"]}:
            write_card(space, champions.find_model(space, key))
        maintenance.compact(space.ledger)
        try:
            dvc_repo.delete_remotely(space, gone)
        except PostureopsError as error:
            raise PostureopsError(
                f"{error}. The rest is erased; run "
                "`postureops forget --finish` when the remote answers"
            ) from None
        finally:
            shutil.rmtree(dvc_repo.get_site_cache(space), ignore_errors=True)
        space.ledger.append(
            *(erasure.become("finished", positions=[], objects=[]) for erasure in begun)
        )
    return len(begun)


def _record_copies(papers: Papers) -> None:
    """So that a sheet which is rewritten here is not taken for a new one."""
    sources = {
        number: papers.found.sources[number] for _, number in papers.rewritten.values() if number
    }
    for content, number in papers.rewritten.values():
        if number:
            source = sources[number]
            copies = [*source.payload.get("copies", ()), hashlib.sha256(content).hexdigest()]
            sources[number] = source.become(source.state, copies=copies, at=source.first_at)
    papers.space.ledger.append(*sources.values())


def _clear_pictures(found: Footprint) -> None:
    """Clips, and what is left of uploads whose files are gone."""
    for number in found.own | found.shared:
        for path in (found.space.private / "footage").glob(f"{found.sources[number]['sha256']}.*"):
            path.unlink()
    for upload in get_folder(found.space).glob("*"):
        left = {
            compute_id(p.relative_to(upload / "files").as_posix())
            for p in (upload / "files").rglob("*")
        }
        for path in upload.glob("previews/*"):
            if path.stem not in left:
                path.unlink()
        for path in upload.glob("*.json"):
            # A job's outcome is only words, so a doubtful match costs nothing there.
            names = found.loose if path.stem == "upload" else found.sure
            write_atomically(
                path, json.dumps(names.redact_all(json.loads(path.read_bytes()))).encode()
            )


def _blank_ledger(found: Footprint, actor: Actor) -> Entry:
    space, ledger = found.space, found.space.ledger
    with ledger.writing() as transaction:
        hashes = versions.list_hashes(space)
        after = {
            n: versions.hash_listing(listing)
            for n, listing in versions.build_listings(space, found.keys)
        }
        changed = {str(n): new for n, new in after.items() if new != hashes[n]}
        named, copies = found.find_mentions()
        number = ledger.count("erasure", "begun") + 1
        facts = actor.signature | found.models
        facts |= {
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "positions": transaction.blank(found.keys, named),
            "objects": sorted(
                {file["md5"] for file in found.files} | {hashes[int(n)] for n in changed}
            ),
            "versions": changed,
        }
        erasure = Entry("erasure", str(number), "begun", facts)
        transaction.add(*copies, erasure)
    return erasure


def _clear_caches(space: Workspace) -> None:
    people = {person.key for person in space.ledger.latest("person")}
    for folder in (space.private / "features").glob("per-*"):
        if folder.name not in people:
            shutil.rmtree(folder)
    for run in run_status.list_runs(space).values():
        if run["state"] == "failed":  # its error may name them
            run_status.get_path(space, run["flow"]).unlink()
    sweep_quarantine(space)
    sweep_footage(space, grace=0)
    for path in _list_scraps(space):
        with suppress(FileNotFoundError):
            path.write_bytes(b"") if path.suffix == ".log" else path.unlink()


def _list_scraps(space: Workspace) -> Iterator[Path]:
    """Logs, notes of jobs, and whatever killed commands left half written."""
    for pattern in (
        "*/*.log",
        "uploads/*/*.log",
        "requests/*",
        "errands/*.json",
        "inbox.json",
        "ledger.moved",
    ):
        yield from space.private.glob(pattern)
    yield from space.root.rglob(".*.partial")
    yield from space.private.glob("ledger.db") if space.settings.services.ledger else ()
