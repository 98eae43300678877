"""Carry clips to a rig from another rig or from a motion file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from poselab.batch import report
from poselab.cli.command import (
    DROP_IN_HELP,
    RIG_HELP,
    Say,
    add_output_arguments,
    add_rig_arguments,
    load,
    say_saved,
)
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.loading.motion_files import clip_name_of
from poselab.support.files import full_path
from poselab.support.plain import Reply


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser, f"the rig that gets the clips: {RIG_HELP}")
    parser.add_argument(
        "--from",
        dest="source",
        metavar="SOURCE",
        required=True,
        help="another rig, or a .bvh or .pose.json file",
    )
    parser.add_argument("--clip", metavar="NAME", action="append", help="may be repeated (default: all)")
    parser.add_argument("--part", metavar="FROM=TO", action="append", help="pair two parts; may be repeated")
    parser.add_argument("--bone", metavar="FROM=TO", action="append", help="pair two bones; may be repeated")
    parser.add_argument(
        "--bones-only", action="store_true", help="copy the bones' motion, and do not fit hands to the weapon"
    )
    add_output_arguments(parser)
    parser.add_argument("--drop-in", action="store_true", help=DROP_IN_HELP)


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    source, parts, bones = arguments.source, _pairs(arguments.part), _pairs(arguments.bone)
    is_motion = source.lower().endswith((".bvh", ".json"))
    by_bones = is_motion or arguments.bones_only or bool(bones)
    if by_bones and parts:
        raise PoseLabError("--part is for a source with a weapon. With bones only, pair them with --bone.")
    found = load(lab, arguments)
    replies = {}
    if by_bones:
        for name in arguments.clip or [None]:
            own = name or clip_name_of(Path(source))
            replies[own] = lab.load_clip(own, full_path(source), bones, None if is_motion else name)
    else:
        replies = lab.fit_clips(source, arguments.clip, parts)["clips"]
    for doubt in next(iter(replies.values())).get("doubts", ()):
        arguments.console.warn(f"{doubt['message']} Pair them with --part.")
    for name, reply in replies.items():
        _tell(name, reply, say)
    made = {name: reply["clip"] for name, reply in replies.items()}
    saved = lab.save_rig(arguments.out, made, arguments.engine, drop_in=arguments.drop_in)
    say_saved(saved, say, () if arguments.drop_in else report.played_clips(found))
    return 0


def _pairs(given: list[str] | None) -> dict[str, str]:
    for pair in (pair for pair in given or () if "=" not in pair):
        raise PoseLabError(f"'{pair}' must be two names with = between them: the source's, then the rig's.")
    return dict(pair.split("=", 1) for pair in given or ())


def _tell(name: str, reply: Reply, say: Say) -> None:
    say(f"{name}: {reply['frames']} frames, {reply['seconds']:g} s")
    if "fit" in reply:
        say(f"  {reply['bones']} bones matched by {reply['matched_by']}: {reply['fit']}.")
    for side, spans in reply.get("kept_s", {}).items():
        if spans:
            say(f"  hand_{side} follows the source {', '.join(f'from {a:g} to {b:g} s' for a, b in spans)}.")
    for part, own in reply.get("parts", {}).items():
        say(f"  '{part}' moves '{own}'." if own else f"  '{part}' has no like part here.")
    for span in reply.get("out_of_reach", ()):
        say(
            f"  hand_{span['side']} is up to {span['worst_short_cm']:g} cm short of its place "
            f"from {span['from_s']:g} to {span['to_s']:g} s."
        )
    for line in report.text_of_unfitted(reply):
        say(f"  {line}")
