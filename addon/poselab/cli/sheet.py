"""Picture a pose from several sides, or a clip's worst moments."""

from argparse import ArgumentParser, Namespace

from poselab.cli.command import Say, add_rig_arguments, load
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.sheets import VIEWS


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)
    parser.add_argument(
        "--clip", metavar="NAME", help="show this clip's worst moments (default: the idle pose)"
    )
    parser.add_argument(
        "--at", metavar="SECONDS", type=float, help="show the clip's pose at this time instead"
    )
    parser.add_argument("--views", metavar="VIEW", nargs="+", help=f"the views of a pose: {', '.join(VIEWS)}")
    parser.add_argument("--out", metavar="F", help="the PNG file to write")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    if arguments.at is not None and arguments.clip is None:
        raise PoseLabError("--at is a time in a clip, so it needs --clip.")
    load(lab, arguments)
    views = [view for given in arguments.views or () for view in given.split(",")]
    if arguments.clip and arguments.at is None and not views:
        say(lab.render_findings(arguments.clip, path=arguments.out)["path"])
        return 0
    if arguments.clip:
        lab.pose_clip(arguments.clip, arguments.at or 0.0)
    say((lab.render(views, arguments.out) if views else lab.render(path=arguments.out))["path"])
    return 0
