"""A workspace's deployments, with the daily schedule, served for `postureops up`."""

import asyncio
import sys
from datetime import timedelta
from typing import Any

from prefect import get_client
from prefect.runner import Runner
from prefect.schedules import Interval
from prefect.types.entrypoint import EntrypointType

from postureops.workspace import run_status
from postureops.workspace.folder import Workspace
from postureops_flows.daily import daily
from postureops_flows.retrain import retrain
from postureops_flows.score import score
from postureops_flows.study import study

_POLL_SECONDS, _AT_ONCE = 2, 3


async def serve(space: Workspace) -> None:
    """The workspace's id names them, so that several can share a server."""
    runner = Runner(
        f"postureops-{space.id}",
        query_seconds=_POLL_SECONDS,
        prefetch_seconds=0,
        limit=_AT_ONCE,
        pause_on_shutdown=True,
    )
    every_day = Interval(
        timedelta(1), anchor_date=run_status.find_last_due(space), timezone=space.settings.zone.key
    )
    flows: list[Any] = [daily, retrain, score, study]
    ids = [
        await runner.aadd_flow(
            flow,
            space.id,
            schedules=[every_day] * (flow is daily),
            parameters={"workspace": str(space.root)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in flows
    ]
    if run_status.has_missed_a_day(space):
        async with get_client() as client:
            await client.create_flow_run_from_deployment(ids[0], name="catching up")
    await runner.start()


if __name__ == "__main__":
    asyncio.run(serve(Workspace(sys.argv[1])))
