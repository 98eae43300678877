"""Write a rig and its clips for an engine, and prove each file by reading it back."""

from argparse import ArgumentParser, Namespace

from poselab.batch import report
from poselab.cli.command import Say, add_output_arguments, add_rig_arguments, load, say_saved
from poselab.errors import PoseLabError
from poselab.exporting.presets import preset_for
from poselab.lab import Lab
from poselab.lab.exporting import FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)
    parser.add_argument("--clip", metavar="NAME", action="append", help="may be repeated (default: all)")
    add_output_arguments(parser, required=False)
    parser.add_argument(
        "--format",
        metavar="FORMAT",
        action="append",
        help=f"without --out, a file for each clip: {', '.join(FORMATS)}; may be repeated (default: fbx)",
    )
    parser.add_argument("--root-name", metavar="NAME", help="the name of the node above the bones")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    if arguments.out and arguments.format:
        raise PoseLabError("--out takes its format from its name, so leave out --format.")
    rig = load(lab, arguments)
    if arguments.out:
        say_saved(lab.save_rig(arguments.out, arguments.clip, arguments.engine, arguments.root_name), say)
        return 0
    if not (arguments.clip or rig["clips"]):
        raise PoseLabError(f"{rig['rig']} has no clips. Give --out F to export its pose.")
    formats = [form for given in arguments.format or () for form in given.split(",")]
    formats = formats or [preset_for(arguments.engine).usual_format]
    for clip in arguments.clip or report.played_clips(rig):
        say_saved(lab.save_clip(clip, formats, arguments.root_name, arguments.engine), say)
    return 0
