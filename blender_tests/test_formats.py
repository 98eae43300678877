"""Files of each version, in stored/, still mean what they did. Add new ones, and never change the old."""

import json
import shutil

import bpy
import pytest

import poselab
from conftest import STORED
from poselab import PoseLabError, keypoints

POINTS = STORED / "keypoints"


def stored(path):
    return json.loads(path.read_text("utf-8"))


def lost(old, new, place=""):
    """The places in an old file that a new one lacks, or where it has another type of value."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{place}/{key}" for key in old if key not in new]
        return gone + [at for key in old if key in new for at in lost(old[key], new[key], f"{place}/{key}")]
    if isinstance(old, list) and isinstance(new, list):
        return [at for pair in zip(old, new, strict=False) for at in lost(*pair, f"{place}[]")]
    kinds = {float if type(value) is int else type(value) for value in (old, new) if value is not None}
    return [place] * (len(kinds) > 1)


def test_the_set_up_in_a_blend(boxes):
    assert json.loads(bpy.data.objects["Boxes"]["poselab"])["version"] == 1
    found = boxes.describe()
    assert (found["title"], found["fov_deg"], found["points"]["port"]) == ("Boxes", 70, [-1, 10, 9])
    assert (found["weapon_meshes"], list(found["parts"])) == (["Gun", "Slide"], ["slide"])
    assert (found["clips"]["start"]["frames"], boxes.anatomy()["limits"]["wrist_max_deg"]) == (3, 35)
    assert [finding["subject"] for finding in boxes.findings("bend")] == ["index_r"]
    assert [finding["subject"] for finding in boxes.accepted_findings("bend")] == ["thumb_l"]


def test_rigs_json_and_pose_json(tmp_path):
    lab = poselab.Lab(STORED / "rigs-1.json")
    assert list(lab.list_rigs()["rigs"]) == ["sample", "boxes"]
    found = lab.load_rig("boxes")
    assert (found["title"], found["fov_deg"], found["points"]["sight"]) == ("Listed boxes", 80, [0, 5, 12])
    assert [found["clips"][name]["seconds"] for name in ("rack", "end")] == [0.2, 0.067]

    idle = lab.where(["carrier"])["carrier"]
    lab.pose_clip("rack", 0.1)
    assert lab.where(["carrier"])["carrier"] == pytest.approx([idle[0], idle[1] - 2.5, idle[2]], abs=0.02)
    lab.pose_clip("rack", 0.2)
    armature = bpy.data.objects["Boxes"]
    assert armature.location[:] == pytest.approx((0, 0, 0.1))
    assert armature.pose.bones["root"].rotation_quaternion[:] == pytest.approx(
        (0.7071, 0, 0.7071, 0), abs=1e-4
    )

    assert stored(tmp_path / lab.save_clip("rack")["written"][0])["version"] == 1
    lab.export_setup(tmp_path / "rigs.json")
    assert stored(tmp_path / "rigs.json")["_spec"] == "poselab-rigs/1"


def test_a_report_keeps_every_key(call, tmp_path):
    call("check", "boxes", "--rigs", STORED / "rigs-1.json", "--clip", "bend", "--json", "report.json")
    old, new = stored(STORED / "report-1.json"), stored(tmp_path / "report.json")
    # These name only what applies to the rig.
    del old["rigs"][0]["rig"]["guessed"]
    assert (new["spec"], lost(old, new)) == ("poselab-report/1", [])
    assert len(new["rigs"][0]["clips"]["bend"]["findings"]) == 1


def test_each_kind_of_keypoints():
    video = {"fps": 30, "size": (640, 720)}
    sources = {"coco17-1.json": {}, "alphapose.json": video, "mmpose.json": video, "openpose": video}
    for name, lacking in sources.items():
        wrist = keypoints.read(POINTS / name, **lacking).positions[0, keypoints.JOINTS.index("r_wrist")]
        assert wrist == pytest.approx([145.3, 337.8]), name
    assert keypoints.read(POINTS / "sequence-1.json").to_dict() == stored(POINTS / "sequence-1.json")


def test_a_retarget_gives_the_stored_motion_and_its_reports_keep_every_key(call, tmp_path):
    sequence, mapped = POINTS / "sequence-1.json", ("--map", POINTS / "map-1.json")
    files = ("--rig", POINTS / "rig-1.json", "--sequence", sequence, *mapped)
    call("keypoints", "retarget", *files, "--out", "motion.json", "--report", "report.json")
    call(
        "keypoints",
        "compare",
        "--reference",
        sequence,
        "--render",
        sequence,
        *mapped,
        "--out",
        "compare.json",
    )
    for name in ("motion", "report", "compare"):
        old, new = stored(POINTS / f"{name}-1.json"), stored(tmp_path / f"{name}.json")
        assert (new["spec"], lost(old, new)) == (old["spec"], [])

    def values(path):
        tracks = stored(path)["animations"]["dance"]["tracks"]
        return [value for track in tracks if "bone" in track for key in track["keys"] for value in key["v"]]

    assert values(tmp_path / "motion.json") == pytest.approx(values(POINTS / "motion-1.json"), abs=0.01)


def load_with_motion(_, path):
    path.rename(path.with_name("motion.json"))
    keypoints.load_rig(shutil.copy(POINTS / "rig-1.json", path.parent))


def compare_by_map(_, path):
    keypoints.compare(POINTS / "sequence-1.json", POINTS / "sequence-1.json", path)


@pytest.mark.parametrize(
    ("name", "newer", "read"),
    [
        ("rigs-1.json", {"_spec": "poselab-rigs/2"}, lambda _, path: poselab.Lab(path).list_rigs()),
        ("rigs-1.json", {"_spec": "poselab-rigs/2"}, lambda lab, path: lab.export_setup(path)),
        ("clip-1.pose.json", {"version": 2.0}, lambda lab, path: lab.load_clip("new", path)),
        (
            "keypoints/sequence-1.json",
            {"spec": "rig-pose-sequence/1.10"},
            lambda _, path: keypoints.read(path),
        ),
        ("keypoints/coco17-1.json", {"format": "coco17-sequence/2"}, lambda _, path: keypoints.read(path)),
        ("keypoints/map-1.json", {"spec": "rig-pose-map/2"}, compare_by_map),
        ("keypoints/rig-1.json", {"spec": "rigc-rig/2"}, lambda _, path: keypoints.load_rig(path)),
        ("keypoints/motion-1.json", {"spec": "rigc-motion/2"}, load_with_motion),
    ],
)
def test_a_newer_version_is_refused(boxes, tmp_path, name, newer, read):
    path = tmp_path / "newer.json"
    path.write_text(json.dumps(stored(STORED / name) | newer | {"key of the future": 1}))
    with pytest.raises(PoseLabError, match=r"\.json.* is version (2|1\.10).*reads up to 1.*Update Pose Lab"):
        read(boxes, path)
