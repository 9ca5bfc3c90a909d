"""When the daily run retrains."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from postureops.audit.lineage import recall_plan
from postureops.registry.champions import is_outdated, is_paused
from postureops.training.plan import Plan, plan_retrain
from postureops.vocabulary import KINDS, Kind
from postureops.workspace.folder import Workspace


def list_due(space: Workspace, drift: Mapping[str, Mapping[str, Any]]) -> dict[Kind, str]:
    """The models to retrain, each with why. The gate still decides what is served."""
    plans = plan_retrain(space, KINDS, None, None, True) if space.settings.daily.retrain else []
    due = {
        plan.kind: _find_cause(plan, drift.get(plan.kind, {}))
        for plan in plans
        if not plan.skip_outcome()
    }
    return {kind: cause for kind, cause in due.items() if cause and not is_paused(space, kind)}


def _find_cause(plan: Plan, drift: Mapping[str, Any]) -> str:
    space, policy = plan.space, plan.space.settings.daily
    models = [model for model in space.ledger.history("model") if model["model"] == plan.kind]
    if not models:
        return "it has enough labels for a first model"
    if plan.is_tainted:
        return "its champion learnt from somebody who was erased"
    last = max(models, key=lambda model: model["version"])  # of equals, the first
    if plan.is_outdated and is_outdated(last):
        return "its champion learnt from an earlier release's measurements"
    new = plan.labels - recall_plan(space, last).labels
    is_serving = plan.champion and not plan.is_outdated
    if is_serving and datetime.now(UTC) - datetime.fromisoformat(last.at) < timedelta(
        policy.retrain_gap_days
    ):
        return ""
    if drift.get("drifted"):
        return "it has drifted"
    return (
        f"it has {new:,} new labels" if new >= (policy.retrain_labels if is_serving else 1) else ""
    )
