"""What commands share. A command is a module with `add_arguments` and `run`; its docstring is its help."""

from collections.abc import Callable
from pathlib import Path

from poselab.errors import PoseLabError
from poselab.loading.importers import SUFFIXES

Say = Callable[[str], None]
RIG_HELP = "a listed rig's name, or a .blend, .fbx, .glb or .gltf file"


def refuse_overwriting(output: Path, inputs: list[str | None]) -> None:
    if output.is_dir():
        raise PoseLabError(f"{output} is a folder. Name a file to write.")
    is_rig_file = output.name.lower().endswith((*SUFFIXES, ".bin", ".pose.json"))
    if is_rig_file or output.resolve() in {Path(name).resolve() for name in inputs if name}:
        raise PoseLabError(f"{output} is the name of an input, which is never written to. Name another file.")
