"""What commands share. A command is a module with `add_arguments` and `run`; its docstring is its help."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable

from poselab.batch import report
from poselab.batch.inputs import pack_folder
from poselab.cli import settings
from poselab.errors import PoseLabError
from poselab.exporting.presets import ENGINES
from poselab.lab import Lab
from poselab.loading.importers import SUFFIXES
from poselab.support.files import full_path, is_one_of
from poselab.support.plain import Reply

Say = Callable[[str], None]
RIG_HELP = "a listed rig's name, or a .blend, .fbx, .glb or .gltf file"
DROP_IN_HELP = "write a copy of the source in which only the changed channels differ; for a pack, a folder"
PACK_HELP = "a folder whose arms, weapon and clip files make one rig"


def add_rig_arguments(parser: ArgumentParser, rig_help: str = RIG_HELP) -> None:
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("rig", metavar="RIG", nargs="?", help=rig_help)
    either.add_argument("--pack", metavar="FOLDER", help=PACK_HELP)
    settings.add_arguments(parser)


def load(lab: Lab, arguments: Namespace, tells_doubts: bool = True) -> Reply:
    """Loads the rig that `add_rig_arguments` asked for."""
    if arguments.pack:
        pack_folder(arguments.pack)
    found = lab.load_rig(arguments.pack or arguments.rig, settings.given(arguments))
    for doubt in found["doubts"] if tells_doubts else ():
        arguments.console.warn("\n".join(report.text_of_doubt(doubt)))
    return found


def refuse_overwriting(name: str, inputs: list[str | None]) -> None:
    output = full_path(name)
    if output.is_dir():
        raise PoseLabError(f"{output} is a folder. Name a file to write.")
    is_rig_file = output.name.lower().endswith((*SUFFIXES, ".bin", ".pose.json"))
    if is_rig_file or is_one_of(output, inputs):
        raise PoseLabError(f"{output} is the name of an input, which is never written to. Name another file.")


def add_output_arguments(
    parser: ArgumentParser, required: bool = True, out_help: str = "the .blend, .fbx or .glb file to write"
) -> None:
    parser.add_argument("--out", metavar="F", required=required, help=out_help)
    parser.add_argument(
        "--engine",
        choices=list(ENGINES),
        type=str.lower,
        help="write units, axes and bones as it expects them",
    )


def say_saved(reply: Reply, say: Say, clips: Iterable[str] = ()) -> None:
    """`clips` are those that the rig had."""
    say("\n".join(report.text_of_saved(reply)))
    if lacking := [name for name in clips if name not in reply["clips"]]:
        say(f"  Note: The file lacks the rig's other clips: {', '.join(lacking)}.")
