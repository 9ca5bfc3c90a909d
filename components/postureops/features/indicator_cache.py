"""Indicators from stored recordings, cached by content, settings and code."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from postureops import parallel, progress
from postureops.code_version import get_code_version
from postureops.datasets import parquet_store, routing
from postureops.datasets.columns import PROVENANCE, SEALING, select_for
from postureops.datasets.decision_tables import complete
from postureops.datasets.model_tables import build_keypoints
from postureops.datasets.row_ids import name_assessments
from postureops.files import replacing
from postureops.grouping import gather, pack
from postureops.hashing import compute_id
from postureops.ledger.store import Entry
from postureops.measures.profiles import Profiles
from postureops.measures.recordings import measure_takes, merge_views
from postureops.tables import is_simulated
from postureops.vocabulary import INDICATORS
from postureops.workspace.folder import Workspace

_KEPT = ["cluster", "group", "simulated", *PROVENANCE, *SEALING]
_PART_OFFSET = 10**12  # keeps recordings' parts apart from quality rows'
_NOTHING = pa.table({"cluster": pa.array([], pa.large_string())})
Clusters = dict[str, list[Entry]]  # by a hash of their content


def compute_indicators(
    space: Workspace, files: list[Entry], profiles: Profiles, each_recording: bool = False
) -> pd.DataFrame:
    """A row for each exercise of each assessment with its views merged, or for each recording."""
    clusters = {
        compute_id(*sorted(file["sha256"] for file in cluster)): cluster
        for cluster in routing.cluster(routing.select(files, "keypoints"))
    }
    if not (clusters and len(found := _measure_cached(space, clusters, profiles))):
        return pd.DataFrame()
    takes = found.sort_by([(name, "ascending") for name in PROVENANCE]).to_pandas()
    takes.insert(0, "id", name_assessments(takes, space.settings.data.by_recording))
    takes["part"] += _PART_OFFSET
    takes["source"] = takes.groupby("id")["source"].transform("max")
    if not each_recording:
        is_alone = takes.groupby("id")["recording"].transform("nunique") == 1
        takes["recording"] = takes["recording"].where(is_alone)
    keys = ["id", "exercise", "recording"]
    return merge_views(takes.drop(columns=["cluster", "still", "track"]), keys, profiles)


def list_measurements(postures: pd.DataFrame) -> list[str]:
    names = list(postures.columns)
    if postures.empty:
        return []
    return ["measurement_version", *INDICATORS, *names[names.index("missing") + 1 :]]


def _measure_cached(space: Workspace, clusters: Clusters, profiles: Profiles) -> pa.Table:
    """Each owner has one cache file, which gains the clusters that it lacks."""
    owners = {key: files[0]["owner"] for key, files in clusters.items()}
    name = f"{compute_id(get_code_version(), profiles.by_name)}.arrow"
    paths = {owner: space.private / "features" / owner / name for owner in set(owners.values())}
    cached = {owner: _read_cache(path) for owner, path in paths.items()}
    known = {key for table in cached.values() for key in table["cluster"].to_pylist()}
    lacking = {
        key: clusters[key] for key in sorted(clusters.keys() - known, key=owners.__getitem__)
    }
    for new in _measure_clusters(space, lacking, profiles):
        whose = (owners[key] for key in new["cluster"].to_pylist())
        for owner, rows in gather(whose, range(len(new))).items():
            cached[owner] = _join([cached[owner], new.take(rows)])
            _write_cache(paths[owner], cached[owner])
    return _join(cached.values()).filter(pc.field("cluster").isin(list(clusters)))


def _measure_clusters(
    space: Workspace, clusters: Clusters, profiles: Profiles
) -> Iterator[pa.Table]:
    def load(keys: list[str]) -> tuple[pd.DataFrame, dict[str, str], Profiles]:
        homes = {take: key for key in keys for file in clusters[key] for take in file["takes"]}
        return (
            parquet_store.read_files(space, (file for key in keys for file in clusters[key])),
            homes,
            profiles,
        )

    sizes = (sum(file["rows"] for file in files) for files in clusters.values())
    batches = list(pack(clusters, sizes, parquet_store.BATCH_ROWS))
    return parallel.spread("Measuring indicators", _measure, map(load, batches), len(batches))


def _measure(rows: pd.DataFrame, homes: dict[str, str], profiles: Profiles) -> pa.Table:
    """`homes` names each take's cluster. The columns are the same whatever is in the batch."""
    frames = build_keypoints(rows, complete(pd.DataFrame()))
    frames = frames.assign(
        source=frames.groupby("id")["source"].transform("max"),
        cluster=frames["id"].map(homes),
        simulated=is_simulated(frames),
        nose_x=frames.get("nose_x", np.nan),
    )
    with progress.renamed(None):
        takes = measure_takes(select_for(frames, "quality", profiles), profiles, _KEPT)
    return pa.Table.from_pandas(takes, preserve_index=False) if len(takes) else _NOTHING


def _join(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables(list(filter(len, tables)) or [_NOTHING]).combine_chunks()


def _read_cache(path: Path) -> pa.Table:
    try:
        return pa.ipc.open_file(path.read_bytes()).read_all()
    except FileNotFoundError:
        return _NOTHING


def _write_cache(path: Path, takes: pa.Table) -> None:
    for outdated in set(path.parent.glob("[!.]*")) - {path}:
        outdated.unlink(missing_ok=True)
    with replacing(path) as partial, pa.ipc.new_file(str(partial), takes.schema) as file:
        file.write_table(takes)
