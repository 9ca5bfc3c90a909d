"""Indicators from stored recordings, cached by content, settings and code."""

from pathlib import Path

import pandas as pd

from postureops import progress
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


def measure_postures(space: Workspace, files: list[Entry], profiles: Profiles) -> pd.DataFrame:
    """A row for each exercise of each assessment, with its views merged."""
    clusters, parts = uses.cluster(uses.select(files, "keypoints")), []
    for files in clusters:
        with progress.renamed(None):
            parts.append(_measure_cached(space, files, profiles))
        progress.report("Measuring indicators", len(parts), len(clusters))
    if not (parts := [part for part in parts if len(part)]):
        return pd.DataFrame()
    takes = pd.concat(parts).sort_values(PROVENANCE).reset_index(drop=True)
    ids = name_assessments(takes, space.settings.data.by_recording)
    takes = pd.concat([ids.rename("id"), takes.drop(columns=["still", "track"])], axis=1)
    takes["part"] += _PART_OFFSET
    takes["source"] = takes.groupby("id")["source"].transform("max")
    takes["recording"] = takes["recording"].where(
        takes.groupby("id")["recording"].transform("nunique") == 1
    )
    return merge_views(takes, ["id", "exercise"], profiles)


def list_measurements(postures: pd.DataFrame) -> list[str]:
    return (
        [*INDICATORS, *postures.columns[list(postures.columns).index("missing") + 1 :]]
        if len(postures)
        else []
    )


def _measure_cached(space: Workspace, files: list[Entry], profiles: Profiles) -> pd.DataFrame:
    """One cache file for a cluster, in its owner's folder; older ones for that cluster go."""
    content = compute_id(*sorted(file["sha256"] for file in files))
    folder: Path = space.private / "features" / files[0]["owner"]
    path = folder / f"{content}-{compute_id(get_code_version(), profiles.by_name)}.parquet"
    if path.exists():
        return pd.read_parquet(path, use_threads=False)
    frames = build_keypoints(store.read_files(space, files), complete(pd.DataFrame()))
    frames["source"] = frames.groupby("id")["source"].transform("max")
    takes = measure_takes(select_for(frames, "quality", profiles), profiles, _KEPT)
    for outdated in folder.glob(f"{content}-*"):
        outdated.unlink(missing_ok=True)
    write_atomically(path, takes.to_parquet(index=False))
    return takes
