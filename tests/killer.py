"""Runs commands in forks of one warm process, and kills each with SIGKILL at its Nth write.

It reads lines of JSON, [N, word...], and answers each with [exit status, writes seen].
"""

import json
import mmap
import os
import signal
import struct
import sys

import sqlalchemy as sa

import postureops_flows.cli

counter = mmap.mmap(-1, 8)


def run(limit, words):
    def tick(*_):
        (seen,) = struct.unpack("q", counter)
        counter[:] = struct.pack("q", seen + 1)
        if seen + 1 == limit:
            os.kill(os.getpid(), signal.SIGKILL)

    def watch(event, arguments):
        # MLflow copies hundreds of source files, which would draw nearly every kill.
        is_write = event in ("os.rename", "os.remove", "os.mkdir") or (
            event == "open" and arguments[2] & os.O_CREAT
        )
        if (
            is_write
            and "/code/" not in str(arguments[0])
            and not str(arguments[0]).endswith((".py", ".pyc", ".lock"))
        ):
            tick()

    sys.addaudithook(watch)
    sa.event.listen(sa.Engine, "commit", tick)  # which comes just before one
    sa.event.listen(sa.Engine, "after_cursor_execute", lambda *a: a[2][:6] == "INSERT" and tick())
    sa.event.listen(sa.Pool, "checkin", lambda *_: words[2:4] == ["review", "decide"] and tick())
    os.dup2(2, 1)
    postureops_flows.cli.app(words, standalone_mode=False)


if __name__ == "__main__":
    import torch

    import postureops.datasets.dvc_repo
    import postureops.training.steps  # noqa: F401
    import postureops_flows.daily
    import postureops_flows.ingest

    torch.optim.AdamW([torch.zeros(1)])
    for line in sys.stdin:
        counter[:] = bytes(8)
        limit, *words = json.loads(line)
        if not (child := os.fork()):
            try:
                run(limit, words)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(json.dumps([status, *struct.unpack("q", counter)]), flush=True)
