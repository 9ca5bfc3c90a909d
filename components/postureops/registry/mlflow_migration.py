"""Opening MLflow, and following a workspace to another path or to another MLflow."""

import sqlite3
from contextlib import closing

import pandas as pd

from postureops import progress
from postureops.errors import IntegrityError
from postureops.hashing import compute_id
from postureops.ledger.store import Entry
from postureops.registry import champions
from postureops.registry.mlflow_client import Registry
from postureops.workspace.folder import PRIVATE, Workspace

_PLACES = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_PARAMETERS = ("dataset", "dataset_version", "preset", "seed", "code_version", "gate", "device")


def open_registry(space: Workspace) -> Registry:
    """Open a workspace's MLflow, and bring it up to date if either of them has moved."""
    registry = Registry(space)
    if not space.settings.services.mlflow:
        _rewrite_paths(space)
    _adopt_models(registry)
    return registry


def _rewrite_paths(space: Workspace) -> None:
    """MLflow's are absolute, so a copy would otherwise write into the original's folder."""
    tail, here = f"/{PRIVATE}/artifacts", space.root.as_uri()
    with closing(sqlite3.connect(space.private / "mlflow.db", 120)) as database, database:
        places = [
            place for (place,) in database.execute("SELECT artifact_location FROM experiments")
        ]
        for old in {place.rpartition(tail)[0] for place in places if tail in place} - {here}:
            for table, column in _PLACES:
                database.execute(
                    f"UPDATE {table} SET {column} = replace({column}, ?, ?)",
                    (old + tail, here + tail),
                )


def _adopt_models(registry: Registry) -> None:
    """When the settings name another MLflow, register there what it lacks, under the same numbers.

    Each gets a new run with its settings, metrics and report. The old run stays where it was.
    """
    space, named = registry.space, registry.space.settings.services.mlflow
    place = compute_id(named) if named else "local"

    def find_last() -> str:
        last = space.ledger.find("registry", "mlflow")
        return last["place"] if last else "local" if (space.private / "artifacts").exists() else ""

    if find_last() == place:
        return
    with space.locked("mlflow"):
        if find_last() != place:
            models = sorted(space.ledger.latest("model"), key=lambda model: model["version"])
            for done, model in enumerate(models, 1):
                _adopt(registry, model)
                progress.report("Registering models in the new MLflow", done, len(models))
            with space.ledger.writing() as transaction:
                transaction.add(
                    *(promotion.become("moved") for promotion in space.ledger.latest("promotion"))
                )
                transaction.add(Entry("registry", "mlflow", "used", {"place": place}))


def _adopt(registry: Registry, model: Entry) -> None:
    space, kind, client = registry.space, model["model"], registry.client
    folder = champions.check_folder(space, model)
    known = {
        int(found.version): found.run_id
        for found in client.search_model_versions(f"name = '{model['name']}'")
    }
    if run_id := known.get(model["version"]):  # a killed move got this far, or it has moved back
        with registry.fetching(run_id, "model") as copy:
            packaged = champions.hash_folder(copy)
    else:
        parameters = {name: model[name] for name in (*_PARAMETERS, kind)}
        run_id = registry.start_run(
            kind, f"retrain {kind}", parameters, {"moved_from_run": model["run_id"]}
        )
        report = space.root / model["report"]
        registry.log(
            run_id,
            model["metrics"],
            pd.DataFrame(),
            {"report.html": report.read_bytes()} if report.exists() else {},
        )
        while (made := registry.register(kind, run_id, folder))[0] < model["version"]:
            client.delete_model_version(model["name"], str(made[0]))  # a number that was skipped
        if made[0] > model["version"]:
            raise IntegrityError(f"this MLflow has other versions of {model['name']}")
        registry.finish(run_id, {})
        packaged = made[1]
    if run_id != model["run_id"]:
        space.ledger.append(model.become(model.state, run_id=run_id, package_sha256=packaged))
