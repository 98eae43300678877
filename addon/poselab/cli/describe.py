"""Print what was found in a rig, and what of it was a guess, as JSON."""

import json
from argparse import ArgumentParser, Namespace

from poselab.cli.command import RIG_HELP, Say
from poselab.lab import Lab


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rig", metavar="RIG", help=RIG_HELP)


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    say(json.dumps(lab.load_rig(arguments.rig), indent=2))
    return 0
