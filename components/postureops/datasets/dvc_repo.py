"""DVC: hashing `data/` into a version, and moving versions to and from a remote."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, Literal

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc_data.hashfile.hash_info import HashInfo

from postureops.datasets.parquet_store import get_cached
from postureops.datasets.versions import list_objects
from postureops.errors import InputError, PostureopsError
from postureops.workspace.folder import Workspace

_REMOTE = "storage"


def get_site_cache(space: Workspace) -> Path:
    """It holds file names. DVC would read a relative path in its config from the current folder."""
    return space.private / "dvc"


@contextmanager
def _opened(space: Workspace) -> Iterator[Any]:
    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    # Both stay in the workspace, whatever DVC's own config says, so that `forget` reaches them.
    config = {
        "core": {"site_cache_dir": str(get_site_cache(space))},
        "cache": {"dir": str(space.root / ".dvc" / "cache")},
    }
    try:
        with redirect_stdout(sys.stderr), Repo(str(space.root), config=config) as repo:
            yield repo
    except (DvcException, ConnectionError, TimeoutError) as error:
        raise PostureopsError(f"DVC failed: {error}") from error


def add_data(space: Workspace) -> tuple[str, dict[str, str]]:
    """`dvc add data`: the version's hash, and each file's md5 by path."""
    (space.root / "data.dvc").unlink(missing_ok=True)  # a killed run may have left half of one
    with _opened(space) as repo:
        (stage,) = repo.add(str(space.root / "data"), relink=False)
        version: str = stage.outs[0].hash_info.value
    listing = json.loads(get_cached(space, version).read_bytes())
    return version, {file["relpath"]: file["md5"] for file in listing}


def transfer(space: Workspace, direction: Literal["push", "pull"], hashes: set[str]) -> int:
    """Copy the objects that the other side lacks, and return how many there were."""
    with _opened(space) as repo:
        _configure(space, repo)
        if not repo.config["core"].get("remote"):
            raise InputError("there is no DVC remote yet; name a folder or URL with --remote")
        result = getattr(repo.cloud, direction)([HashInfo("md5", md5) for md5 in hashes])
    if result.failed:
        raise PostureopsError(f"DVC could not {direction} {len(result.failed)} files")
    return len(result.transferred)


def delete_remotely(space: Workspace, hashes: set[str]) -> None:
    """From every remote that DVC knows. One that had any of them gets what it now lacks."""
    with _opened(space) as repo:
        _configure(space, repo)
        for name in repo.config["remote"]:
            try:
                odb = repo.cloud.get_remote_odb(name)
                if odb.fs.protocol == "local" and not odb.fs.exists(
                    repo.config["remote"][name]["url"]
                ):
                    raise FileNotFoundError("its folder is not there")
                if paths := list(map(odb.oid_to_path, odb.oids_exist(hashes))):
                    repo.cloud.push(
                        [HashInfo("md5", md5) for md5 in list_objects(space)], remote=name
                    )
                    odb.fs.rm(paths)
            except Exception as error:  # each kind of store has errors of its own
                raise PostureopsError(f"the DVC remote {name!r} failed: {error}") from error


def _configure(space: Workspace, repo: Any) -> None:
    """The setting goes in DVC's own config, so that plain `dvc push` works too."""
    if remote := space.settings.data.remote:
        with repo.config.edit() as config:
            url = remote if "://" in remote else str(space.root / Path(remote).expanduser())
            config["remote"].setdefault(_REMOTE, {})["url"] = url
            config["core"]["remote"] = _REMOTE
