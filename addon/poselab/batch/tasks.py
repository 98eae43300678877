"""One rig's share of a batch, as plain data that can go to another process and back."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

from poselab.errors import PoseLabError, PoseLabWarning, RefusedWriteError, unexpected
from poselab.support.plain import Reply


@dataclass(frozen=True)
class Task:
    rig: str
    function: str
    """As `module:name`. It is called with the rig and the options."""
    options: Reply

    @classmethod
    def calling(cls, function: Callable[[str, Reply], Reply], rig: str, options: Reply) -> "Task":
        return cls(rig, f"{function.__module__}:{function.__name__}", options)


@dataclass(frozen=True)
class Outcome:
    reply: Reply | None = None
    error: str = ""
    was_refused: bool = False
    """The error is a write that failed its proof, not a bad input."""
    warnings: list[str] = field(default_factory=list)


def perform(task: Task) -> Outcome:
    module, _, name = task.function.partition(":")
    reply, message, was_refused = None, "", False
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PoseLabWarning)
        try:
            reply = getattr(import_module(module), name)(task.rig, task.options)
        except PoseLabError as error:
            message, was_refused = str(error), isinstance(error, RefusedWriteError)
        except Exception as error:
            message = unexpected(error)
    own = dict.fromkeys(str(warning.message) for warning in caught if warning.category is PoseLabWarning)
    return Outcome(reply, " ".join(message.splitlines()), was_refused, list(own))
