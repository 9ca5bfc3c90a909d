"""Running shards as Prefect tasks on a Dask cluster, which redoes what a lost worker had."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice, starmap
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect_dask.task_runners import DaskTaskRunner

from postureops import spreading
from postureops.errors import PostureopsError
from postureops.workspace.retrain_plan import get_code_version

_one_at_a_time = threading.Lock()  # torch's seed is the whole process's


class Parcel:
    """Shards on their way, or their outcome. Prefect neither looks inside it nor stores it."""

    def __init__(self, work: Callable[..., Any], shards: list[tuple[Any, ...]]) -> None:
        self.work, self.shards, self.code = work, shards, get_code_version()
        self.outcomes: list[Any] = []
        self.error: Exception | None = None


@task(name="shard", cache_policy=NO_CACHE, persist_result=False)
def _work_on(parcel: Any) -> Any:
    done = Parcel(parcel.work, [])
    try:
        if parcel.code != done.code:
            raise PostureopsError(f"a Dask worker has postureops {done.code}, not {parcel.code}")
        with _one_at_a_time:
            done.outcomes = list(starmap(parcel.work, parcel.shards))
    except Exception as error:  # its message may hold a name, so it goes back as a value
        done.error = error
    return done


@contextmanager
def join(address: str) -> Iterator[None]:
    """It connects at the first shard, so a run that has none needs no cluster."""
    logging.getLogger("distributed").setLevel(logging.ERROR)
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
            flying.append(runner.submit(_work_on, {"parcel": Parcel(work, part)}))
            while len(flying) > 2 * max(workers, 1):
                yield from _unpack(flying.popleft().result())
        while flying:
            yield from _unpack(flying.popleft().result())

    with ExitStack() as stack, spreading.spreading(spread):
        yield


def _unpack(parcel: Parcel) -> list[Any]:
    if parcel.error:
        raise parcel.error
    return parcel.outcomes
