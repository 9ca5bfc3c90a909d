"""Programs that run while their parent lives, so that not even `kill -9` leaves one behind."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path


def spawn(
    words: list[str],
    log: Path,
    environment: Mapping[str, str],
    listener: socket.socket | None = None,
    grace: float = 0,
) -> "subprocess.Popen[bytes]":
    """Run `python -m WORDS`, with the listener's number as its last word.

    Closing the process's `stdin` stops it and all that it has started, within `grace` seconds.
    """
    python, descriptors = [sys.executable, "-P", "-m"], [listener.fileno()] if listener else []
    command = [*python, __name__, str(grace), *python, *words, *map(str, descriptors)]
    with log.open("wb") as file:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=file, stderr=file, env=environment,
            pass_fds=descriptors, start_new_session=True,
        )  # fmt: skip


def _stop_with_parent(grace: float) -> None:
    sys.stdin.read()
    os.killpg(0, signal.SIGTERM)
    threading.Timer(grace, os.killpg, (0, signal.SIGKILL)).start()


if __name__ == "__main__":
    program = subprocess.Popen(sys.argv[2:], stdin=subprocess.DEVNULL, close_fds=False)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_stop_with_parent, args=[float(sys.argv[1])], daemon=True).start()
    program.wait()
    os.killpg(0, signal.SIGKILL)
