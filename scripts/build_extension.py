"""Builds the Blender extension: dist/poselab-<version>-<platform>.zip.

Run it with the Python of .venv, which scripts/setup makes. With no option the zip suits this computer;
--platform builds zips for others. docs/installing.md lists what each platform needs.
"""

import argparse
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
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

# The platforms that are released, and Rust's target for each.
TARGETS = {
    "linux-x64": "x86_64-unknown-linux-gnu",
    "windows-x64": "x86_64-pc-windows-msvc" if sys.platform == "win32" else "x86_64-pc-windows-gnu",
    "macos-arm64": "aarch64-apple-darwin",
}


def run_python(what: str, *arguments: str | Path) -> None:
    # maturin looks for zig through the first Python on the PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    command, environment = [sys.executable, *arguments], os.environ | {"PATH": path}
    if subprocess.run(command, cwd=ROOT, env=environment, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"Could not {what}: see the messages above.")


def blender_packer() -> Path:
    """The script behind `blender --command extension`, found without starting Blender."""
    bpy = importlib.util.find_spec("bpy")
    if bpy and bpy.origin:
        # The folders above addons_core differ by version and platform.
        for script in Path(bpy.origin).parent.glob("**/addons_core/bl_pkg/cli/blender_ext.py"):
            return script
    sys.exit("This Python has no bpy module. Run scripts/setup, then use .venv/bin/python.")


def maturin_options(platform: str) -> list[str]:
    """How to build for a released platform from here. Exits if a tool for it is missing."""
    target = TARGETS[platform]
    options = ["--target", target]
    if platform == "linux-x64":
        # Zig links against the oldest glibc that Blender runs on, whatever this computer has.
        options += ["--zig", "--compatibility", "manylinux_2_28"]
    elif platform == "macos-arm64" and sys.platform != "darwin":
        options += ["--zig"]

    if not shutil.which("rustc"):
        sys.exit("Rust is not installed, or rustc is not on the PATH. Get it from https://rustup.rs.")
    library = subprocess.check_output(["rustc", "--print", "target-libdir", "--target", target], cwd=ROOT)
    if not Path(library.decode("utf-8").strip()).is_dir() and "CARGO_UNSTABLE_BUILD_STD" not in os.environ:
        sys.exit(f"Rust has no standard library for {platform}. Run: rustup target add {target}")
    if "--zig" in options and not importlib.util.find_spec("ziglang") and not shutil.which("zig"):
        sys.exit(f"{platform} is linked with Zig, which is missing. Run: scripts/setup release")
    if target.endswith("windows-gnu") and not shutil.which("x86_64-w64-mingw32-gcc"):
        sys.exit(f"{platform} is linked with MinGW, which is missing. Install gcc-mingw-w64-x86-64-win32.")
    return options


def build_wheel(folder: Path, options: list[str]) -> Path:
    build = ["build", "--release", "--locked", "--out", str(folder), *options]
    run_python("build the wheel", "-m", "maturin", *build)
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
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder for zips and wheels")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--platform", nargs="+", choices=[*TARGETS, "all"], help="build for these platforms")
    source.add_argument("--wheel", type=Path, help="pack this wheel, of any platform, and build none")
    arguments = parser.parse_args()
    if arguments.wheel and not arguments.wheel.is_file():
        parser.error(f"{arguments.wheel} is not a file")
    packer = blender_packer()
    asked = arguments.platform or []
    # Every platform's tools are looked for before the first build, which takes minutes.
    builds = [maturin_options(platform) for platform in TARGETS if platform in asked or "all" in asked]
    for options in builds or [[]]:
        with tempfile.TemporaryDirectory(prefix="poselab-") as folder:
            scratch = Path(folder)
            wheel = arguments.wheel or build_wheel(scratch, options)
            archive = pack(packer, wheel, scratch, arguments.out)
            if not arguments.wheel:
                shutil.copy(wheel, arguments.out)
            print(archive, flush=True)


if __name__ == "__main__":
    main()
