"""Keeping Blender's own output, which comes from C as well as Python, away from ours."""

import ctypes
import errno
import functools
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

_BAR = 30
# Into a file or a pipe Windows would write its local code page, which lacks most letters.
_ENCODING = "utf-8" if os.name == "nt" else None
_READER_GONE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


@dataclass
class Console:
    """The real standard output and standard error."""

    out: int
    err: int
    _bar: str = ""

    def say(self, text: str) -> None:
        self.clear_progress()
        _write(self.out, text)

    def warn(self, text: str) -> None:
        self.fail(f"warning: {text}")

    def fail(self, text: str) -> None:
        self.clear_progress()
        _write(self.err, f"poselab: {text}")

    def show_progress(self, done: int, total: int, seconds: float) -> None:
        """A bar, on a terminal only: in a log, the results themselves show the progress."""
        if total > 1 and os.isatty(self.err):
            left = f", about {seconds * (total - done) / done:.0f} s left" if done else ""
            self.clear_progress()
            self._bar = f"[{'#' * (_BAR * done // total):-<{_BAR}}] {done}/{total}{left}"
            _write(self.err, self._bar, end="")

    def clear_progress(self) -> None:
        if self._bar:
            _write(self.err, f"\r{' ' * len(self._bar)}\r", end="")
            self._bar = ""


def _write(descriptor: int, text: str, end: str = "\n") -> None:
    try:
        with _opened(descriptor) as stream:
            print(text, end=end, file=stream)
    except OSError as error:
        # A reader such as `head` may have gone; the files are still wanted.
        if error.errno not in _READER_GONE:
            raise


def _opened(descriptor: int) -> TextIO:
    return open(descriptor, "w", buffering=1, encoding=_ENCODING, errors="replace", closefd=False)


@functools.cache
def _chatter_stream(descriptor: int) -> TextIO:
    """It stays open, since a logger keeps the first stream that it sees."""
    return _opened(descriptor)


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
        # Python's streams may be a host's, or a Windows console's, which raise once they lead elsewhere.
        with redirect_stdout(_chatter_stream(1)), redirect_stderr(_chatter_stream(2)):
            try:
                yield console
            finally:
                _flush()
    finally:
        for saved, descriptor in ((console.out, 1), (console.err, 2)):
            os.dup2(saved, descriptor)
            os.close(saved)


@contextmanager
def output_as_errors() -> Iterator[None]:
    """Meanwhile standard output leads to standard error, unless Blender has already started."""
    if "bpy" in sys.modules or sys.stdout is None or sys.stderr is None:
        yield
        return
    _flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        _flush()
        os.dup2(saved, 1)
        os.close(saved)
