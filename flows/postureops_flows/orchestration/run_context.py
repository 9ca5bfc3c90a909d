"""What surrounds every flow run: tidying up after dead ones, the cluster, and a summary."""

import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta

from prefect import get_client
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.states import Crashed

from postureops.errors import PostureopsError
from postureops.workspace import run_status
from postureops.workspace.folder import Workspace
from postureops_flows.orchestration.tasks import WithheldError, get_run_id

_RUNNING = {"type": {"any_": ["RUNNING", "PENDING", "CANCELLING"]}}
_UNLOCKED_START = timedelta(minutes=30)  # from a run's creation until it holds its lock
_SCRAP_SECONDS = 24 * 3600


@contextmanager
def running(space: Workspace, flow: str) -> Iterator[list[str]]:
    """Gives a list for the lines of the run's summary. Prefect keeps them, so they name nobody."""
    id, lines = get_run_id(), list[str]()
    (space.private / "runs").mkdir(exist_ok=True)
    with space.locked(f"runs/{id}"):
        try:
            _end_dead_runs(space)
            _remove_scraps(space)
            run_status.note_run(space, flow, id, "running", [])
            with _join_cluster(space) if space.settings.services.dask else nullcontext():
                yield lines
        except Exception as error:
            _note_failure(space, flow, lines, error)
            raise
        else:
            run_status.note_run(space, flow, id, "finished", lines)
        finally:
            (space.private / f"runs/{id}.lock").unlink(missing_ok=True)
            summary = "\n".join(f"- {line}" for line in lines or ["There was nothing to do."])
            create_markdown_artifact(
                f"# {flow.capitalize()}{' (simulated data)' * space.simulated}\n\n{summary}", flow
            )


def _join_cluster(space: Workspace) -> AbstractContextManager[None]:
    try:
        from postureops_flows.orchestration.dask_cluster import join
    except ModuleNotFoundError:
        raise PostureopsError("services.dask needs the `servers` extra of postureops") from None
    return join(space.settings.services.dask)


def _note_failure(space: Workspace, flow: str, lines: list[str], error: Exception) -> None:
    """Nobody watches a deployment's run, so its error is kept, and engineers are told of it."""
    from postureops.operations.notifications import tell_engineers

    context = FlowRunContext.get()
    cause = error.error if isinstance(error, WithheldError) else error
    is_deployed = bool(context and context.flow_run and context.flow_run.deployment_id)
    told = str(cause) if isinstance(cause, PostureopsError | OSError) else repr(cause)
    if not is_deployed and flow != "daily":
        told = "The error went to whoever started it."
    with suppress(OSError):  # a full disk may be the cause
        run_status.note_run(space, flow, get_run_id(), "failed", [*lines, told])
    lines.append("It failed; `postureops status` and the System page say more.")
    if is_deployed:
        with suppress(PostureopsError):
            tell_engineers(space, f"the {flow} run failed", f"The {flow} run failed.")


def _end_dead_runs(space: Workspace) -> None:
    crashed: State[None] = Crashed(
        message="Its process ended without a word. The next run has taken over."
    )
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate({"state": _RUNNING})
        ):
            lock = space.private / f"runs/{run.id}.lock"
            has_started = (
                lock.exists()
                or datetime.now(UTC) - (run.updated or datetime.now(UTC)) > _UNLOCKED_START
            )
            is_ours = run.parameters.get("workspace") == str(space.root)
            if (
                is_ours
                and has_started
                and str(run.id) != get_run_id()
                and not run_status.is_alive(space, str(run.id))
            ):
                tasks = TaskRunFilter.model_validate(
                    {"state": _RUNNING, "flow_run_id": {"any_": [run.id]}}
                )
                for task in client.read_task_runs(task_run_filter=tasks):
                    client.set_task_run_state(task.id, crashed, force=True)
                client.set_flow_run_state(run.id, crashed, force=True)
                lock.unlink(missing_ok=True)


def _remove_scraps(space: Workspace) -> None:
    """What killed commands left half written."""
    for pattern in ("tmp*", "runs/*.lock", "*.partial", "*/*.partial", "../reports/**/*.partial"):
        for path in space.private.glob(pattern):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _SCRAP_SECONDS and not run_status.is_alive(
                    space, path.stem
                ):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
