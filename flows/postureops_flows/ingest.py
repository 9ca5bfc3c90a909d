"""The ingest flow: read, validate, version."""

from typing import Any

from prefect import flow

from postureops.workspace.change import changing
from postureops.workspace.home import Workspace
from postureops.workspace.intake import Intake
from postureops.workspace.requests import read_request
from postureops_flows.tasks import run_task


@flow(name="ingest", persist_result=False)
def ingest(workspace: str, request: str) -> list[dict[str, Any]]:
    """`request` is an id, because the paths behind it may hold people's names."""
    space = Workspace(workspace)
    with changing(space) as change:
        offers, options = read_request(space, request)
        intake = Intake(change, options)
        run_task("read and validate", lambda: intake.validate(offers))
        return run_task("version", intake.commit)
