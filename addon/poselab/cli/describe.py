"""Print what was found in a rig, and what of it was a guess, as JSON."""

import json
from argparse import ArgumentParser, Namespace

from poselab.cli.command import Say, add_rig_arguments, load
from poselab.lab import Lab


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    say(json.dumps(load(lab, arguments, tells_doubts=False), indent=2))
    return 0
