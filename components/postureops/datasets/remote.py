"""Every version, to and from the DVC remote."""

import hashlib

from postureops import progress
from postureops.datasets import parquet_store, versions
from postureops.datasets.transaction import changing, check_out
from postureops.errors import IntegrityError
from postureops.ledger.store import Entry
from postureops.workspace.folder import Workspace


def push(space: Workspace, only_new: bool = False) -> int:
    """With `only_new`, it trusts the remote to still have what it was given before."""
    with changing(space):
        version, last = versions.find_version(space, None), space.ledger.find("push", "data")
        is_known = only_new and last and last["remote"] == _name_remote(space)
        if not (
            hashes := versions.list_objects(space, last["position"] if last and is_known else 0)
        ):
            return 0
        if damaged := _find_damaged(space, hashes):
            raise IntegrityError(
                f"{len(damaged)} files in the DVC cache are missing or altered; pull first"
            )
        from postureops.datasets.dvc_repo import transfer

        with progress.step("Pushing to the remote"):
            sent = transfer(space, "push", hashes)
        facts = {"remote": _name_remote(space), "position": version.position}
        space.ledger.append(
            *[Entry("push", "data", "pushed", facts)] * (not last or last.payload != facts)
        )
        return sent


def pull(space: Workspace) -> int:
    """Fetch what the cache lacks or has damaged, and restore `data/`."""
    from postureops.datasets.dvc_repo import transfer

    with changing(space) as change, progress.step("Pulling from the remote"):
        versions.find_version(space, None)
        hashes = versions.list_objects(space)
        for md5 in _find_damaged(space, hashes):
            parquet_store.get_cached(space, md5).unlink(missing_ok=True)
        fetched = transfer(space, "pull", hashes)
        check_out(space, change.files)
        change.commit("pull")
    if damaged := _find_damaged(space, hashes):
        raise IntegrityError(
            f"the remote lacks an intact copy of {len(damaged)} files of earlier versions"
        )
    return fetched


def fetch_missing(space: Workspace, every_version: bool = False) -> None:
    """Pull if this copy of the workspace came without its cache."""
    if space.settings.data.remote and (version := versions.get_current(space)):
        needed = versions.list_objects(space) if every_version else [version["hash"]]
        if not all(parquet_store.get_cached(space, md5).exists() for md5 in needed):
            pull(space)


def _name_remote(space: Workspace) -> str:
    return hashlib.sha256(space.settings.data.remote.encode()).hexdigest()[:16]


def _find_damaged(space: Workspace, hashes: set[str]) -> set[str]:
    def is_intact(md5: str) -> bool:
        path = parquet_store.get_cached(space, md5)
        return path.exists() and md5.startswith(hashlib.md5(path.read_bytes()).hexdigest())

    return {md5 for md5 in hashes if not is_intact(md5)}
