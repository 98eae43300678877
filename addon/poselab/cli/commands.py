"""What each command does. Its docstring is its help."""

import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from poselab import report
from poselab.errors import PoseLabError
from poselab.files import find_file, read_json, write_whole
from poselab.lab import Lab
from poselab.loading.importers import SUFFIXES
from poselab.loading.rig_list import SAMPLE
from poselab.plain import Reply

Say = Callable[[str], None]
Command = Callable[[Lab, Namespace, Say], int]


def demo(lab: Lab, _: Namespace, say: Say) -> int:
    """Check and picture the sample's faulty clip."""
    lab.load_rig(SAMPLE)
    say("\n".join(report.text_of(report.check_rig(lab))))
    say(f"The sample: {lab.render()['path']}")
    say(f"Its faults: {lab.render_findings('faulty')['path']}")
    return 0


def describe(lab: Lab, arguments: Namespace, say: Say) -> int:
    """Print what was found in a rig, and what of it was a guess, as JSON."""
    say(json.dumps(lab.load_rig(arguments.rig), indent=2))
    return 0


def check(lab: Lab, arguments: Namespace, say: Say) -> int:
    """List what is wrong with each rig's clips, worst first."""
    inputs = [lab.list_rigs()["rigs_file"], arguments.checks]
    if arguments.json:
        _refuse_overwriting(Path(arguments.json), inputs)
    if arguments.sheet and Path(arguments.sheet).suffix.lower() != ".png":
        raise PoseLabError(
            f"A sheet is a PNG picture, so its name must end in .png, unlike {arguments.sheet}."
        )
    checks = _read_checks(find_file(arguments.checks)) if arguments.checks else None
    entries = []
    for number, rig in enumerate(arguments.rig, 1):
        lab.load_rig(rig)
        entries.append(report.check_rig(lab, arguments.clip, checks))
        say("\n".join(report.text_of(entries[-1])))
        if arguments.sheet:
            path = Path(arguments.sheet)
            path = path.with_stem(f"{path.stem}-{number}") if len(arguments.rig) > 1 else path
            clips = [name for name in entries[-1]["clips"] if name in entries[-1]["rig"]["clips"]]
            say(f"Sheet: {lab.render_findings(clips, path=path)['path']}")
    result = report.report_of(entries)
    if arguments.json:
        write_whole(Path(arguments.json), json.dumps(result, indent=2).encode() + b"\n")
    return 0 if result["passed"] else 1


def _read_checks(path: Path) -> list[Reply]:
    checks = read_json(path)
    if not isinstance(checks, list):
        raise PoseLabError(f'{path} must be a list of checks, such as [{{"type": "anatomy"}}].')
    return checks


def _refuse_overwriting(output: Path, inputs: list[str | None]) -> None:
    if output.is_dir():
        raise PoseLabError(f"{output} is a folder. Name a file to write.")
    is_rig_file = output.name.lower().endswith((*SUFFIXES, ".bin", ".pose.json"))
    if is_rig_file or output.resolve() in {Path(name).resolve() for name in inputs if name}:
        raise PoseLabError(f"{output} is the name of an input, which is never written to. Name another file.")


def sheet(lab: Lab, arguments: Namespace, say: Say) -> int:
    """Picture a pose from several sides, or a clip's worst moments."""
    if arguments.at is not None and arguments.clip is None:
        raise PoseLabError("--at is a time in a clip, so it needs --clip.")
    lab.load_rig(arguments.rig)
    views = [view for given in arguments.views or () for view in given.split(",")]
    if arguments.clip and arguments.at is None and not views:
        say(lab.render_findings(arguments.clip, path=arguments.out)["path"])
        return 0
    if arguments.clip:
        lab.pose_clip(arguments.clip, arguments.at or 0.0)
    say((lab.render(views, arguments.out) if views else lab.render(path=arguments.out))["path"])
    return 0
