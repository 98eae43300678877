"""What `check` and `mend` share: many rigs, worked on apart, and gathered into one report."""

import json
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from poselab.batch import pool, report
from poselab.batch.inputs import Input, shard_of
from poselab.batch.junit import junit_of
from poselab.batch.page import page_of
from poselab.batch.tasks import Outcome, Task, perform
from poselab.cli import settings
from poselab.cli.command import PACK_HELP, RIG_HELP, refuse_overwriting
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.support.chatter import Console
from poselab.support.files import full_path, write_whole
from poselab.support.plain import Reply

# Each worker is a Blender, with a few hundred MB of its own.
_MOST_USUAL_JOBS = 4
_NO_ARMS = "No arms found"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("rig", metavar="RIG", nargs="*", help=f"{RIG_HELP}, or a folder of them")
    add("--pack", metavar="FOLDER", action="append", default=[], help=f"{PACK_HELP}; may be repeated")
    settings.add_arguments(parser)
    add("--clip", metavar="NAME", action="append", default=[], help="may be repeated (default: all)")
    add(
        "--fail-on",
        choices=("warning", "error"),
        default="warning",
        help="the least severity that fails (default: warning, so any finding)",
    )
    add("--warnings", action="store_true", help="list every finding, not only the worst causes")
    add("--json", metavar="F", help="write the report as JSON")
    add("--junit", metavar="F", help="write the report as JUnit XML")
    add("--html", metavar="F", help="write the report as one page, with timelines and pictures")
    add(
        "--movies",
        action="store_true",
        help="with --html, add a movie of each clip that has errors or was mended",
    )
    add("--jobs", "-j", metavar="N", type=int, help="worker processes (default: one for each core, up to 4)")
    add("--shard", metavar="I/N", help="take only every Nth rig, from the Ith on")
    add("--timeout", metavar="SECONDS", type=float, help="the most that one rig may take (default: 1800)")


def lab_for(options: Reply) -> Lab:
    return Lab(options["rigs"], options["out_dir"])


class Gate:
    def __init__(
        self, arguments: Namespace, inputs: Sequence[Input], other_files: Iterable[str | None]
    ) -> None:
        """Refuses a bad call before any work. `other_files` are those that no report may replace."""
        if arguments.jobs is not None and arguments.jobs < 1:
            raise PoseLabError(f"--jobs must be 1 or more, not {arguments.jobs}.")
        if arguments.timeout is not None and not 0 < arguments.timeout < 1e6:
            raise PoseLabError(f"--timeout must be a number of seconds above 0, not {arguments.timeout:g}.")
        if arguments.movies and not arguments.html:
            raise PoseLabError("--movies go into the page, so they need --html.")
        taken = list(other_files)
        for name in filter(None, (arguments.json, arguments.junit, arguments.html)):
            refuse_overwriting(name, taken)
            taken.append(name)
        self._arguments, self._inputs = arguments, inputs
        self._console: Console = arguments.console
        self.places = shard_of(arguments.shard, len(inputs))
        self.entries: dict[int, Reply] = {}
        """The report's entry for each input that gave one, by its place among all shards."""
        self._errors: list[Reply] = []
        self._skipped: list[Reply] = []
        self._is_unreadable = False

    def numbered(self, name: str | None, place: int) -> str | None:
        """A file's name for one of several rigs. No two shards use the same."""
        if name is None or len(self._inputs) == 1:
            return name
        return str(Path(name).with_stem(f"{Path(name).stem}-{place + 1}"))

    def run(
        self,
        work: Callable[[str, Reply], Reply],
        options_for: Callable[[int], Reply],
        must_have_arms: Callable[[Input], bool] = lambda _: False,
    ) -> None:
        """Prints each rig's result in the order of the inputs, whichever finishes first.

        `work` gives the rig's entry in the report, or under "skipped", why it has none.
        """
        common = {key: getattr(self._arguments, key) for key in ("rigs", "out_dir", "clip", "html", "movies")}
        common["settings"] = settings.given(self._arguments)
        tasks = [
            Task.calling(work, rig.name, common | {"was_named": rig.was_named} | options_for(place))
            for place, rig in ((place, self._inputs[place]) for place in self.places)
        ]
        waiting: dict[int, Outcome] = {}
        shown, start = 0, time.monotonic()
        try:
            self._console.show_progress(0, len(tasks), 0)
            for done, (index, outcome) in enumerate(self._outcomes(tasks), 1):
                waiting[index] = outcome
                while shown in waiting:
                    rig = self._inputs[self.places[shown]]
                    self._take(self.places[shown], waiting.pop(shown), rig.was_named or must_have_arms(rig))
                    shown += 1
                self._console.show_progress(done, len(tasks), time.monotonic() - start)
        finally:
            self._console.clear_progress()
        if len(self._skipped) == len(self._inputs):
            raise PoseLabError("Every file was skipped, so nothing was done. Name a folder that holds rigs.")

    def _outcomes(self, tasks: list[Task]) -> Iterator[tuple[int, Outcome]]:
        jobs, timeout = self._arguments.jobs, self._arguments.timeout
        # A worker takes a second to start. Only a .blend is read in C, where damage can crash Blender.
        is_safe = len(self._inputs) == 1 and not self._inputs[0].name.lower().endswith(".blend")
        if is_safe and jobs is None and timeout is None:
            return enumerate(map(perform, tasks))
        return pool.outcomes(tasks, jobs or min(pool.cores(), _MOST_USUAL_JOBS), timeout or 1800)

    def _take(self, place: int, outcome: Outcome, must_have_arms: bool) -> None:
        name, is_alone = self._inputs[place].name, len(self._inputs) == 1
        for warning in outcome.warnings:
            self._console.warn(warning if is_alone else f"{name}: {warning}")
        is_prop = _NO_ARMS in outcome.error and not must_have_arms
        reply: Reply | None = {"skipped": "It has no arms."} if is_prop else outcome.reply
        if reply and "skipped" in reply:
            self._skipped.append({"rig": name, "message": reply["skipped"]})
            self._console.say(f"{name}\n  Skipped. {reply['skipped']}")
        elif reply:
            for clip in reply["clips"].values():
                clip["fail_on"] = self._arguments.fail_on
            self.entries[place] = reply | {"causes": report.causes_of(reply)}
            self._console.say("\n".join(report.text_of(reply, self._arguments.warnings)))
        else:
            self._errors.append({"rig": name, "message": outcome.error})
            self._is_unreadable |= not outcome.was_refused
            is_named = is_alone or Path(name).name in outcome.error
            self._console.fail(outcome.error if is_named else f"{name}: {outcome.error}")

    def finish(self) -> int:
        """Writes the reports, and returns the exit code."""
        result = report.report_of(list(self.entries.values()), self._errors, self._skipped)
        if len(self._inputs) > 1:
            self._console.say(f"{'Passed' if result['passed'] else 'FAILED'}. {report.summary_of(result)}")
        if self._arguments.html:
            write_whole(full_path(self._arguments.html), page_of(result))
        for entry in result["rigs"]:
            for holder in (entry, *entry["clips"].values()):
                holder.pop("picture", None)
                holder.pop("movie", None)
        if self._arguments.junit:
            write_whole(full_path(self._arguments.junit), junit_of(result))
        if self._arguments.json:
            write_whole(full_path(self._arguments.json), json.dumps(result, indent=2).encode() + b"\n")
        return 2 if self._is_unreadable else 0 if result["passed"] else 1
