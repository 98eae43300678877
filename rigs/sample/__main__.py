"""Builds the sample and saves it."""

import argparse
from pathlib import Path

import bpy

from .scene import build_scene

SHIPPED = Path(__file__).resolve().parents[2] / "addon" / "poselab" / "assets" / "sample.blend"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m rigs.sample", description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=SHIPPED, help="default: the add-on's own copy")
    out = parser.parse_args().out.resolve()
    build_scene()
    out.parent.mkdir(parents=True, exist_ok=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(out), compress=True, copy=True)


if __name__ == "__main__":
    main()
