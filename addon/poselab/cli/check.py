"""List what is wrong with each rig's clips, worst first."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from poselab import report
from poselab.cli.command import RIG_HELP, Say, refuse_overwriting
from poselab.errors import PoseLabError
from poselab.files import find_file, read_json, write_whole
from poselab.lab import Lab
from poselab.plain import Reply


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rig", metavar="RIG", nargs="+", help=RIG_HELP)
    parser.add_argument(
        "--clip", metavar="NAME", action="append", default=[], help="may be repeated (default: all)"
    )
    parser.add_argument("--checks", metavar="F", help="a JSON list of checks, to run beside the default ones")
    parser.add_argument("--json", metavar="F", help="write the report as JSON")
    parser.add_argument(
        "--sheet", metavar="F", help="write a PNG of the worst moments; numbered, for several rigs"
    )


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    inputs = [lab.list_rigs()["rigs_file"], arguments.checks]
    if arguments.json:
        refuse_overwriting(Path(arguments.json), inputs)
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
