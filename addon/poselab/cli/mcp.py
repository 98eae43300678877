"""Serve the tools to a Model Context Protocol client, over standard input and output."""

from argparse import ArgumentParser, Namespace

from poselab.cli.command import Say
from poselab.errors import PoseLabError
from poselab.lab import Lab


def add_arguments(_: ArgumentParser) -> None:
    pass


def run(lab: Lab, arguments: Namespace, _: Say) -> int:
    try:
        from poselab.server.serving import serve
    except ImportError as error:
        raise PoseLabError(
            f'The server needs the MCP SDK ({error}). Install it with: pip install "poselab[mcp]"'
        ) from error
    with open(arguments.console.out, "w", encoding="utf-8", newline="\n", closefd=False) as replies:
        serve(lab, replies)
    return 0
