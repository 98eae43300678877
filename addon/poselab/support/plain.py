"""Plain data: its way to the core, checks of arguments, and the words for them."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from poselab.errors import PoseLabError

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]
Reply = dict[str, Any]
Names = str | Sequence[str]
Point = str | Sequence[float]
"""A point's name, or [x, y, z] in cm."""


def to_json(value: Any, what: str = "An argument") -> str:
    """JSON text. Arrays and sets become lists, and paths become strings."""
    try:
        return _ENCODER.encode(value)
    except ValueError as error:
        raise PoseLabError(f"{what} is NaN or infinite, or contains itself. Give finite numbers.") from error
    except (TypeError, RecursionError) as error:
        raise PoseLabError(f"{what} is not plain data: {error}.") from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    return sorted(value) if isinstance(value, set | frozenset) else list(value)


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False)


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def is_finite_number(value: Any) -> bool:
    plain = value.item() if isinstance(value, np.number) else value
    # Unlike isfinite, a comparison takes a whole number of any length.
    return isinstance(plain, int | float) and not isinstance(plain, bool) and abs(plain) <= sys.float_info.max


def number(value: Any, name: str) -> float:
    if not is_finite_number(value):
        raise PoseLabError(f"'{name}' must be a finite number, not {value!r}.")
    return float(value)


def unknown(kind: str, name: object, known: Sequence[str]) -> PoseLabError:
    choices = f"Use one of: {', '.join(known)}." if known else "There are none."
    return PoseLabError(f"Unknown {kind} {name!r}. {choices}")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
