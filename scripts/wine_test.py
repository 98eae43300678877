"""Runs the Windows zip in Windows Blender under Wine, and compares its results with this computer's.

It needs wine and micromamba, and to build the zip what docs/installing.md lists. Run it with the Python
of .venv. Windows' Python and Blender (1 GB) are kept in target/wine.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
KEPT = ROOT / "target" / "wine"
JOBS = ROOT / "blender_tests" / "windows" / "jobs.py"
PUBLISHED = ROOT.parent / "shared" / "data" / "fp-kriss"
WINE = os.environ | {"WINEPREFIX": str(KEPT / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
SAME = ("rule", "subject", "severity", "on_screen", "from_s", "to_s")
# The two systems' sines and cosines differ in their last digits.
MOST_DIFFERENCE = 0.02


def windows_python() -> Path:
    folder = KEPT / "python"
    packages = folder / "Lib" / "site-packages"
    if not (packages / "bpy").exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--platform", "win-64", "--prefix", str(folder)]
        subprocess.run([*create, "--channel", "conda-forge", "python=3.11"], check=True)
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(packages)]
        wheels = ["--platform", "win_amd64", "--python-version", "3.11", "--only-binary=:all:"]
        subprocess.run([*install, *wheels, f"bpy=={version('bpy')}", "numpy<2"], check=True)
    if not (KEPT / "prefix").exists():
        subprocess.run(["wine", "winecfg", "-v", "win10"], env=WINE, check=True)
    library = KEPT / "prefix" / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    if not library.exists():
        source = JOBS.with_name("bcryptprimitives.c")
        subprocess.run(["x86_64-w64-mingw32-gcc", "-shared", "-o", library, source], check=True)
    return folder / "python.exe"


def built_zip(folder: Path) -> Path:
    build = [sys.executable, str(ROOT / "scripts" / "build_extension.py"), "--platform", "windows-x64"]
    built = subprocess.run([*build, "--out", str(folder)], check=True, stdout=subprocess.PIPE, text=True)
    return Path(built.stdout.strip())


def results_of(command: list[str], folder: Path, archive: Path | None) -> dict[str, Any]:
    folder.mkdir()
    shutil.copy(JOBS, folder)
    if archive:
        shutil.copy(archive, folder / "extension.zip")
    if PUBLISHED.exists():
        shutil.copytree(PUBLISHED, folder / "publié", copy_function=shutil.copyfile)
    # Wine's Python cannot start on a stream that is a file.
    run = subprocess.run(
        [*command, JOBS.name], cwd=folder, env=WINE, input=b"", capture_output=True, check=False
    )
    if run.returncode:
        sys.exit(f"{command[0]} failed:\n{(run.stdout + run.stderr).decode(errors='replace')}")
    return dict(json.loads((folder / "results.json").read_bytes()))


def agree(ours: list[dict[str, Any]], theirs: list[dict[str, Any]]) -> bool:
    def ordered(findings: list[dict[str, Any]]) -> list[tuple[list[Any], float]]:
        return sorted(([one[key] for key in SAME], one["value"]) for one in findings)

    pairs = zip(ordered(ours), ordered(theirs), strict=True)
    return len(ours) == len(theirs) and all(
        a[0] == b[0] and abs(a[1] - b[1]) <= MOST_DIFFERENCE for a, b in pairs
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zip", type=Path, help="install this extension, and build none")
    arguments = parser.parse_args()
    if missing := [name for name in ("wine", "micromamba") if not shutil.which(name)]:
        sys.exit(f"The Wine test needs {' and '.join(missing)}.")
    with tempfile.TemporaryDirectory(prefix="poselab-") as name:
        scratch = Path(name)
        archive = arguments.zip or built_zip(scratch)
        windows = results_of(["wine", str(windows_python())], scratch / "Mes armes à Zoë", archive)
        here = results_of([sys.executable], scratch / "here", None)
    differing = [job for job in here if not agree(here[job], windows[job])]
    for job, findings in windows.items():
        print(f"{job}: {len(findings)} findings", "DIFFER" if job in differing else "agree")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
