"""Training a model again from its recorded data and settings."""

import tempfile
from pathlib import Path
from typing import Any

import torch

from postureops.audit import lineage
from postureops.bayes.storage import WEIGHTS
from postureops.code_version import get_code_version, list_libraries
from postureops.errors import ConflictError
from postureops.ledger.store import Entry
from postureops.registry import champions
from postureops.training.table import load_training_table, measure_plan
from postureops.workspace.folder import Workspace


def reproduce(space: Workspace, model: Entry) -> dict[str, Any]:
    """Says whether the weights are the same to the byte. Nothing is registered."""
    for erasure in lineage.list_erasures(space, model.key):
        raise ConflictError(
            f"{model.key} cannot be rebuilt: erasure {erasure['erasure']}, "
            f"of {str(erasure['at'])[:10]}, took some of its data"
        )
    recorded = champions.check_folder(space, model) / WEIGHTS
    plan, threads = lineage.recall_plan(space, model), torch.get_num_threads()
    data = load_training_table(plan, measure_plan(plan))
    if model["device"] == "cpu":
        data.settings["schedule"] = data.settings["schedule"] | {"device": "cpu"}
    torch.set_num_threads(model.payload.get("threads", threads))  # sums depend on their order
    try:
        rebuilt = (training := data.plan_training(plan)).run()
    finally:
        torch.set_num_threads(threads)
    with tempfile.TemporaryDirectory(dir=space.private) as scratch:
        rebuilt.save(scratch)
        weights = Path(scratch, WEIGHTS).read_bytes()
    then = {name: model[name] for name in ("code_version", "device")} | model["libraries"]
    now = {"code_version": get_code_version(), "device": training.device.type} | list_libraries()
    return {
        "model": plan.kind,
        "version": model["version"],
        "identical": weights == recorded.read_bytes(),
        "changed": {
            name: [then[name], now.get(name)] for name in then if then[name] != now.get(name)
        },
    }
