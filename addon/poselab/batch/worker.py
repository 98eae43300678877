"""The inside of a worker process: a task on each line of standard input, its outcome on standard output."""

import json
import os
import signal
from dataclasses import asdict
from typing import NoReturn

from poselab.batch.tasks import Task, perform

MARK = b"poselab-outcome "
"""What tells an outcome from Blender's own output."""


def serve() -> NoReturn:
    # Blender's own handlers for a crash can hang, and so can its shutdown, which has nothing to save.
    for crash in (signal.SIGSEGV, signal.SIGABRT):
        signal.signal(crash, signal.SIG_DFL)
    outcomes = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        for line in os.fdopen(0, "rb", closefd=False):
            outcome = perform(Task(**json.loads(line)))
            outcomes.write(b"\n" + MARK + json.dumps(asdict(outcome)).encode() + b"\n")
            outcomes.flush()
    finally:
        os._exit(0)
