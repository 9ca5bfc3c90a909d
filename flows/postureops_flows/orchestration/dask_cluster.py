"""Running shards as Prefect tasks on a Dask cluster, which redoes what a lost worker had."""

import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from itertools import islice, starmap
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect_dask.task_runners import DaskTaskRunner

from postureops import parallel
from postureops.code_version import get_code_version
from postureops.errors import PostureopsError

_one_at_a_time = threading.Lock()  # torch's seed is the whole process's


class Parcel:
    """Shards on their way, or their outcome. Prefect neither looks inside it nor stores it."""

    def __init__(self, work: Callable[..., Any], shards: list[tuple[Any, ...]]) -> None:
        self.work, self.shards, self.code = work, shards, get_code_version()
        self.outcomes: list[Any] = []
        self.error: Exception | None = None

    def work_through(self) -> "Parcel":
        done = Parcel(self.work, [])
        try:
            if self.code != done.code:
                raise PostureopsError(f"a Dask worker has postureops {done.code}, not {self.code}")
            with _one_at_a_time:
                done.outcomes = list(starmap(self.work, self.shards))
        except Exception as error:  # its message may hold a name, so it goes back as a value
            done.error = error
        return done


@task(name="shard", cache_policy=NO_CACHE, persist_result=False)
def _work_on(parcel: Any) -> Any:
    return parcel.work_through()


@contextmanager
def join(address: str) -> Iterator[None]:
    """It connects at the first shard, so a run that has none needs no cluster."""
    logging.getLogger("distributed").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "Sending large graph")  # workers cannot read the workspace
    runners: list[Any] = []

    def connect() -> Any:
        try:
            if not runners:
                runners.append(stack.enter_context(DaskTaskRunner(address=address)))
            return runners[0], len(runners[0].client.nthreads())
        except OSError as error:
            raise PostureopsError(
                f"the Dask cluster at {address} does not answer: {error}"
            ) from None

    def spread(
        work: Callable[..., Any], shards: Iterable[tuple[Any, ...]], size: int
    ) -> Iterator[Any]:
        waiting, flying = iter(shards), deque[Any]()
        while part := list(islice(waiting, size)):
            runner, workers = connect()
            flying.append(copy_context().run(_submit, runner, Parcel(work, part)))
            while len(flying) > 2 * max(workers, 1):
                yield from _unpack(flying.popleft().result())
        while flying:
            yield from _unpack(flying.popleft().result())

    with ExitStack() as stack, parallel.spreading(spread):
        yield


def _submit(runner: Any, parcel: Parcel) -> Any:
    """As the flow's own task, or Prefect would send the calling one along, ledger and all."""
    TaskRunContext.__var__.set(None)  # type: ignore[arg-type]
    return runner.submit(_work_on, {"parcel": parcel})


def _unpack(parcel: Parcel) -> list[Any]:
    if parcel.error:
        raise parcel.error
    return parcel.outcomes
