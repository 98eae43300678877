"""The command line."""

import argparse
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from typing import NoReturn

from poselab._core import VERSION
from poselab.cli import commands
from poselab.cli.chatter import without_chatter
from poselab.errors import PoseLabError, PoseLabWarning
from poselab.lab import Lab
from poselab.sheets import VIEWS

_EXIT_CODES = "Exit 0: passed. 1: findings. 2: a bad call or unreadable input."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PoseLabError(f"{message}. See '{self.prog} --help'.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="poselab", description="A spell checker for first-person animation.", epilog=_EXIT_CODES
    )
    parser.add_argument("--version", action="version", version=f"poselab {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    rig_help = "a listed rig's name, or a .blend, .fbx, .glb or .gltf file"

    def add(command: commands.Command) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(
            command.__name__, help=command.__doc__, description=command.__doc__, allow_abbrev=False
        )
        sub.set_defaults(command=command)
        sub.add_argument("--rigs", metavar="F", help="a rigs.json file (default: $POSELAB_RIGS)")
        sub.add_argument(
            "--out-dir", metavar="DIR", help="for files given no name (default: $POSELAB_OUT, ~/.poselab)"
        )
        return sub

    add(commands.demo)
    add(commands.describe).add_argument("rig", metavar="RIG", help=rig_help)

    check = add(commands.check)
    check.add_argument("rig", metavar="RIG", nargs="+", help=rig_help)
    check.add_argument(
        "--clip", metavar="NAME", action="append", default=[], help="may be repeated (default: all)"
    )
    check.add_argument("--checks", metavar="F", help="a JSON list of checks, to run beside the default ones")
    check.add_argument("--json", metavar="F", help="write the report as JSON")
    check.add_argument(
        "--sheet", metavar="F", help="write a PNG of the worst moments; numbered, for several rigs"
    )

    sheet = add(commands.sheet)
    sheet.add_argument("rig", metavar="RIG", help=rig_help)
    sheet.add_argument(
        "--clip", metavar="NAME", help="show this clip's worst moments (default: the idle pose)"
    )
    sheet.add_argument(
        "--at", metavar="SECONDS", type=float, help="show the clip's pose at this time instead"
    )
    sheet.add_argument("--views", metavar="VIEW", nargs="+", help=f"the views of a pose: {', '.join(VIEWS)}")
    sheet.add_argument("--out", metavar="F", help="the PNG file to write")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit code."""
    try:
        arguments = _parser().parse_args(argv)
        with without_chatter() as console, warnings.catch_warnings():
            warnings.simplefilter("default", PoseLabWarning)
            warnings.showwarning = lambda message, category, *_: (
                console.warn(str(message)) if category is PoseLabWarning else None
            )
            code: int = arguments.command(Lab(arguments.rigs, arguments.out_dir), arguments, console.say)
            return code
    except PoseLabError as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        return 130
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except Exception as error:
        # Left to Python, this would exit with 1, which a build takes for findings.
        if os.environ.get("POSELAB_VERBOSE"):
            traceback.print_exc()
        return _refuse(f"Unexpected {type(error).__name__}: {error}. Set POSELAB_VERBOSE=1 for the details.")


def _refuse(message: str) -> int:
    print("poselab:", *message.splitlines(), file=sys.stderr)
    return 2
