"""Film a clip from the eye, with its errors marked as they happen."""

from argparse import ArgumentParser, Namespace

from poselab.batch import report
from poselab.cli.command import Say, add_rig_arguments, load
from poselab.errors import PoseLabError
from poselab.lab import Lab
from poselab.lab.picturing import movie_path


def add_arguments(parser: ArgumentParser) -> None:
    add_rig_arguments(parser)
    add = parser.add_argument
    add("--clip", metavar="NAME", help="may be left out if the rig has only one")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--mend", action="store_true", help="mend it first, and show it before and after")
    either.add_argument(
        "--beside",
        metavar="NAME",
        nargs="?",
        const=True,
        default=False,
        help="show this clip, or its original, too",
    )
    add("--speed", type=float, default=1, help="0.25 is four times as slow (default: 1)")
    add("--out", metavar="F", help="the .mp4 file to write")


def run(lab: Lab, arguments: Namespace, say: Say) -> int:
    out = arguments.out and movie_path(arguments.out)
    clips = report.played_clips(load(lab, arguments))
    if arguments.clip is None and len(clips) != 1:
        raise PoseLabError(
            f"Name a clip with --clip: {', '.join(clips)}." if clips else "The rig has no clips."
        )
    clip, beside = arguments.clip or clips[0], arguments.beside
    if arguments.mend:
        ((beside, entry),) = lab.mend(clip)["clips"].items()
        clip = entry["clip"]
    say(lab.render_movie(clip, out, beside, arguments.speed)["path"])
    return 0
