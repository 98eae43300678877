"""The flags that state a rig's set-up with no rigs.json."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from poselab.support.plain import Reply


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--fov", metavar="DEGREES", type=_number, help="the field of view, across the screen")
    add("--aspect", metavar="W:H", type=_aspect, help="the screen's shape, such as 16:9 or 2.33")
    add(
        "--eye", metavar="PLACE", type=_eye, help="a camera or bone, or LEFT,FORWARD,UP in cm from the origin"
    )
    add(
        "--set",
        metavar="KEY=VALUE",
        type=_setting,
        action="append",
        default=[],
        help="any key of a rig's set-up, with a name or JSON as its value; may be repeated",
    )


def given(arguments: Namespace) -> Reply:
    lens = {"fov_deg": arguments.fov, "aspect": arguments.aspect}
    return (
        dict(arguments.set)
        | {key: value for key, value in lens.items() if value is not None}
        | (arguments.eye or {})
    )


def _number(text: str) -> float:
    try:
        if math.isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"'{text}' is not a number")


def _aspect(text: str) -> float:
    width, _, height = text.replace("x", ":").replace("/", ":").partition(":")
    if height and not _number(height):
        raise ArgumentTypeError(f"'{text}' has a height of 0")
    return _number(width) / _number(height or "1")


def _eye(text: str) -> Reply:
    if "," not in text:
        return {"eye": None, "eye_follows": text}
    if text.count(",") != 2:
        raise ArgumentTypeError(f"'{text}' must be three numbers, such as 0,-5,160")
    return {"eye": [_number(part) for part in text.strip("[]").split(",")], "eye_follows": None}


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ArgumentTypeError(f"'{text}' must be a key and its value, such as forward=-Y")
    try:
        return key, json.loads(value)
    except ValueError as error:
        if value.startswith(("[", "{")):
            raise ArgumentTypeError(f"the value of '{key}' is not JSON: {error}") from error
        return key, value
