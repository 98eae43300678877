"""The inside of a worker process: a task on each line of standard input, its outcome on standard output."""

import json
import os
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import NoReturn

from poselab.batch.tasks import Task, perform

MARK = b"poselab-outcome "
"""What tells an outcome from Blender's own output."""
_HEARTBEAT_S = 0.5


def serve() -> NoReturn:
    # Blender's own handlers for a crash can hang, and so can its shutdown, which has nothing to save.
    for crash in (signal.SIGSEGV, signal.SIGABRT):
        signal.signal(crash, signal.SIG_DFL)
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    turn = threading.Lock()

    def send(line: bytes) -> None:
        with turn:
            outcomes.write(line + b"\n")
            outcomes.flush()

    threading.Thread(target=_end_with_parent, args=[send], daemon=True).start()
    try:
        for line in os.fdopen(0, "rb", closefd=False):
            outcome = perform(Task(**json.loads(line)))
            send(b"\n" + MARK + json.dumps(asdict(outcome)).encode())
    finally:
        os._exit(0)


def _end_with_parent(send: Callable[[bytes], None]) -> NoReturn:
    """Writing fails once nobody is left to read. Waiting on the input would stall imports on Windows."""
    try:
        while True:
            time.sleep(_HEARTBEAT_S)
            send(b"")
    finally:
        os._exit(1)
