"""Work in a Blender of its own. The caller must not import bpy, as a child could then not import it."""

import multiprocessing
import pkgutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any


class Remote:
    """Stands for an object in another process. Each call waits for its answer."""

    def __init__(self, pool: ProcessPoolExecutor, name: str, args: tuple[Any, ...]) -> None:
        self._submit = partial(pool.submit, _call, name, args)

    def __getattr__(self, method: str) -> Any:
        return lambda *args, **named: self._submit(method, *args, **named).result()


@contextmanager
def started(name: str, *args: Any) -> Iterator[Remote]:
    """`name` is a module, or a `module:Class` that is made from `args`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield Remote(pool, name, args)


@cache
def _target(name: str, args: tuple[Any, ...]) -> Any:
    found = pkgutil.resolve_name(name)
    return found(*args) if callable(found) else found


def _call(name: str, made_from: tuple[Any, ...], method: str, /, *args: Any, **named: Any) -> Any:
    from poselab.support.chatter import without_chatter

    with without_chatter():
        return getattr(_target(name, made_from), method)(*args, **named)
