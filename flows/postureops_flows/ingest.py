"""The ingest flow: read, validate, version."""

from functools import partial
from typing import Any

from prefect import flow

from postureops.datasets import remote
from postureops.datasets.transaction import changing
from postureops.ingestion.pipeline import Intake, RefusedError
from postureops.ingestion.request import read_request
from postureops.workspace.folder import Workspace
from postureops_flows.orchestration.run_context import running
from postureops_flows.orchestration.tasks import WithheldError, run_task
from postureops_flows.orchestration.wording import count


@flow(name="ingest", persist_result=False)
def ingest(workspace: str, request: str) -> dict[str, Any]:
    """Returns what became of the `files`, why any were `refused`, and `warnings`.

    `request` is an id, because the paths behind it may hold people's names.
    """
    space, refused, warnings = Workspace(workspace), dict[str, str](), []
    with running(space, "ingest") as lines:
        remote.fetch_missing(space)
        while (files := _try_intake(space, request, refused)) is None:
            pass
        counts = {name: sum(file[name] for file in files) for name in ("accepted", "quarantined")}
        lines.append(f"{count(len(files), 'file')} read, and {len(refused):,} refused.")
        lines.append(
            f"{count(counts['accepted'], 'row')} accepted, and "
            f"{counts['quarantined']:,} quarantined."
        )
        if files and space.settings.data.remote:
            try:
                lines.append(
                    f"{count(run_task('push', partial(remote.push, space, True)), 'file')} pushed."
                )
            except WithheldError as withheld:
                lines.append("The push failed.")
                warnings.append(f"It is stored, but not pushed: {withheld.error}")
    return {"files": files, "refused": refused, "warnings": warnings}


def _try_intake(
    space: Workspace, request: str, refused: dict[str, str]
) -> list[dict[str, Any]] | None:
    """What a refused file has staged is mixed with the rest, so they start again without it."""
    with changing(space) as change:
        intake = Intake(change, read_request(space, request), refused)
        try:
            run_task("read and validate", intake.validate)
        except WithheldError as withheld:
            if not (intake.request.keep_going and isinstance(withheld.error, RefusedError)):
                raise
            refused[str(withheld.error.offer.path)] = str(withheld.error)
            return None
        return run_task("version", intake.commit)
