"""The champion's answers to rows that a program sends. Nothing is stored."""

from typing import Any

import pandas as pd
import torch

from postureops.bayes.model import Model
from postureops.datasets.columns import to_records
from postureops.errors import ConflictError
from postureops.readers.headers import name_columns
from postureops.readers.limits import check_shape
from postureops.registry.champions import get_served
from postureops.registry.model_store import load_model
from postureops.vocabulary import Kind
from postureops.workspace.folder import Workspace

_loaded: dict[Kind, tuple[str, Model]] = {}


def predict_rows(
    space: Workspace, kind: Kind, rows: list[dict[str, Any]]
) -> tuple[int, list[dict[str, Any]]]:
    """The champion's version and its answers, without the estimate where it abstains."""
    if not (champion := get_served(space, kind)):
        raise ConflictError(f"no {kind} model is being served")
    if kind not in _loaded or _loaded[kind][0] != champion["sha256"]:
        _loaded[kind] = champion["sha256"], load_model(space, champion)
    check_shape(len(rows), len(set[str]().union(*rows)))
    table = pd.DataFrame(rows)
    table.columns = name_columns(
        list(table.columns), {}, "keypoints" if kind == "posture" else kind
    )[1]
    torch.set_num_threads(1)  # on a busy machine, threads that wait for each other take 40x as long
    out = to_records(_loaded[kind][1].assess(table).round(4))
    causes = [row.pop("cause") for row in out]
    return champion["version"], [
        dict.fromkeys(row) | {"abstain": True, "reason": cause} if row["abstain"] else row
        for row, cause in zip(out, causes, strict=True)
    ]
