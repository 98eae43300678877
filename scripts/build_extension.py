"""Builds the Blender extension: dist/poselab-<version>-<platform>.zip.

Run it with the Python of .venv, which scripts/setup makes.
"""

import argparse
import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "addon" / "blender_manifest.toml"

# The end of a wheel's name, and Blender's name for that platform.
PLATFORMS = {
    r"linux.*_x86_64": "linux-x64",
    r"linux.*_aarch64": "linux-arm64",
    r"macosx.*_x86_64": "macos-x64",
    r"macosx.*_arm64": "macos-arm64",
    r"win_amd64": "windows-x64",
    r"win_arm64": "windows-arm64",
}


def run_python(what: str, *arguments: str | Path) -> None:
    if subprocess.run([sys.executable, *arguments], cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"Could not {what}: see the messages above.")


def blender_packer() -> Path:
    """The script behind `blender --command extension`, found without starting Blender."""
    bpy = importlib.util.find_spec("bpy")
    if bpy and bpy.origin:
        for script in Path(bpy.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"):
            return script
    sys.exit("This Python has no bpy module. Run scripts/setup, then use .venv/bin/python.")


def build_wheel(folder: Path) -> Path:
    run_python("build the wheel", "-m", "maturin", "build", "--release", "--locked", "--out", folder)
    return next(folder.glob("*.whl"))


def platform_of(wheel: Path) -> str:
    for pattern, platform in PLATFORMS.items():
        if re.search(rf"{pattern}\.whl$", wheel.name):
            return platform
    sys.exit(f"{wheel.name} is not a wheel for a platform that Blender runs on.")


def pack(packer: Path, wheel: Path, scratch: Path, out: Path) -> Path:
    manifest = MANIFEST.read_text("utf-8")
    version, platform = tomllib.loads(manifest)["version"], platform_of(wheel)
    if not wheel.name.startswith(f"poselab-{version}-"):
        sys.exit(f"{MANIFEST.name} is for poselab {version}, but the wheel is {wheel.name}. Make them agree.")

    source = scratch / "extension"
    (source / "wheels").mkdir(parents=True)
    shutil.copy(wheel, source / "wheels")
    shutil.copy(ROOT / "addon" / "__init__.py", source)
    shutil.copy(ROOT / "LICENSE", source)
    added = f'platforms = ["{platform}"]\nwheels = ["./wheels/{wheel.name}"]\n\n'
    (source / MANIFEST.name).write_text(manifest.replace("[permissions]", added + "[permissions]"), "utf-8")

    archive = scratch / f"poselab-{version}-{platform}.zip"
    run_python("pack the extension", packer, "build", "--source-dir", source, "--output-filepath", archive)
    run_python("validate the extension", packer, "validate", archive)
    out.mkdir(parents=True, exist_ok=True)
    return Path(shutil.move(archive, out / archive.name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder for the zip")
    parser.add_argument("--wheel", type=Path, help="pack this wheel, of any platform, and build none")
    arguments = parser.parse_args()
    if arguments.wheel and not arguments.wheel.is_file():
        parser.error(f"{arguments.wheel} is not a file")
    packer = blender_packer()
    with tempfile.TemporaryDirectory(prefix="poselab-") as folder:
        scratch = Path(folder)
        print(pack(packer, arguments.wheel or build_wheel(scratch), scratch, arguments.out))


if __name__ == "__main__":
    main()
