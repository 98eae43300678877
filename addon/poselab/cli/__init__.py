"""The command line."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from poselab._core import VERSION
from poselab.errors import PoseLabError, PoseLabWarning, RefusedWriteError, unexpected
from poselab.lab import Lab
from poselab.support.chatter import without_chatter

_COMMANDS = (
    "demo",
    "describe",
    "check",
    "mend",
    "retarget",
    "variants",
    "hold",
    "aim",
    "limits",
    "sheet",
    "movie",
    "export",
    "run",
    "keypoints",
    "mcp",
)
_EXIT_CODES = "Exit 0: passed. 1: findings, or a refused write. 2: a bad call or unreadable input."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PoseLabError(f"{message}. See '{self.prog} --help'.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="poselab", description="A spell checker for first-person animation.", epilog=_EXIT_CODES
    )
    parser.add_argument("--version", action="version", version=f"poselab {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in _COMMANDS:
        command = import_module(f"{__name__}.{name}")
        sub = subparsers.add_parser(
            name, help=command.__doc__, description=command.__doc__, allow_abbrev=False
        )
        sub.set_defaults(command=command.run)
        command.add_arguments(sub)
        sub.add_argument("--rigs", metavar="F", help="a rigs.json file (default: $POSELAB_RIGS)")
        sub.add_argument(
            "--out-dir", metavar="DIR", help="for files given no name (default: $POSELAB_OUT, ~/.poselab)"
        )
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
            arguments.console = console
            code: int = arguments.command(Lab(arguments.rigs, arguments.out_dir), arguments, console.say)
            return code
    except PoseLabError as error:
        return _refuse(str(error), 1 if isinstance(error, RefusedWriteError) else 2)
    except KeyboardInterrupt:
        return 130
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except Exception as error:
        # Left to Python, this would exit with 1, which a build takes for findings.
        return _refuse(unexpected(error))


def _refuse(message: str, code: int = 2) -> int:
    print("poselab:", *message.splitlines(), file=sys.stderr)
    return code
