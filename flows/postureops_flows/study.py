"""The study flow: every arm under every seed, then one report."""

from functools import partial
from typing import Any

from prefect import flow

from postureops.training.study_runner import Studying
from postureops.workspace.folder import Workspace
from postureops_flows.orchestration.run_context import running
from postureops_flows.orchestration.tasks import get_run_id, run_task


@flow(name="study", persist_result=False)
def study(
    workspace: str,
    name: str,
    seeds: int = 5,
    dataset: str | None = None,
    changes: dict[str, Any] | None = None,
) -> dict[str, Any]:
    space = Workspace(workspace)
    with running(space, "study") as lines, space.locked("study"):
        job = run_task("load the dataset", partial(Studying, space, name, seeds, dataset, changes))
        job.registry.close_abandoned(job.study.kind, "KILLED", "study")
        try:
            job.start(get_run_id())
            for arm, seed in job.planned:
                run_task(f"{arm.name}, seed {seed}", partial(job.run, arm, seed))
            done = run_task("report", job.report)
            lines.append(f"{name} ran {len(job.trials)} trials; its report is {done['report']}.")
            return done
        finally:
            job.registry.close_abandoned(job.study.kind, "FAILED", "study")
