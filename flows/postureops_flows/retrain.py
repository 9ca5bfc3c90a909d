"""The retrain flow: features, training, grid search, calibration, evaluation, gate, registry."""

from functools import partial
from typing import Any, Literal

from prefect import flow

from postureops import progress
from postureops.datasets.remote import fetch_missing
from postureops.errors import InputError
from postureops.registry.mlflow_client import Registry
from postureops.registry.mlflow_migration import open_registry
from postureops.training.plan import Outcome, Plan, plan_retrain
from postureops.training.steps import Retraining, promote_identical
from postureops.vocabulary import KINDS, Kind
from postureops.workspace.folder import Workspace
from postureops.workspace.settings import gather_changes
from postureops_flows.orchestration.run_context import running
from postureops_flows.orchestration.tasks import WithheldError, get_run_id, run_task
from postureops_flows.orchestration.wording import tell_promotion


@flow(name="retrain", persist_result=False)
def retrain(
    workspace: str,
    models: tuple[Kind, ...] = KINDS,
    preset: Literal["default", "paper"] | None = None,
    seed: int | None = None,
    dataset: str | None = None,
    changes: dict[str, Any] | None = None,
    promote: bool = True,
) -> list[Outcome]:
    """`changes` alter the settings for this run, as in `{"quality": {"members": 3}}`."""
    space, changes = Workspace(workspace), gather_changes(preset, seed, changes or {})
    with running(space, "retrain") as lines, space.locked("retrain"):
        fetch_missing(space, every_version=dataset is not None)
        plans = run_task(
            "pin the dataset", lambda: plan_retrain(space, models, dataset, changes, promote)
        )
        with progress.step("Opening MLflow"):
            registry = open_registry(space)
            registry.mirror()
        outcomes = [plan.skip_outcome() or _retrain_model(plan, registry) for plan in plans]
        lines += [" ".join([tell_promotion(vars(one)), *one.reasons]) for one in outcomes]
        return outcomes


def _retrain_model(plan: Plan, registry: Registry) -> Outcome:
    registry.close_abandoned(plan.kind, "KILLED")
    if plan.twin and plan.awaits_promotion:
        return run_task(
            f"{plan.kind}: promote", partial(promote_identical, plan, plan.twin, registry)
        )
    job = Retraining(plan, registry, get_run_id())
    try:
        if plan.kind == "quality":
            run_task("quality: indicators", job.measure)
        if refusal := run_task(f"{plan.kind}: split", job.split):
            return refusal
        job.start()
        for name, stage in job.stages.items():
            run_task(f"{plan.kind}: {name}", stage)
        with progress.step(f"Registering {plan.kind}"):
            return run_task(f"{plan.kind}: register", job.register)
    except WithheldError as withheld:
        if not isinstance(withheld.error, InputError):
            raise
        return Outcome(plan.kind, None, False, [f"Not trained: {withheld.error}."])
    finally:
        registry.close_abandoned(plan.kind, "FAILED")
