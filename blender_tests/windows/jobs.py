"""A user's jobs, in the current folder. scripts/wine_test.py runs this on Windows and on Linux."""

import json
import os
import shutil
from pathlib import Path

HERE = Path.cwd()
(HERE / "Blender é").mkdir()
os.environ |= {"BLENDER_USER_RESOURCES": str(HERE / "Blender é"), "POSELAB_OUT": str(HERE / "out")}

import bpy  # noqa: E402

if Path("extension.zip").exists():
    bpy.ops.extensions.package_install_files(
        filepath=str(HERE / "extension.zip"), repo="user_default", enable_on_install=True
    )
    assert bpy.ops.poselab.add_sample() == bpy.ops.poselab.check_set() == {"FINISHED"}

import poselab  # noqa: E402
from poselab.cli import main  # noqa: E402

results, lab, rigs = {}, poselab.Lab(), HERE / "jeu vidéo" / "rigs"
lab.load_rig("sample")
results["check"] = lab.findings("faulty")
assert len(results["check"]) >= 5
for name in ("bras é.glb", "bras ü.fbx", "腕 1.blend"):
    lab.save_rig(rigs / name, ["faulty", "idle"])
mended = lab.mend("faulty")
results["mend"] = mended["clips"]["faulty"]["after"]
assert mended["all_passed_after"]
assert Path(lab.render_mend(mended, 1, "avant après.png")["path"]).read_bytes().startswith(b"\x89PNG")
assert Path(lab.render_movie("fire", "tir é.mp4")["path"]).read_bytes()[4:8] == b"ftyp"

assert main(["check", str(rigs), "--jobs", "2", "--json", "rapport é.json"]) == 1
report = json.loads(Path("rapport é.json").read_bytes())
assert (len(report["rigs"]), report["errors"]) == (3, [])
results["batch"] = [
    one for rig in report["rigs"] for clip in rig["clips"].values() for one in clip["findings"]
]

for name in ("bras é.glb", "bras ü.fbx"):
    lab.load_rig(rigs / name)
    lab.mend("faulty")
    lab.load_rig(lab.save_rig(rigs.parent / "réparé" / name, drop_in=True)["path"])
    results[f"drop-in {Path(name).suffix}"] = lab.findings("faulty")

if Path("publié").exists():
    clips = lab.load_rig("publié/scene.gltf")["clips"]
    results["published rig"] = [one for clip in clips for one in lab.findings(clip)]

# Windows refuses this if a file was left open.
shutil.rmtree(rigs.parent)
Path("results.json").write_text(json.dumps(results))
