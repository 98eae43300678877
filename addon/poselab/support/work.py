"""Long work that shows its progress and can be stopped, while only the main thread touches Blender.

Such work is a coroutine. `finish` runs one to its end. A `Job` runs it in turns, between which Blender has
control; meanwhile the core computes on a Rust thread.
"""

import math
import time
from collections.abc import Callable, Coroutine, Generator
from dataclasses import dataclass
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, Generic, ParamSpec, TypeVar

from poselab import _core

T = TypeVar("T")
P = ParamSpec("P")
Steps = Coroutine[Any, Any, T]

# How long the main thread works before the window gets a turn.
_TURN_S = 0.2


@dataclass
class _Pause:
    """What a coroutine tells its driver, which answers with the time at which to pause next."""

    task: "_core.Task[Any] | None" = None
    share: float | None = None
    stage: tuple[str, int, int] | None = None

    def __await__(self) -> Generator["_Pause", float, float]:
        return (yield self)


async def compute(task: "_core.Task[T]") -> T:
    await _Pause(task=task)
    return task.result()


async def pause(share: float) -> float:
    """Gives the window a turn if one is due, and returns the `time.monotonic` of the next."""
    return await _Pause(share=share)


async def stage(label: str, done: int = 0, total: int = 1) -> None:
    """Says what comes next, and after how many of its like."""
    await _Pause(stage=(label, done, total))


def finish(steps: Steps[T]) -> T:
    try:
        steps.send(None)
        while True:
            steps.send(math.inf)
    except StopIteration as end:
        result: T = end.value
        return result


def tool(steps: Callable[P, Steps[T]]) -> Callable[P, T]:
    """Makes a plain method of a coroutine, which `call` can still run in turns."""

    @wraps(steps)
    def at_once(*args: P.args, **kwargs: P.kwargs) -> T:
        return finish(steps(*args, **kwargs))

    return at_once


async def call(method: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    steps = getattr(method, "__wrapped__", None)
    if not iscoroutinefunction(steps):
        return method(*args, **kwargs)
    result: T = await steps(method.__self__, *args, **kwargs)  # type: ignore[attr-defined]
    return result


class Job(Generic[T]):
    def __init__(self, steps: Steps[T]) -> None:
        self.result: T | None = None
        self._steps = steps
        self._last: _Pause | None = None
        self._stage = ("", 0, 1)

    def advance(self) -> bool:
        """Takes the work further, and says whether it has finished. Its errors are raised here."""
        deadline = time.monotonic() + _TURN_S
        while not (self._last and self._last.task and self._last.task.is_running):
            try:
                self._last = last = self._steps.send(self._last and deadline)
            except StopIteration as end:
                self.result = end.value
                return True
            self._stage = last.stage or self._stage
            if last.task:
                last.task.start()
            if time.monotonic() >= deadline:
                break
        return False

    @property
    def label(self) -> str:
        label, done, total = self._stage
        return f"{label} {done + 1}/{total}" if total > 1 else label

    @property
    def share(self) -> float:
        """How much of the present stage is done."""
        last, (_, done, total) = self._last, self._stage
        return (done + ((last and (last.task.share if last.task else last.share)) or 0.0)) / total

    def close(self) -> None:
        """Stops whatever is still running. The work takes back what it has begun."""
        if self._last and self._last.task:
            self._last.task.stop()
        self._steps.close()
