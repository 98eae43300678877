"""Keeping Blender's own output, which comes from C as well as Python, away from ours."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Console:
    """The real standard output and standard error."""

    out: int
    err: int

    def say(self, text: str) -> None:
        _write(self.out, text)

    def warn(self, text: str) -> None:
        _write(self.err, f"poselab: warning: {text}")


def _write(descriptor: int, text: str) -> None:
    # A reader such as `head` may have gone; the files are still wanted.
    with suppress(BrokenPipeError), open(descriptor, "w", errors="replace", closefd=False) as stream:
        print(text, file=stream)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    (ctypes.CDLL("ucrtbase") if os.name == "nt" else ctypes.CDLL(None)).fflush(None)


@contextmanager
def without_chatter() -> Iterator[Console]:
    """Discards all that is not written to the console. POSELAB_VERBOSE sends it to standard error."""
    _flush()
    console = Console(os.dup(1), os.dup(2))
    with Path(os.devnull).open("wb") as nowhere:
        for descriptor in (1, 2):
            os.dup2(console.err if os.environ.get("POSELAB_VERBOSE") else nowhere.fileno(), descriptor)
    try:
        # A host, such as Blender's console, may have put streams of its own in place of the real ones.
        with redirect_stdout(sys.__stdout__), redirect_stderr(sys.__stderr__):
            try:
                yield console
            finally:
                _flush()
    finally:
        for saved, descriptor in ((console.out, 1), (console.err, 2)):
            os.dup2(saved, descriptor)
            os.close(saved)
