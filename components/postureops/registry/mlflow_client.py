"""MLflow: runs, registered versions, and the `champion` alias that mirrors the ledger."""

import logging
import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from mlflow.entities import Dataset, DatasetInput, Metric, Param
from mlflow.exceptions import MlflowException

import postureops
from postureops.errors import IntegrityError
from postureops.files import write_atomically
from postureops.ledger.store import Entry
from postureops.registry.champions import ALIAS, get_registered_name, hash_folder
from postureops.workspace.folder import Workspace, to_sqlite_url

_REQUIREMENTS = ("numpy", "pandas", "safetensors", "scipy", "torch")
_MAX_PARAMETER = 6000


class Registry:
    """A workspace's MLflow. Get one from `open_registry`, which also follows a move."""

    def __init__(self, space: Workspace) -> None:
        os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
        logging.getLogger("mlflow").setLevel(logging.ERROR)
        self.space, self.uri = space, space.tracking_uri
        if not space.settings.services.mlflow:
            self._create_database()
        self.client = mlflow.MlflowClient(self.uri, self.uri)

    def start_run(
        self, kind: str, name: str, parameters: Mapping[str, Any], tags: Mapping[str, str]
    ) -> str:
        marked, dataset = {**tags, "simulated": str(self.space.simulated)}, parameters["dataset"]
        run = self.client.create_run(self._get_experiment(kind), tags=marked, run_name=name)
        flat = pd.json_normalize(dict(parameters)).iloc[0].to_dict()
        self.client.log_batch(
            run.info.run_id,
            params=[Param(str(k), str(v)[:_MAX_PARAMETER]) for k, v in flat.items()],
        )
        self.client.log_inputs(
            run.info.run_id, [DatasetInput(Dataset("data", dataset, "dvc", "data.dvc"))]
        )
        return str(run.info.run_id)

    def log(
        self,
        run_id: str,
        metrics: Mapping[str, float],
        curves: pd.DataFrame,
        files: Mapping[str, bytes],
    ) -> None:
        now = int(1000 * time.time())
        points = [(name, value, 0) for name, value in metrics.items()]
        points += [
            (name, row[name], int(row["step"]))
            for row in curves.to_dict("records")
            for name in ("loss", "held_out")
        ]
        self.client.log_batch(
            run_id,
            [
                Metric(name, value, now, step)
                for name, value, step in points
                if math.isfinite(value)
            ],
        )
        with tempfile.TemporaryDirectory(dir=self.space.private) as scratch:
            for name, content in files.items():
                Path(scratch, name).write_bytes(content)
            self.client.log_artifacts(run_id, scratch)

    def register(self, kind: str, run_id: str, folder: Path) -> tuple[int, str]:
        """Log a model with the code that runs it. Returns its version, and the hash of both."""
        with tempfile.TemporaryDirectory(dir=self.space.private) as scratch:
            package = Path(postureops.__file__).parent
            mlflow.pyfunc.save_model(
                f"{scratch}/model",
                python_model=str(package / "registry/pyfunc.py"),
                artifacts={"model": str(shutil.copytree(folder, f"{scratch}/saved"))},
                code_paths=[str(package)],
                pip_requirements=[
                    f"{name}=={version(name).partition('+')[0]}" for name in _REQUIREMENTS
                ],
            )
            self.client.log_artifacts(run_id, f"{scratch}/model", "model")
            packaged = hash_folder(Path(scratch, "model"))
        name = get_registered_name(self.space, kind)
        if not self.client.search_registered_models(f"name = '{name}'"):
            self.client.create_registered_model(name)
        source = f"{self.client.get_run(run_id).info.artifact_uri}/model"
        return int(self.client.create_model_version(name, source, run_id).version), packaged

    @contextmanager
    def fetching(self, run_id: str, artifact: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.space.private) as scratch:
            try:
                path = self.client.download_artifacts(run_id, artifact, scratch)
            except (MlflowException, OSError):
                raise IntegrityError(f"MLflow's run {run_id} has no {artifact}") from None
            yield Path(path)

    def check(self, model: Entry) -> Iterator[str]:
        """How MLflow's version differs from the ledger's record."""
        what, run_id = f"MLflow's copy of model {model.key}", model["run_id"]
        try:
            registered = self.client.get_model_version(model["name"], str(model["version"]))
            if registered.source != f"{self.client.get_run(run_id).info.artifact_uri}/model":
                yield f"{what} points to another run"
            with self.fetching(run_id, "model") as copy:
                found = {"sha256": copy / "artifacts/saved", "package_sha256": copy}
                if any(hash_folder(found[n]) != model[n] for n in found if n in model.payload):
                    yield f"{what} was altered"
        except (MlflowException, IntegrityError):
            yield f"{what} is missing"

    def finish(self, run_id: str, tags: Mapping[str, str]) -> None:
        for name, value in tags.items():
            self.client.set_tag(run_id, name, value)
        self.client.set_terminated(run_id)

    def close_abandoned(self, kind: str, status: str, flow: str = "retrain") -> None:
        """End the runs of broken flows, and drop versions that never reached the ledger.

        The caller holds that flow's lock, so none of its runs is alive.
        """
        recorded = {entry["run_id"] for entry in self.space.ledger.latest("model")}
        query = f"attributes.status = 'RUNNING' and tags.flow = '{flow}'"
        for run in self.client.search_runs([self._get_experiment(kind)], query):
            if (run_id := run.info.run_id) not in recorded:
                for orphan in self.client.search_model_versions(f"run_id = '{run_id}'"):
                    self.client.delete_model_version(orphan.name, orphan.version)
            self.client.set_terminated(run_id, "FINISHED" if run_id in recorded else status)

    def mirror(self) -> list[str]:
        """Move the alias for each promotion that is not mirrored yet; report any moved by hand."""
        warnings = []
        with self.space.locked("alias"):
            for promotion in self.space.ledger.latest("promotion"):
                name, wanted = get_registered_name(self.space, promotion.key), promotion["version"]
                if promotion.state != "mirrored":
                    self.client.set_registered_model_alias(name, ALIAS, str(wanted))
                    with self.space.ledger.writing() as transaction:
                        if self.space.ledger.find("promotion", promotion.key) == promotion:
                            transaction.add(promotion.become("mirrored"))
                    continue
                registered = self.client.search_registered_models(f"name = '{name}'")
                found = (
                    self.client.get_registered_model(name).aliases.get(ALIAS)
                    if registered
                    else None
                )
                if str(found) != str(wanted):
                    warnings.append(
                        f"MLflow's alias {name}@{ALIAS} was moved by hand to {found or 'nothing'}. "
                        f"The ledger names version {wanted}, and that is the one served."
                    )
        return warnings

    def _get_experiment(self, kind: str) -> str:
        name = get_registered_name(self.space, kind)
        if experiment := self.client.get_experiment_by_name(name):
            return str(experiment.experiment_id)
        served = self.uri.startswith("http")
        location = None if served else (self.space.private / "artifacts" / kind).as_uri()
        return str(self.client.create_experiment(name, location))

    def _create_database(self) -> None:
        """Under a lock and another name, because creators race and a killed one leaves half."""
        database, draft = self.space.private / "mlflow.db", self.space.private / "mlflow.draft"
        with self.space.locked("mlflow"):
            if not database.exists():
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                mlflow.MlflowClient(to_sqlite_url(draft / "mlflow.db")).search_experiments()
                write_atomically(database, (draft / "mlflow.db").read_bytes())
                shutil.rmtree(draft)
