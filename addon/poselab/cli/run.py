"""Call the tools that a JSON file lists, and print one JSON reply a line."""

import inspect
import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import Any

from poselab.cli.command import Say
from poselab.errors import PoseLabError, unexpected
from poselab.lab import Lab
from poselab.support.files import find_file
from poselab.support.json_files import read_json
from poselab.support.plain import unknown

# Their replies are not plain data.
_FOR_A_WINDOW = ("auto_keying", "glance")
_SHAPE = '{"tool": "load_rig", "args": {"rig": "sample"}}'


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.json", help=f"a list of steps such as {_SHAPE}")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    path = find_file(arguments.job)
    steps = read_json(path)
    if not isinstance(steps, list) or not steps:
        raise PoseLabError(f"{path} must be a list of one or more steps, such as [{_SHAPE}].")
    lab._inputs.add(path)
    # A slip in the last step is found before the first has run.
    calls = [_call(lab, step, f"{path}, step {number}") for number, step in enumerate(steps, 1)]
    for number, (step, call) in enumerate(zip(steps, calls, strict=True), 1):
        place = f"{path}, step {number} ({step['tool']})"
        try:
            say(json.dumps(call()))
        except PoseLabError as error:
            raise type(error)(f"{place}: {error}") from error
        except (TypeError, AttributeError, ValueError) as error:
            raise PoseLabError(f"{place}: check the types of its arguments. {unexpected(error)}") from error
    return 0


def _call(lab: Lab, step: Any, place: str) -> Callable[[], Any]:
    if not isinstance(step, dict) or not isinstance(step.get("tool"), str):
        raise PoseLabError(f"{place} must be like {_SHAPE}.")
    name, args = step["tool"], {} if step.get("args") is None else step["args"]
    tools = [tool for tool in dir(Lab) if not tool.startswith("_") and callable(getattr(Lab, tool))]
    tools = [tool for tool in tools if tool not in _FOR_A_WINDOW]
    for key in (key for key in step if key not in ("tool", "args") and not key.startswith("_")):
        raise PoseLabError(f"{place}: {unknown('key', key, ['tool', 'args'])}")
    if name not in tools:
        raise PoseLabError(f"{place}: {unknown('tool', name, get_close_matches(name, tools) or tools)}")
    if not isinstance(args, dict):
        raise PoseLabError(f"{place}: 'args' must map each argument's name to its value.")
    signature = inspect.signature(getattr(lab, name))
    try:
        signature.bind_partial(**args)
        signature.bind(**args)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise PoseLabError(f"{place} ({name}): {error}. It takes {takes}.") from error
    return partial(getattr(lab, name), **args)
