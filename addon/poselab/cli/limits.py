"""Print the widest field of view and aspect that the clips can stand."""

from argparse import ArgumentParser, Namespace

from poselab.batch.report import text_of_view_limits
from poselab.cli.command import Say, add_rig_arguments, load
from poselab.lab import Lab


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)
    parser.add_argument("--clip", metavar="NAME", action="append", help="may be repeated (default: all)")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    found = load(lab, arguments)
    limits = lab.view_limits(arguments.clip)
    say("\n".join(text_of_view_limits(limits)))
    return 0 if (limits["fov_deg"] or 0) >= found["fov_deg"] else 1
