"""Running the library's steps as Prefect tasks, without handing Prefect any data."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar
from uuid import UUID

from prefect import get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.logging.handlers import APILogWorker
from prefect.runtime import flow_run

from postureops.errors import InputError, PostureopsError

T = TypeVar("T")

_DRAIN_SECONDS = 10
_started: ContextVar[list[str]] = ContextVar("started")


class WithheldError(PostureopsError):
    """Stands in for an error whose message may hold names, which Prefect would store."""

    def __init__(self, error: Exception) -> None:
        kind = (
            "its input was refused"
            if isinstance(error, InputError)
            else f"it broke ({type(error).__name__})"
        )
        super().__init__(f"The step stopped: {kind}. The details went to whoever started it.")
        self.error = error


def run_task(name: str, step: Callable[[], T]) -> T:
    """What the step reads and returns stays in this process."""
    outcome: list[T] = []

    def call() -> None:
        try:
            return outcome.append(step())
        except Exception as error:
            withheld = WithheldError(error)
        raise withheld

    _started.get([]).append(get_run_id())
    task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)(call)()
    return outcome[0]


def get_run_id() -> str:
    return str(flow_run.get_id())


def run_flow(flow: Callable[..., T], **parameters: Any) -> T:
    """Run a flow here, raise its real error, and wait until the server has its whole history."""
    started: list[str] = []
    token = _started.set(started)
    try:
        return flow(**parameters)
    except WithheldError as withheld:
        raise withheld.error from None
    finally:
        _started.reset(token)
        _drain(started)


def check_server(seconds: float) -> str:
    """Why the server does not answer, or nothing."""
    with get_client({"timeout": seconds}, sync_client=True) as client:
        problem = client.api_healthcheck()
    return str(problem or "") or type(problem).__name__ * bool(problem)


def _drain(started: list[str]) -> None:
    """Task runs reach the server as events, some time after they end."""
    APILogWorker.drain_all()
    runs = FlowRunFilter(id=FlowRunFilterId(any_=[UUID(id) for id in set(started)]))
    deadline = time.monotonic() + _DRAIN_SECONDS
    with get_client(sync_client=True) as client:
        while started and time.monotonic() < deadline:
            tasks = client.read_task_runs(flow_run_filter=runs)
            if sum(bool(task.state and task.state.is_final()) for task in tasks) >= len(started):
                return
            time.sleep(0.05)
