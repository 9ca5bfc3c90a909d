"""The score flow: results for what is due, and a queue for what the models are unsure of."""

from collections import Counter

from prefect import flow

from postureops.workspace.home import Workspace
from postureops.workspace.score_plan import ScorePlan, plan_scoring, to_days
from postureops.workspace.scoring import Scoring
from postureops_flows.tasks import get_run_id, run_task


@flow(name="score", persist_result=False)
def score(workspace: str, date: str | None = None, since: str | None = None) -> dict[str, int]:
    """Returns how many results (`scored`) and queue items (`queued`) are new."""
    space = Workspace(workspace)
    counts: Counter[str] = Counter()
    with space.locked("data"):
        for plan in plan_scoring(space, to_days(date, since)):
            if not plan.is_done:
                counts.update(_score_model(plan))
    return dict(counts)


def _score_model(plan: ScorePlan) -> dict[str, int]:
    job = run_task(f"{plan.kind}: load the champion", lambda: Scoring(plan, get_run_id()))
    if plan.kind == "quality":
        run_task("quality: indicators", job.measure)
    return run_task(f"{plan.kind}: score", job.run)
