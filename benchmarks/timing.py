"""Wall and CPU time, as every benchmark takes it."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

Say = Callable[[str], None]


class Time(NamedTuple):
    """Seconds. CPU time is that of all threads."""

    wall: float
    cpu: float


def timed(work: Callable[[], object]) -> Time:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return Time(time.perf_counter() - wall, time.process_time() - cpu)


def median(times: Iterable[Time]) -> Time:
    return Time(*map(statistics.median, zip(*times, strict=True)))


def median_time(work: Callable[[], object], rounds: int) -> Time:
    return median(timed(work) for _ in range(rounds))


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
