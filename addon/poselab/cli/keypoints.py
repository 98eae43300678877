"""Drive a rig from a pose estimator's 2D joints."""

import os
import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from poselab import keypoints
from poselab.cli.command import Say
from poselab.errors import PoseLabError, RefusedWriteError
from poselab.keypoints.maps import lines_of
from poselab.keypoints.outputs import checked_outputs
from poselab.keypoints.puppets import STARTS, Opened, is_listed_name, open_listed, open_rig
from poselab.keypoints.retargeting import worst_miss_deg
from poselab.lab import Lab
from poselab.loading.rig_list import RigList
from poselab.support.files import write_whole
from poselab.support.json_files import json_bytes

_RIG_HELP = "a rig-c rig.json or its folder, a .blend, .fbx, .glb or .gltf file, or a listed rig's name"
_VIEW_HELP = "front, back, left, right, top, bottom, or a camera's name (default: the side that shows most)"
_CLEAN_OPTIONS = "loop legs rest hold_speed hold_reach hips_inferred fill_gaps fix_swaps fix_limbs trunk"
_RETARGET_OPTIONS = (
    "animation view start min_score short flip bends bend_tolerance ranges switch_tolerance switch_min "
    "idle carry_idle reduce out build sheet leg_scale plant_feet stance merge"
)


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", required=True)

    def add_step(name: str, step: Callable[[Lab, Namespace, Say], None]) -> Callable[..., Any]:
        sub = steps.add_parser(name, help=step.__doc__, description=step.__doc__, allow_abbrev=False)
        sub.set_defaults(step=step)
        if step in (_map, _retarget, _compare):
            sub.add_argument("--rigs", metavar="F", default=SUPPRESS, help="a rigs.json file")
        return sub.add_argument

    _clean_arguments(add_step("clean", _clean))
    _source_arguments(add_step("convert", _convert), "the sequence to write")
    add = add_step("map", _map)
    add("--rig", required=True, help=_RIG_HELP)
    add("--sequence", "--pose", metavar="F", help="a sequence, which decides the hinges' sides")
    add("--out", metavar="F", required=True, help="the map to write")
    _retarget_arguments(add_step("retarget", _retarget))
    _compare_arguments(add_step("compare", _compare))
    add_step("example", _example)("folder", metavar="DIR")


def _size(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"\s*(\d+)\s*[x×X,]\s*(\d+)\s*", text):
        return int(found[1]), int(found[2])
    raise ArgumentTypeError(f"write it as 1920x1080, not {text!r}")


def _range(text: str) -> tuple[float, float]:
    try:
        least, most = map(float, text.split(","))
    except ValueError as error:
        raise ArgumentTypeError(f"write it as 0.8,1.05, not {text!r}") from error
    return least, most


def _number_or_off(text: str) -> float | None:
    try:
        return None if text.lower() == "off" else float(text)
    except ValueError as error:
        raise ArgumentTypeError(f"give a number or 'off', not {text!r}") from error


def _reading_arguments(add: Callable[..., Any]) -> None:
    add("--person", metavar="ID", help="whom to take, of several")
    add("--fps", type=float, help="the frame rate, for a file that has none")
    add("--size", type=_size, metavar="WxH", help="the picture's size, for a file that has none")
    add("--layout", help="the order of the joints: coco17, coco18, body25 and others, or names with commas")


def _source_arguments(add: Callable[..., Any], out_help: str) -> None:
    add("--pose", metavar="F", help="a sequence, or an estimator's file or folder")
    add("--coco", metavar="F", nargs="?", const="", help="a coco17-sequence/1 file, which --pose also reads")
    add("--out", metavar="F", required=True, help=out_help)
    _reading_arguments(add)


def _clean_arguments(add: Callable[..., Any]) -> None:
    _source_arguments(add, "the cleaned sequence to write")
    add("--loop", action="store_true", help="the last frame leads into the first")
    add("--hips-inferred", action="store_true", help="label the hips as inferred")
    add("--legs", type=int, metavar="N", help="frames to smooth hips, knees and ankles over (default: 5)")
    add("--rest", type=int, metavar="N", help="frames to smooth the other joints over (default: 7)")
    add("--hold", choices=("on", "off"), default="on", help="pin joints that stand still")
    add("--hold-speed", type=float, metavar="X", help="in trunks a frame (default: 0.015)")
    add("--hold-reach", type=float, metavar="X", help="in trunks (default: 0.03)")
    add("--fill-gaps", type=int, metavar="N", help="interpolate gaps of up to N frames")
    add("--fix-swaps", action="store_true", help="put swapped left and right limbs back")
    add("--fix-limbs", action="store_true", help="mend errors of up to 4 frames, found by limb length")
    add("--trunk", type=float, metavar="PX", help="neck to hips, for footage that never shows the hips")


def _retarget_arguments(add: Callable[..., Any]) -> None:
    add("--rig", required=True, help=_RIG_HELP)
    add("--map", metavar="F", help="a rig-pose-map/1 file (default: a proposed one)")
    add("--sequence", "--pose", metavar="F", required=True, help="a cleaned sequence")
    add("--out", metavar="F", required=True, help="a .json motion for a rig-c rig, else .blend, .fbx or .glb")
    add("--animation", "--name", metavar="NAME", help="must be new (default: dance)")
    add("--report", metavar="F", help="the report to write (default: OUT.report.json)")
    add("--build", metavar="F", help="also write a .blend that plays the animation; F may be its folder")
    add("--sheet", metavar="F", help="also write a PNG of the footage and the rig")
    add("--view", help=_VIEW_HELP)
    add("--start", choices=STARTS, help="turn the bones from the rest pose (default) or the file's pose")
    add("--person", metavar="ID", help="whom to take, of several")
    add("--min-score", type=float, metavar="X", help="hold a joint under this score (default: 0.3)")
    add("--short", type=_number_or_off, metavar="X", help="bridge segments under this share; try 0.35")
    add("--flip", type=_number_or_off, metavar="DEG", help="spread steps larger than this; try 90")
    add("--bends", choices=("clamp",), help="straighten a hinge that bends the wrong way")
    add("--bend-tolerance", type=float, metavar="DEG", help="how far the wrong way passes (default: 0)")
    add("--ranges", choices=("clamp",), help="keep keys inside the map's ranges")
    add("--switch-tolerance", type=float, metavar="DEG", help="for alternate drawings (default: 25)")
    add("--switch-min", type=float, metavar="S", help="the shortest switch (default: 0.25)")
    add("--idle", metavar="NAME", help="the rig's idle animation (default: idle)")
    add("--carry-idle", action="store_true", help="loop idle's other tracks into the animation")
    add("--reduce", type=float, metavar="DEG", help="keep few keys, and land within this many degrees")
    add("--leg-scale", type=_range, metavar="MIN,MAX", help="shorten thighs and shins as the picture does")
    add("--plant-feet", action="store_true", help="place the hip so that the supporting ankle stays put")
    add("--stance", type=float, metavar="H", help="set down a free ankle that is within H leg lengths")
    add("--merge", metavar="F", help="a rig-pose-tracks/1 file, whose tracks join a rig-c motion")


def _compare_arguments(add: Callable[..., Any]) -> None:
    add("--reference", metavar="F", required=True, help="the footage's sequence")
    add("--render", metavar="F", help="the same estimator's sequence of the rendered rig")
    add("--rig", help="in place of --render: a .blend, .fbx or .glb file with the animation")
    add("--animation", "--name", metavar="NAME", help="with --rig (default: its only one, or dance)")
    add("--view", help=_VIEW_HELP)
    add("--map", metavar="F", help="a rig-pose-map/1 file (default: all four limbs)")
    add("--out", metavar="F", help="the rig-pose-compare/1 file to write")
    add("--sheet", metavar="F", help="a PNG with a row for each finding")
    _reading_arguments(add)


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    try:
        arguments.step(lab, arguments, say)
    except keypoints.RefusedError as error:
        say(str(error))
        codes = dict.fromkeys(reason["code"] for reason in error.reasons)
        raise RefusedWriteError(f"Refused, and nothing was written: {', '.join(codes)}.") from error
    return 0


def _given(arguments: Namespace, names: str) -> dict[str, Any]:
    """The options that were given. The others keep the defaults of the Python functions."""
    return {name: value for name in names.split() if (value := getattr(arguments, name, None)) is not None}


def _read(path: str, arguments: Namespace) -> keypoints.Sequence:
    options = _given(arguments, "fps size layout person")
    if "," in options.get("layout", ""):
        options["layout"] = options["layout"].split(",")
    return keypoints.read(path, **options)


def _open(lab: Lab, arguments: Namespace) -> Opened:
    if is_listed_name(arguments.rig):
        return open_listed(lab, arguments.rig, RigList(arguments.rigs or os.environ.get("POSELAB_RIGS")))
    return open_rig(Path(arguments.rig))


def _source(arguments: Namespace) -> keypoints.Sequence:
    if bool(arguments.pose) == bool(arguments.coco):
        raise PoseLabError("Give one file or folder to clean or convert, as --pose.")
    return _read(arguments.pose or arguments.coco, arguments)


def _convert(_: Lab, arguments: Namespace, say: Say) -> None:
    """Write an estimator's files as a sequence, without cleaning it."""
    say(f"Written: {_source(arguments).save(arguments.out)}")


def _clean(_: Lab, arguments: Namespace, say: Say) -> None:
    """Take the estimator's spikes and shake out of a sequence."""
    raw = _source(arguments)
    cleaned = keypoints.clean(raw, hold=arguments.hold == "on", **_given(arguments, _CLEAN_OPTIONS))
    say("\n".join([*cleaned.lines, f"Written: {cleaned.save(arguments.out)}"]))


def _map(lab: Lab, arguments: Namespace, say: Say) -> None:
    """Propose a map for a humanoid or a pair of arms."""
    sequence = keypoints.read(arguments.sequence) if arguments.sequence else None
    opened = _open(lab, arguments)
    inputs = [*opened.files.values(), *(sequence.origins if sequence else ())]
    path = checked_outputs({"out": (arguments.out, (".json",))}, inputs)["out"]
    proposed = keypoints.propose_map(opened, sequence)
    write_whole(path, json_bytes(proposed))
    say("\n".join([*lines_of(proposed), f"Written: {path}"]))


def _retarget(lab: Lab, arguments: Namespace, say: Say) -> None:
    """Key a rig to follow a cleaned sequence, and prove that every bone lands."""
    sequence, out = _read(arguments.sequence, arguments), Path(arguments.out)
    report = arguments.report or out.parent / f"{out.stem}.report.json"
    options = _given(arguments, _RETARGET_OPTIONS)
    result = keypoints.retarget(_open(lab, arguments), sequence, arguments.map, report=report, **options)
    worst = worst_miss_deg(result)
    summary = f"LANDS within {worst:.4f}° on all {result['frames']} frames, seen from '{result['view']}'"
    proposal = [] if arguments.map else lines_of(result["map"])
    say(
        "\n".join([*proposal, *result["lines"], summary, *(f"Written: {path}" for path in result["written"])])
    )


def _compare(lab: Lab, arguments: Namespace, say: Say) -> None:
    """List where a rig's motion departs from the footage."""
    if bool(arguments.render) == bool(arguments.rig):
        raise PoseLabError("Give --render or --rig to compare with. See 'poselab keypoints compare --help'.")
    result = keypoints.compare(
        _read(arguments.reference, arguments),
        _read(arguments.render, arguments) if arguments.render else None,
        arguments.map,
        rig=_open(lab, arguments) if arguments.rig else None,
        **_given(arguments, "animation view out sheet"),
    )
    say(
        "\n".join(
            [*(result["lines"] or ["No findings."]), *(f"Written: {path}" for path in result["written"])]
        )
    )


def _example(_: Lab, arguments: Namespace, say: Say) -> None:
    """Write a doll, its map and the keypoints of a wave."""
    say("\n".join(f"Written: {path}" for path in keypoints.write_example(arguments.folder).values()))
