"""Every version, to and from the DVC remote."""

import hashlib

from postureops.errors import IntegrityError
from postureops.workspace import store, versions
from postureops.workspace.change import changing, check_out
from postureops.workspace.dvc_repo import transfer
from postureops.workspace.home import Workspace


def push(space: Workspace) -> int:
    with changing(space):
        versions.find_version(space, None)
        hashes = versions.list_objects(space)
        if damaged := _find_damaged(space, hashes):
            raise IntegrityError(
                f"{len(damaged)} files in the DVC cache are missing or altered; pull first"
            )
        return transfer(space, "push", hashes)


def pull(space: Workspace) -> int:
    """Fetch what the cache lacks or has damaged, and restore `data/`."""
    with changing(space) as change:
        versions.find_version(space, None)
        hashes = versions.list_objects(space)
        for md5 in _find_damaged(space, hashes):
            store.get_cached(space, md5).unlink(missing_ok=True)
        fetched = transfer(space, "pull", hashes)
        check_out(space, change.files)
        change.commit("pull")
    if damaged := _find_damaged(space, hashes):
        raise IntegrityError(
            f"the remote lacks an intact copy of {len(damaged)} files of earlier versions"
        )
    return fetched


def _find_damaged(space: Workspace, hashes: set[str]) -> set[str]:
    def is_intact(md5: str) -> bool:
        path = store.get_cached(space, md5)
        return path.exists() and md5.startswith(hashlib.md5(path.read_bytes()).hexdigest())

    return {md5 for md5 in hashes if not is_intact(md5)}
