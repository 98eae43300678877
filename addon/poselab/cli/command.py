"""What commands share. A command is a module with `add_arguments` and `run`; its docstring is its help."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

from poselab import report
from poselab.errors import PoseLabError
from poselab.exporting.presets import ENGINES
from poselab.lab import Lab
from poselab.loading.importers import SUFFIXES
from poselab.plain import Names, Reply

Say = Callable[[str], None]
RIG_HELP = "a listed rig's name, or a .blend, .fbx, .glb or .gltf file"


def refuse_overwriting(output: Path, inputs: list[str | None]) -> None:
    if output.is_dir():
        raise PoseLabError(f"{output} is a folder. Name a file to write.")
    is_rig_file = output.name.lower().endswith((*SUFFIXES, ".bin", ".pose.json"))
    if is_rig_file or any(_is_same(output, Path(name)) for name in inputs if name):
        raise PoseLabError(f"{output} is the name of an input, which is never written to. Name another file.")


def _is_same(one: Path, other: Path) -> bool:
    # On macOS two names that differ in case are one file, and resolving them does not show it.
    return one.resolve() == other.resolve() or (one.exists() and other.exists() and one.samefile(other))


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


def save_output(lab: Lab, arguments: Namespace, clips: Names | Mapping[str, str] | None, say: Say) -> None:
    say_saved(lab.save_rig(arguments.out, clips, arguments.engine), say)


def say_saved(reply: Reply, say: Say) -> None:
    say("\n".join(report.text_of_saved(reply)))
