"""The ingest flow: read, validate, version."""

from typing import Any

from prefect import flow

from postureops.workspace.change import changing
from postureops.workspace.home import Workspace
from postureops.workspace.intake import Intake, RefusedError
from postureops.workspace.requests import read_request
from postureops_flows.tasks import WithheldError, run_task


@flow(name="ingest", persist_result=False)
def ingest(workspace: str, request: str) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Returns what became of each file, and why any was set aside.

    `request` is an id, because the paths behind it may hold people's names.
    """
    space, refused = Workspace(workspace), dict[str, str]()
    while True:
        with changing(space) as change:
            intake = Intake(change, read_request(space, request), refused)
            try:
                run_task("read and validate", intake.validate)
            except WithheldError as withheld:
                if not (intake.request.keep_going and isinstance(withheld.error, RefusedError)):
                    raise
                # What it has staged cannot be told from the rest, so they start again without it.
                refused[str(withheld.error.offer.path)] = str(withheld.error)
            else:
                return run_task("version", intake.commit), refused
