"""The live check's buffers, picking on the weapon, and work that can be stopped."""

import math
import threading
import time

import bpy
import numpy as np
import pytest
from mathutils import Vector

import poselab
from poselab.support import work


def head(bone):
    return np.array(bpy.data.objects["Sample"].pose.bones[bone].head)


def degrees_between(a, b):
    return math.degrees(Vector(a).angle(Vector(b)))


def test_the_overlay_shows_the_samples_planted_faults(sample):
    idle = sample.glance(capsules=True)
    assert (len(idle.wedges), idle.heat_depths.max(initial=0) < 0.2) == (0, True)
    assert (len(idle.contacts) >= 8, idle.readouts["l"]["holding"]) == (True, True)
    assert np.linalg.norm(idle.capsules - head("lowerarm_l"), axis=1).min() == pytest.approx(0.03, abs=1e-4)
    assert sample.glance(capsules=True) is idle

    sample.pose_clip("faulty", 103 / 30)
    bent, wrist = sample.glance(), head("hand_l")
    forearm, hand = wrist - head("lowerarm_l"), head("middle_01_l") - wrist
    assert [degrees for _, degrees in bent.angles] == pytest.approx(
        [degrees_between(forearm, hand)], abs=0.01
    )
    # The wedge fans out from the wrist, from the limit of 30° to the hand itself.
    assert bent.wedges[::3] == pytest.approx(np.tile(wrist, (len(bent.wedges) // 3, 1)), abs=1e-5)
    assert degrees_between(bent.wedges[1] - wrist, forearm) == pytest.approx(30, abs=0.1)
    assert degrees_between(bent.wedges[-1] - wrist, hand) < 0.1

    bpy.context.scene.frame_set(70)
    sunk = sample.glance()
    assert sunk.heat_depths.max() == pytest.approx(sample.clearance(body="skin")["worst_cm"], abs=0.25)
    skin = bpy.data.objects["Arms"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    assert min((vertex.co - Vector(sunk.heat[-1])).length for vertex in skin) < 1e-4

    bpy.data.objects.remove(bpy.data.objects["Rifle Trigger"])
    assert sample.glance() is None


def test_a_pick_is_where_blenders_own_ray_hits(sample):
    at_idle = sample.pick(np.add(head("magazine"), (1, 0, -0.05)), (-1, 0, 0))
    sample.move_gun(roll=25, up=3)
    sample.move_part("magazine", 2)
    for name, bone in (("Rifle", "trigger"), ("Rifle Magazine", "magazine")):
        mesh = bpy.data.objects[name]
        target = np.mean(
            [v.co for v in mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices], 0
        )
        origin = Vector(np.add(head(bone), (1, 0, 0)))
        _, place, _, _ = mesh.ray_cast(origin, Vector(target) - origin)
        hit = sample.pick(origin, Vector(target) - origin)
        assert sample.to_world(hit["point"])["position"] == pytest.approx(tuple(place), abs=2e-4)
        assert sample.from_world(place)["point"] == pytest.approx(hit["point"], abs=0.02)
    assert (hit["part"], at_idle["point"]) == ("magazine", at_idle["point_at_idle"])
    assert np.subtract(hit["point_at_idle"], hit["point"]) == pytest.approx((0, 2, 0), abs=0.02)
    assert sample.pick((0, 0, 5), (0, 0, 1)) is None
    with pytest.raises(poselab.PoseLabError, match="no length"):
        sample.pick((0, 0, 5), (0, 0, 0))


def test_a_job_gives_the_plain_calls_answer_or_stops_with_nothing_changed(sample, monkeypatch):
    monkeypatch.setattr(work, "_TURN_S", 0)
    checks = [{"type": "clearance", "body": "skin"}]
    job, shares = work.Job(work.call(sample.scan_clip, "fire", checks)), []
    while not job.advance():
        shares.append(job.share)
        assert bpy.data.objects["Sample"].animation_data.action.name == "idle"
        time.sleep(0.005)
    job.close()
    assert len(set(shares)) > 10
    sample.attach()
    assert job.result == sample.scan_clip("fire", checks)

    start = head("hand_r")
    endless = work.Job(work.call(sample.solve, {"roll": [10, 90]}, checks, samples=1_000_000))
    threads = threading.active_count()
    assert not endless.advance()
    assert threading.active_count() == threads
    endless.close()
    assert head("hand_r").tolist() == start.tolist()
    assert sample.anatomy()["ok"]


@pytest.mark.parametrize("setting", ["checks", "goals", "mended_from"])
def test_a_malformed_list_in_the_set_up_is_refused(sample, setting):
    with pytest.raises(poselab.PoseLabError, match=setting):
        sample.adjust(**{setting: ["anatomy"]})
    assert setting not in sample.settings()
