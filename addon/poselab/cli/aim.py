"""Add aimed copies of clips, with both sights on the eye's axis."""

from argparse import ArgumentParser, Namespace

from poselab.cli.command import Say, add_output_arguments, add_rig_arguments, load, say_saved
from poselab.lab import Lab

_MISS_CM = 0.1


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)
    add = parser.add_argument
    add("--clip", metavar="NAME", action="append", required=True, help="a clip to copy; may be repeated")
    add("--at", metavar="SECONDS", type=float, default=0, help="the moment that is aligned (default: 0)")
    add("--distance", metavar="CM", type=float, help="from the eye to the rear sight (default: as it is)")
    add_output_arguments(parser)


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    load(lab, arguments)
    faults = []
    for clip in arguments.clip:
        aimed = lab.align_sights(clip, arguments.distance, arguments.at)
        say(f"{clip} -> {aimed['clip']}: the rear sight is {aimed['distance_cm']:g} cm from the eye.")
        misses = aimed["hands_off_their_hold_cm"].items()
        own = [f"hand_{side} is up to {cm:g} cm short of its place." for side, cm in misses if cm > _MISS_CM]
        own += [f"The cut end of arm_{side} is on screen." for side in aimed["sleeve_ends_on_screen"]]
        own += ["The near plane cuts something in view."] * bool(aimed["through_near_plane_cm"])
        for fault in own:
            say(f"  {fault}")
        faults += own
    say_saved(lab.save_rig(arguments.out, None, arguments.engine), say)
    return 1 if faults else 0
