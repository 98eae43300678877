"""Installs the extension in a real Blender, and works its sidebar by clicks in a window with no display.

It needs xvfb-run, ImageMagick and ../shared/data. Run it with the Python of .venv.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WALKS = ROOT / "blender_tests" / "window"
RIGS = [ROOT.parent / "shared" / "data" / name for name in ("fp-ak47-kursat", "fp-glock17", "fp-kriss")]
WIDTH, HEIGHT = 1440, 900
TIMEOUT_S = 2400


def built_zip(folder: Path) -> Path:
    command = [sys.executable, str(ROOT / "scripts" / "build_extension.py"), "--out", str(folder)]
    return Path(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())


def walk(arguments: argparse.Namespace, work: Path) -> bool:
    """Everything Blender needs is copied to `work`, which it can reach from inside a chroot too."""
    seen = Path("/") / work.relative_to(arguments.chroot) if arguments.chroot else work
    shutil.copy(arguments.zip or built_zip(work), work / "extension.zip")
    for rig in RIGS:
        shutil.copytree(rig, work / rig.name, copy_function=shutil.copyfile)
    shutil.copytree(WALKS, work / "walks")
    shutil.copy(arguments.walk, work / "walks" / "chosen.py")
    settings = {"BLENDER_USER_RESOURCES": "home", "POSELAB_OUT": "out", "XAUTHORITY": "Xauthority"}
    blender = [
        *(("chroot", str(arguments.chroot)) if arguments.chroot else ()),
        *("env", *(f"{name}={seen / folder}" for name, folder in settings.items())),
        arguments.blender,
    ]
    (work / "home").mkdir()
    install = [
        "--command",
        "extension",
        "install-file",
        "-r",
        "user_default",
        "-e",
        str(seen / "extension.zip"),
    ]
    subprocess.run([*blender, *install], check=True)
    screen = f"-screen 0 {WIDTH}x{HEIGHT}x24 -nocursor -fbdir {work}"
    display = ["xvfb-run", "-a", "-f", str(work / "Xauthority"), "-s", screen]
    window = ["--enable-event-simulate", "--window-geometry", "0", "0", str(WIDTH), str(HEIGHT)]
    script = ["--python-expr", f"import sys; sys.path.insert(0, {str(seen / 'walks')!r}); import chosen"]
    command = [*display, "timeout", str(TIMEOUT_S), *blender, *window, *script]
    said = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    ).stdout
    print(said)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for shot in sorted(work.glob("*.xwd")):
        subprocess.run(["convert", shot, arguments.out / f"{shot.stem}.png"], check=True)
    # An error while drawing is only printed.
    return (work / "passed").exists() and "Traceback" not in said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blender", default="blender", help="the program, 4.5 or later")
    parser.add_argument("--chroot", type=Path, help="the root folder that the program is installed under")
    parser.add_argument("--zip", type=Path, help="install this extension, and build none")
    parser.add_argument("--walk", type=Path, default=WALKS / "walk.py", help="the steps to take")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "dist" / "window", help="the folder for screenshots"
    )
    arguments = parser.parse_args()
    needed = ("xvfb-run", "convert", "chroot" if arguments.chroot else arguments.blender)
    if missing := [name for name in needed if not shutil.which(name)] + [
        str(r) for r in RIGS if not r.exists()
    ]:
        sys.exit(f"The window test needs {', '.join(missing)}.")
    arguments.chroot = arguments.chroot and arguments.chroot.resolve()
    with tempfile.TemporaryDirectory(
        prefix="poselab-", dir=arguments.chroot and arguments.chroot / "tmp"
    ) as work:
        passed = walk(arguments, Path(work))
    print("Passed." if passed else "FAILED.", f"The screenshots are in {arguments.out}.")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
