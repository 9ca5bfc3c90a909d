"""The score flow: results for what is due, and a queue for what the models are unsure of."""

from collections import Counter
from functools import partial
from typing import Any

from prefect import flow

from postureops.datasets.remote import fetch_missing
from postureops.registry.promotion import mirror_aliases
from postureops.review.exports import export_results
from postureops.scoring.incremental import Scoring
from postureops.scoring.plan import ScorePlan, plan_scoring, to_days
from postureops.workspace.folder import Workspace
from postureops_flows.orchestration.run_context import running
from postureops_flows.orchestration.tasks import get_run_id, run_task
from postureops_flows.orchestration.wording import count


@flow(name="score", persist_result=False)
def score(workspace: str, date: str | None = None, since: str | None = None) -> dict[str, Any]:
    """Returns how many results (`scored`) and queue items (`queued`) are new, and `warnings`."""
    space = Workspace(workspace)
    counts: Counter[str] = Counter()
    with running(space, "score") as lines:
        fetch_missing(space)
        warnings = mirror_aliases(space)
        lines += warnings
        with space.locked("data"):
            for plan in plan_scoring(space, days := to_days(date, since)):
                if not plan.is_done:
                    counts.update(done := _score_model(plan))
                    model = plan.champion.key if plan.champion else f"With no {plan.kind} model, it"
                    lines.append(
                        f"{model} gave {count(done['scored'], 'new result')}, "
                        f"and queued {done['queued']:,}."
                    )
                run_task(f"{plan.kind}: report", partial(export_results, space, plan.kind, days))
    return {**counts, "warnings": warnings}


def _score_model(plan: ScorePlan) -> dict[str, int]:
    job = run_task(f"{plan.kind}: load the champion", lambda: Scoring(plan, get_run_id()))
    return run_task(f"{plan.kind}: score", job.run)
