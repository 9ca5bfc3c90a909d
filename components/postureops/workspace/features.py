"""Indicators from stored recordings, cached by content, settings and code."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from postureops import progress, spreading
from postureops.files import write_atomically
from postureops.measures.profiles import Profiles
from postureops.measures.recordings import measure_takes, merge_views
from postureops.vocabulary import INDICATORS
from postureops.workspace import store, uses
from postureops.workspace.assessments import build_keypoints
from postureops.workspace.decisions import complete
from postureops.workspace.home import Workspace
from postureops.workspace.ids import name_assessments
from postureops.workspace.ledger import Entry
from postureops.workspace.pseudonyms import compute_id
from postureops.workspace.retrain_plan import get_code_version
from postureops.workspace.rows import PROVENANCE, SEALING, select_for

_KEPT = ["group", "simulated", *PROVENANCE, *SEALING]
_PART_OFFSET = 10**12  # keeps recordings' parts apart from quality rows'
Clusters = dict[str, list[Entry]]  # by a hash of their content


def measure_postures(space: Workspace, files: list[Entry], profiles: Profiles) -> pd.DataFrame:
    """A row for each exercise of each assessment, with its views merged."""
    owners: dict[str, Clusters] = defaultdict(dict)
    for cluster in uses.cluster(uses.select(files, "keypoints")):
        owners[cluster[0]["owner"]][compute_id(*sorted(f["sha256"] for f in cluster))] = cluster
    if not (parts := [part for part in _measure_cached(space, owners, profiles) if len(part)]):
        return pd.DataFrame()
    takes = pd.concat(parts).sort_values(PROVENANCE).reset_index(drop=True)
    ids = name_assessments(takes, space.settings.data.by_recording)
    takes = pd.concat([ids.rename("id"), takes.drop(columns=["cluster", "still", "track"])], axis=1)
    takes["part"] += _PART_OFFSET
    takes["source"] = takes.groupby("id")["source"].transform("max")
    takes["recording"] = takes["recording"].where(
        takes.groupby("id")["recording"].transform("nunique") == 1
    )
    return merge_views(takes, ["id", "exercise"], profiles)


def list_measurements(postures: pd.DataFrame) -> list[str]:
    names = list(postures.columns)
    return [*INDICATORS, *names[names.index("missing") + 1 :]] if len(postures) else []


def _measure_cached(
    space: Workspace, owners: dict[str, Clusters], profiles: Profiles
) -> Iterator[pd.DataFrame]:
    """Each owner has one cache file, which gains the clusters that it lacks."""
    name = f"{compute_id(get_code_version(), profiles.by_name)}.parquet"
    paths = {owner: space.private / "features" / owner / name for owner in owners}
    cached = {owner: _read_cache(path) for owner, path in paths.items()}
    lacking = {
        owner: [key for key in clusters if key not in cached[owner][1]]
        for owner, clusters in owners.items()
    }
    jobs = [owners[owner][key] for owner, keys in lacking.items() for key in keys]
    shards = ((store.read_files(space, files), profiles) for files in jobs)
    measured = spreading.spread("Measuring indicators", _measure, shards, len(jobs), together=16)
    for owner, keys in lacking.items():
        takes, known = cached.pop(owner)
        if keys:
            new = [next(measured).assign(cluster=key) for key in keys]
            takes = pd.concat([part for part in (takes, *new) if len(part)] or [takes])
            takes.attrs["clusters"] = [*known, *keys]
            for outdated in paths[owner].parent.glob("*.parquet"):
                outdated.unlink(missing_ok=True)
            write_atomically(paths[owner], takes.to_parquet(index=False))
            takes.attrs.clear()
        yield takes[takes["cluster"].isin(owners[owner])]


def _read_cache(path: Path) -> tuple[pd.DataFrame, set[str]]:
    try:
        takes = pd.read_parquet(path, use_threads=False)
    except FileNotFoundError:
        return pd.DataFrame({"cluster": pd.Series(dtype="str")}), set()
    return takes, set(takes.attrs.pop("clusters"))


def _measure(rows: pd.DataFrame, profiles: Profiles) -> pd.DataFrame:
    frames = build_keypoints(rows, complete(pd.DataFrame()))
    frames["source"] = frames.groupby("id")["source"].transform("max")
    with progress.renamed(None):
        return measure_takes(select_for(frames, "quality", profiles), profiles, _KEPT)
