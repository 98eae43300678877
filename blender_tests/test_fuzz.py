"""A damaged file gives a result or a PoseLabError: no other error, no panic and no hang.

POSELAB_FUZZ=20 tries twenty times as many files.
"""

import faulthandler
import json
import os
import random
import shutil
import sys
import traceback
from argparse import Namespace
from pathlib import Path

import bpy
import pytest

import poselab
from conftest import STORED
from fuzzing import damaged_bytes, damaged_json
from poselab import PoseLabError, keypoints
from poselab.batch import baseline
from poselab.cli import run

pytestmark = pytest.mark.filterwarnings("ignore::poselab.PoseLabWarning", "error::RuntimeWarning")

EFFORT = float(os.environ.get("POSELAB_FUZZ", "1"))
HANG_S = 120


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def fuzz(path, read, rounds, damaged=damaged_json):
    good, refusals, escapes = path.read_bytes(), 0, {}
    read(path)
    for seed in range(round(rounds * EFFORT)):
        path.write_bytes(damaged(good, random.Random(f"{path.name} {seed}")))
        # Unlike a signal's handler, this also ends a hang inside the core.
        faulthandler.dump_traceback_later(HANG_S, exit=True, file=sys.__stderr__)
        try:
            read(path)
        except Exception as error:
            refusals += 1
            if not isinstance(error, PoseLabError) or "has a bug" in str(error):
                place = traceback.extract_tb(error.__traceback__)[-1]
                escapes.setdefault(
                    f"{Path(place.filename).name}:{place.lineno}", f"seed {seed}: {error!r:.200}"
                )
        finally:
            faulthandler.cancel_dump_traceback_later()
    path.write_bytes(good)
    assert not escapes, json.dumps(escapes, indent=2)
    assert refusals


def test_rigs_json(folder):
    def read(path):
        lab = poselab.Lab(path)
        lab.list_rigs()
        lab.load_rig("boxes")
        lab.findings("end")

    fuzz(folder / "rigs-1.json", read, 50)


def test_the_stored_set_up(boxes, tmp_path):
    def read(path):
        bpy.data.objects["Boxes"]["poselab"] = path.read_bytes().decode(errors="replace")
        boxes.attach()
        boxes.findings("idle")

    (tmp_path / "setup").write_text(bpy.data.objects["Boxes"]["poselab"])
    fuzz(tmp_path / "setup", read, 80)


@pytest.mark.parametrize(
    ("name", "damaged"), [("clip-1.pose.json", damaged_json), ("motion.bvh", damaged_bytes)]
)
def test_clips(boxes, folder, name, damaged):
    def read(path):
        bpy.data.actions.remove(bpy.data.actions[boxes.load_clip("loaded", path)["clip"]])

    fuzz(folder / name, read, 120, damaged)


@pytest.mark.parametrize(
    "name", ["sequence-1", "coco17-1", "alphapose", "mmpose", "openpose/wave_1_keypoints"]
)
def test_keypoints(folder, name):
    def read(path):
        lacking = {} if name.endswith("-1") else {"fps": 30, "size": (640, 720)}
        sequence = keypoints.read(path.parent if "/" in name else path, **lacking)
        keypoints.clean(sequence, fill_gaps=2, fix_swaps=True, fix_limbs=True).to_dict()

    fuzz(folder / "keypoints" / f"{name}.json", read, 120)


@pytest.mark.parametrize("name", ["sequence", "map", "rig", "motion"])
def test_what_a_retarget_reads(folder, name):
    files = {kind: folder / "keypoints" / f"{kind}-1.json" for kind in ("sequence", "map", "rig")}
    files["motion"] = shutil.copy(folder / "keypoints/motion-1.json", folder / "keypoints/motion.json")

    def read(_):
        rig = keypoints.load_rig(files["rig"])
        keypoints.retarget(rig, files["sequence"], files["map"], animation="again")

    fuzz(files[name], read, 25)


def test_baselines(folder):
    (clip,) = json.loads((folder / "report-1.json").read_text())["rigs"][0]["clips"].values()
    clip["findings"][0] |= {"rule": "wrist_line", "subject": "wrist_l", "from_s": 1, "to_s": 2}
    rig = baseline.Input("rifle", None)

    def read(path):
        known = baseline.Baseline(path, must_exist=True)
        baseline.judged("Reload", clip, known.entries_of(rig) or [])
        known.accept(rig, {"Fire": clip}, is_whole=False)
        known.write()

    fuzz(folder / "baseline-1.json", read, 200)


def test_jobs(boxes, folder):
    fuzz(folder / "job.json", lambda path: run.run(boxes, Namespace(job=path), json.loads), 120)
