"""Worker processes. One that crashes or hangs takes only its present file with it, and is replaced."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import bpy

import poselab
from poselab.batch.tasks import Outcome, Task
from poselab.batch.worker import MARK
from poselab.errors import PoseLabError
from poselab.support.files import scratch_folder

_SERVE = "from poselab.batch.worker import serve; serve()"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _command() -> list[str]:
    """Another Blender like this one: the program, or Python with the bpy module."""
    if not bpy.app.binary_path:
        return [sys.executable, "-P", "-c", _SERVE]
    options = ["--background", "--disable-autoexec", "--disable-crash-handler", "--python-use-system-env"]
    options += ["--factory-startup"] * bpy.app.factory_startup
    return [bpy.app.binary_path, *options, "--python-exit-code", "2", "--python-expr", _SERVE]


def _environment(jobs: int, scratch: str) -> dict[str, str]:
    paths, environment = [str(Path(poselab.__file__).parents[1])], dict(os.environ)
    if bpy.app.binary_path:
        # They are meant for some other Python, and Blender heeds them only for the sake of ours.
        environment.pop("PYTHONHOME", None)
        environment["PYTHONNOUSERSITE"] = "1"
    else:
        paths += filter(None, [environment.get("PYTHONPATH")])
    environment.setdefault("RAYON_NUM_THREADS", str(max(1, cores() // jobs)))
    return environment | {"PYTHONPATH": os.pathsep.join(paths)} | dict.fromkeys(("TMPDIR", "TEMP"), scratch)


class _Worker:
    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self._command, self._environment = command, environment
        self._process: subprocess.Popen[bytes] | None = None
        self._is_dismissed = False

    def perform(self, task: Task, timeout: float) -> Outcome:
        process = self._process = self._process if self._is_alive() else self._start()
        assert process
        assert process.stdin
        assert process.stdout
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            process.kill()

        timer = threading.Timer(0 if self._is_dismissed else timeout, give_up)
        timer.start()
        try:
            with suppress(OSError):
                process.stdin.write(json.dumps(asdict(task)).encode() + b"\n")
                process.stdin.flush()
            for line in process.stdout:
                if line.startswith(MARK) and line.endswith(b"\n"):
                    return Outcome(**json.loads(line.removeprefix(MARK)))
            code = process.wait()
        finally:
            timer.cancel()
        self.close()
        if is_late.is_set():
            return Outcome(
                error=f"{task.rig} was stopped after {timeout:g} s. Raise --timeout if it is large."
            )
        cause = (signal.strsignal(-code) if code < 0 else None) or f"exit code {code}"
        return Outcome(
            error=f"Blender crashed on {task.rig} ({cause}). The file may be damaged, or memory ran out; "
            "set POSELAB_VERBOSE=1 for Blender's own output."
        )

    def _is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def _start(self) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                self._command, env=self._environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        except OSError as error:
            raise PoseLabError(f"Cannot start a worker with {self._command[0]}: {error.strerror}.") from error

    def dismiss(self) -> None:
        """Ends the process from another thread, whatever it is doing."""
        self._is_dismissed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def outcomes(tasks: Sequence[Task], jobs: int, timeout: float) -> Iterator[tuple[int, Outcome]]:
    """Each task's place in the list with its outcome, as they finish."""
    jobs = max(1, min(jobs, len(tasks)))
    with scratch_folder() as scratch:
        workers = [_Worker(_command(), _environment(jobs, str(scratch))) for _ in range(jobs)]
        idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for worker in workers:
            idle.put(worker)

        def perform(task: Task) -> Outcome:
            worker = idle.get()
            try:
                return worker.perform(task, timeout)
            finally:
                idle.put(worker)

        threads = ThreadPoolExecutor(jobs)
        try:
            places = {threads.submit(perform, task): place for place, task in enumerate(tasks)}
            for future in as_completed(places):
                yield places[future], future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.dismiss()
            threads.shutdown()
            for worker in workers:
                worker.close()
