"""The sidebar's operators in background Blender. blender_tests/window has the test by clicks."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector

import poselab
from blueprint import Blueprint
from conftest import STORED, published
from exported_sample import curves, open_sample, play, write_gun
from poselab.ui import operators, session

ops = bpy.ops.poselab


@pytest.fixture(autouse=True)
def registered():
    poselab.register()
    yield
    poselab.unregister()


@pytest.fixture
def arms():
    """The sample's armature, set up and at idle."""
    armature = open_sample()
    assert ops.set_up() == {"FINISHED"}
    return armature


def state():
    return bpy.context.window_manager.poselab


def rig():
    session.catch_up(bpy.context)
    return session.shown(bpy.context).rig


def stored(armature):
    return json.loads(armature["poselab"])["setup"]


def head(bone, armature="Sample"):
    bpy.context.view_layer.update()
    thing = bpy.data.objects[armature]
    return thing.matrix_world @ thing.pose.bones[bone].head


def playing(armature="Sample"):
    return bpy.data.objects[armature].animation_data.action.name


def row_of(word):
    return next(row for row in state().findings if word in row.name)


def refused(words):
    return pytest.raises(RuntimeError, match=words)


def test_a_clip_is_checked_gone_through_and_mended(arms):
    ops.choose_clip(clip="faulty")
    assert (playing(), bpy.context.scene.frame_preview_end) == ("faulty", 168)
    bpy.context.scene.frame_set(3)
    assert ops.check_clip() == {"FINISHED"}
    assert (len(state().findings), bpy.context.scene.frame_current) == (5, 3)

    # The sample's wrist is bent too far around frame 105.
    ops.go_to_finding(finding=row_of("wrist").identifier)
    assert 95 < bpy.context.scene.frame_current < 115
    assert [bone.name for bone in bpy.context.selected_pose_bones] == ["hand_l"]
    view = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D").spaces.active
    assert (view.region_3d.view_location - head("hand_l")).length < 0.02
    state().active = state().findings.find(row_of("pop").name)
    assert bpy.context.scene.frame_current < 10

    pop = row_of("pop").identifier
    ops.accept_finding(finding=pop, note="Recoil")
    assert (len(state().findings), stored(arms)["accepted"][0]["note"]) == (4, "Recoil")
    ops.reopen_finding(finding=pop)
    assert len(state().findings) == 5
    ops.accept_finding(finding=pop)

    assert ops.mend(finding=row_of("wrist").identifier) == {"FINISHED"}
    mended = playing()
    assert mended != "faulty"
    assert sorted(row.name for row in state().findings) == ["L hand slip", "L ring curl", "R forearm clips"]
    assert session.shown(bpy.context).before_and_after() == ("faulty", mended)
    ops.choose_clip(clip="faulty", keep_frame=True)
    assert len(state().findings) == 4
    assert not session.shown(bpy.context).result.is_stale
    curves("faulty")[0].keyframe_points[0].co.y += 0.01
    rig()
    assert session.shown(bpy.context).result.is_stale


def test_with_no_clip_playing_the_pose_is_checked(arms):
    arms.animation_data.action = None
    arms.pose.bones["hand_l"].rotation_quaternion = (0.5, 0.8, 0, 0)
    ops.check_clip()
    assert row_of("wrist")
    with refused("No clip is playing"):
        ops.mend()


def test_own_checks_are_listed_and_mended(arms):
    hand = arms.pose.bones["hand_l"]
    ops.choose_clip(clip="fire")
    hand.rotation_quaternion.rotate(Vector((0, 0, 1)).rotation_difference((0, 1, 0.7)))
    hand.keyframe_insert("rotation_quaternion", frame=6)
    ops.edit_check(type="hold", side="l", max_deg=30)
    ops.edit_check(type="barrel")
    ops.edit_check(type="hold", row=0, side="l", max_deg=5, is_timed=True, during=(0.1, 0.4))
    ops.remove_check(row=1)
    assert stored(arms)["checks"] == [
        {"type": "hold", "side": "l", "max_cm": 0.5, "max_deg": 5, "during": [0.1, 0.4]}
    ]
    with refused("Unknown point"):
        ops.edit_check(type="visible", point="nowhere")
    ops.check_clip()
    assert row_of("Keeps Hold").span[0] <= 6 <= row_of("Keeps Hold").span[1]
    ops.mend_checks()
    assert playing() != "fire"
    assert not [row for row in state().findings if "Keeps Hold" in row.name]


def test_guesses_are_corrected(arms):
    ops.set_bone(role="clavicle_l", bone="clavicle_l")
    ops.set_part(part="magazine", title="mag", carriers="magazine")
    ops.place_point(point="catch", position=(1, 2, 3), normal=(1, 0, 0), part="mag")
    ops.set_scale(cm_per_unit=110, idle_clip="fire")
    bpy.context.scene.cursor.location = (0.1, 0.2, 1.6)
    ops.set_eye(place="CURSOR", fov=math.radians(70))
    for thing in bpy.data.objects:
        thing.select_set(thing.name in ("Rifle", "Rifle Magazine"))
    ops.set_meshes(setting="weapon_meshes")
    found = rig()
    assert stored(arms)["bones"] == {"clavicle_l": "clavicle_l"}
    assert (found["parts"]["mag"], found["points"]["catch"]) == (["magazine"], [1, 2, 3])
    assert (found["cm_per_unit"], found["fov_deg"], found["eye_arms_cm"]) == (110, 70, [11, -22, 176])
    assert sorted(found["weapon_meshes"]) == ["Rifle", "Rifle Magazine"]

    before = stored(arms)
    with refused("nothing"):
        ops.set_bone(role="hand_l", bone="nothing")
    assert stored(arms) == before
    ops.clear_setting(settings="parts", entry="mag")
    ops.clear_setting(settings="cm_per_unit weapon_meshes")
    assert (rig()["cm_per_unit"], len(rig()["weapon_meshes"]), "mag" in rig()["parts"]) == (100, 4, False)

    assert ops.look_through_eye() == {"FINISHED"}
    bpy.context.view_layer.update()
    camera = bpy.data.objects["Pose Lab Eye"]
    assert tuple(camera.matrix_world.translation) == pytest.approx((0.11, 0.22, 1.76), abs=1e-4)
    assert tuple(camera.matrix_world.col[2])[:3] == pytest.approx((0, 1, 0), abs=1e-4)
    assert camera.data.angle_x == pytest.approx(math.radians(70))


def test_limits_travel_in_rigs_json(arms, tmp_path):
    def limits():
        return session.shown(bpy.context).lab.anatomy()["limits"]

    file = tmp_path / "rigs.json"
    file.write_text(json.dumps({"_note": "Kept", "other": {"arms": "other.fbx"}}))
    ops.use_limits(preset="strict_aaos")
    ops.edit_limits(joint="wrist", wrist_max_deg=41)
    assert (limits()["wrist_max_deg"], limits()["fingers"]["02"][:2]) == (41, [0, 100])
    ops.export_setup(filepath=str(file), rig="mine")
    assert list(json.loads(file.read_text())) == ["_spec", "_note", "other", "mine"]
    ops.use_limits(preset="joint_ranges")
    assert (limits()["wrist_max_deg"], limits()["fingers"]["02"][:2]) == (180, [-5, 110])
    with refused("other, mine"):
        ops.import_setup(filepath=str(file))
    ops.import_setup(filepath=str(file), rig="mine")
    assert limits()["wrist_max_deg"] == 41

    ops.remove_setup()
    assert "poselab" not in arms
    with refused("Set up a rig first"):
        ops.check_clip()
    ops.import_setup(filepath=str(file), rig="mine", take="RIG")
    assert limits()["wrist_max_deg"] == 41


def test_posing_keys_only_with_auto_keying(arms):
    start, keys = head("hand_r"), sum(len(curve.keyframe_points) for curve in curves("idle"))
    ops.save_snapshot(snapshot="start")
    ops.move_weapon(up=3)
    assert tuple(head("hand_r") - start) == pytest.approx((0, 0, 0.03), abs=1e-4)
    carrier = head("carrier")
    ops.slide_part(part="carrier", back=4)
    assert tuple(head("carrier") - carrier) == pytest.approx((0, 0.04, 0), abs=1e-4)
    ops.load_snapshot(snapshot="start")
    assert (head("hand_r") - start).length < 1e-5

    with refused("Add a goal first"):
        ops.search_move()
    ops.edit_check(setting="goals", type="faces_eye", point="port", min=0.3)
    assert session.shown(bpy.context).lab.faces_eye()["facing"] < 0.3
    ops.search_move(roll=(-90, 90), samples=20)
    assert session.shown(bpy.context).lab.faces_eye()["facing"] >= 0.3
    ops.pose_idle()
    assert (head("hand_r") - start).length < 1e-5
    assert sum(len(curve.keyframe_points) for curve in curves("idle")) == keys

    play(arms, "fire", 5)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.scene.cursor.location = target = head("hand_l") + Vector((0.02, 0.05, -0.04))
    ops.reach(side="l")
    for frame in (0, 5):
        bpy.context.scene.frame_set(frame)
    assert (head("hand_l") - target).length < 1e-4


def test_holds_are_placed_refitted_and_searched(arms):
    lab, start = session.shown(bpy.context).lab, head("hand_l")
    palm = np.mean(list(lab.where(["hand_l", "middle_01_l"]).values()), axis=0)
    ops.search_hold(side="l", mark=palm, along=1, steps=2)
    rows = session.shown(bpy.context).replies["solve_grip"]["rows"]
    assert rows[0]["ok"]
    best = head("hand_l")
    ops.pose_idle()
    ops.use_hold(row=0)
    assert (head("hand_l") - best).length < 1e-3
    with refused("no hold that passed"):
        ops.use_hold(row=99)

    ops.pose_idle()
    lab.turn_bone("index_01_l", (0, 1, 0), 25)
    opened = head("index_03_l")
    ops.wrap_fingers(side="l")
    assert (head("index_03_l") - opened).length > 0.005
    lab.move_gun(up=-0.8, keep_hands="r")
    assert lab.clearance("l", body="skin")["worst_cm"] > 0.4
    ops.refit_hold(side="l")
    assert lab.clearance("l", body="skin")["worst_cm"] < 0.25

    above = Vector(lab.to_world((0, 36, 0))["position"]) - Vector((0, 0, 1))
    ops.place_hold(side="l", mark=lab.pick(above, (0, 0, 1))["point"], style="support")
    assert lab.grip("l", body="skin")["l"]["holding"]
    assert (head("hand_l") - start).length > 0.01


def test_clips_are_made_exported_and_imported(arms, tmp_path):
    start = head("hand_r")
    ops.record_key()
    ops.record_discard()
    ops.record_key()
    with refused("two poses"):
        ops.record_finish()
    ops.move_weapon(up=2)
    ops.record_key()
    ops.record_finish(title="Lift")
    bpy.context.scene.frame_set(15)
    assert playing() == "Lift"
    assert tuple(head("hand_r") - start) == pytest.approx((0, 0, 0.02), abs=1e-4)

    left = head("hand_l")
    ops.shift_hand(side="l", offset=(0, -2, 0), frames=(12, 15))
    shifted = head("hand_l")
    assert tuple(shifted - left) == pytest.approx((0, 0.02, 0), abs=1e-3)
    ops.export(filepath=str(tmp_path / "lift.glb"), file_format="GLB")
    assert (tmp_path / "lift.glb").read_bytes().startswith(b"glTF")
    ops.export(filepath=str(tmp_path / "lift.pose.json"), file_format="JSON")
    ops.retarget(side="l", hold="idle")
    assert (head("hand_l") - left).length < 1e-3

    ops.import_clip(filepath=str(next(tmp_path.rglob("*.pose.json"))), title="Back")
    bpy.context.scene.frame_set(15)
    assert playing() == "Back"
    assert (head("hand_l") - shifted).length < 1e-4
    ops.retarget_from(filepath=str(tmp_path / "lift.glb"), take="Lift_shifted")
    bpy.context.scene.frame_set(15)
    assert playing().startswith("Lift_shifted_retarget")
    assert (head("hand_r") - start).z == pytest.approx(0.02, abs=0.002)


def test_a_copy_with_plain_bones_becomes_the_present_rig(arms):
    arms.pose.bones["hand_l"].constraints.new("LIMIT_ROTATION")
    ops.bake_rig()
    copy = bpy.data.objects[rig()["armature"]]
    assert (copy != arms, len(copy.pose.bones["hand_l"].constraints)) == (True, 0)


def test_a_sheet_is_loaded_as_an_image(arms):
    ops.contact_sheet(subject="POSE")
    assert [image.size[0] > 1000 for image in bpy.data.images if "pose" in image.name] == [True]


def test_bare_arms_are_given_a_weapon(tmp_path):
    write_gun(tmp_path / "gun.fbx", has_armature=False)
    open_sample()
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing.name.startswith("Rifle")])
    del bpy.data.objects["Sample"]["poselab"]
    ops.set_up()
    with refused("no weapon"):
        ops.move_weapon()
    ops.record_key()
    ops.give_weapon(filepath=str(tmp_path / "gun.fbx"))
    assert len(rig()["weapon_meshes"]) == 4
    # The recording was of the rig without it.
    ops.record_key()
    assert len(session.shown(bpy.context).recorded) == 1


def test_two_samples_beside_the_users_work_are_two_rigs():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene

    def own_work():
        places = [bpy.data.objects[name].matrix_world.copy() for name in ("Cube", "Camera", "Light")]
        return places, scene.camera, scene.render.fps, scene.frame_current, scene.frame_end

    before = own_work()
    for _ in range(2):
        ops.add_sample()
    assert own_work() == before
    assert (playing("Sample"), playing("Sample.001")) == ("faulty", "faulty.001")
    assert sorted(rig()["clips"]) == ["faulty.001", "fire.001", "idle.001", "reload.001"]
    assert all(name.endswith(".001") for name in rig()["weapon_meshes"])
    first, second = head("hand_r"), head("hand_r", "Sample.001")
    ops.use_rig(armature="Sample")
    ops.move_weapon(up=2)
    assert (round((head("hand_r") - first).z, 4), head("hand_r", "Sample.001")) == (0.02, second)

    # Both rigs' weapons pop on the same frame.
    ops.check_clip()
    ops.mend(finding=row_of("pop").identifier)
    assert (playing("Sample"), playing("Sample.001")) == ("faulty_fixed", "faulty.001")


def test_the_set_up_survives_undo_renaming_saving_and_disabling(tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    ops.add_sample()
    ops.place_point(point="kept", position=(1, 2, 3))
    bpy.ops.ed.undo_push()
    ops.place_point(point="undone", position=(4, 5, 6))
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    for old, new in (("Sample", "Hero"), ("Rifle", "Carbine"), ("Eye", "Lens")):
        bpy.data.objects[old].name = new
    for is_reloaded in (False, True):
        if is_reloaded:
            poselab.unregister()
            bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "kept.blend"))
            bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "kept.blend"))
            poselab.register()
        found = rig()
        assert (found["armature"], found["eye_follows"], "Carbine" in found["weapon_meshes"]) == (
            "Hero",
            "Lens",
            True,
        )
        assert {"kept", "undone"} & set(found["points"]) == {"kept"}

    trigger = bpy.data.objects["Rifle Trigger"]
    trigger.users_collection[0].objects.unlink(trigger)
    assert len(rig()["weapon_meshes"]) == 3
    ops.set_bone(role="hand_l", bone="hand_l")
    bpy.data.objects["Hero"].data.bones["hand_l"].name = "Wrist.L"
    rig()
    assert "hand_l" in session.shown(bpy.context).error
    ops.forget_names()
    assert (rig()["roles"]["hand_l"], "kept" in rig()["points"]) == ("Wrist.L", True)


def test_a_scene_that_cannot_be_set_up_says_why():
    bpy.ops.wm.read_homefile(use_empty=True)
    with refused("no armature"):
        ops.set_up()
    bpy.ops.object.armature_add()
    with refused("No arms"):
        ops.set_up()
    bpy.ops.object.mode_set(mode="EDIT")
    with refused("Leave Edit Mode"):
        ops.set_up()


@pytest.mark.parametrize("is_beside_a_rig", [False, True])
def test_bones_are_named_where_no_arms_are_found(boxes, is_beside_a_rig):
    plan = Blueprint.of_scene("Boxes", [])
    sided = [name for name in plan.bones if name[-2:] in ("_l", "_r")]
    names = {name: f"{name[:-2][::-1]}.{name[-1].upper()}" for name in sided}
    # The names say nothing, and only the digits are still chains.
    for name, bone in plan.bones.items():
        bone.parent = bone.parent if name[-5:-2] in ("_02", "_03") else None
    plan.rename(names)
    if is_beside_a_rig:
        ops.set_up()
    armature = plan.build(alone=not is_beside_a_rig)
    assert not bpy.types.POSELAB_PT_name_bones.poll(bpy.context)
    with refused("No arms found"):
        ops.set_up()
    assert bpy.types.POSELAB_PT_name_bones.poll(bpy.context)

    for limb in ("upperarm", "lowerarm", "hand", "thumb_01", "index_01"):
        setattr(state().named_bones, f"{limb}_l", names[f"{limb}_l"])
    state().named_bones.middle_01_l = names["index_01_l"]
    with refused("is both"):
        ops.set_up(use_named_bones=True)
    state().named_bones.middle_01_l, state().named_bones.middle_01_r = "", names["middle_01_r"]
    assert ops.set_up(use_named_bones=True) == {"FINISHED"}
    expected = {role: bone for role, bone in names.items() if not role.startswith(("clav", "ring", "pinky"))}
    assert (rig()["armature"], stored(armature)["bones"]) == (armature.name, expected)
    assert rig()["roles"] == expected
    assert not bpy.types.POSELAB_PT_name_bones.poll(bpy.context)


def test_a_doubt_is_settled_by_a_button():
    open_sample()
    bpy.data.objects.remove(bpy.data.objects["Eye"])
    ops.set_up()
    assert bpy.types.POSELAB_PT_doubts.poll(bpy.context)
    answer = rig()["doubts"][0]["alternatives"][0]["settings"]
    assert ops.settle_doubt(settings=json.dumps(answer)) == {"FINISHED"}
    assert rig()["eye_arms_cm"] == answer["eye"]
    assert not bpy.types.POSELAB_PT_doubts.poll(bpy.context)

    Blueprint.of_scene("Sample", ["Arms"]).build("Twin", alone=False)
    ops.settle_doubt(settings=json.dumps({"armature": "Twin"}))
    assert rig()["armature"] == "Twin"


def test_a_skin_that_the_importer_tore_is_reported_and_import_rig_brings_it_in_whole():
    source = published("fp-ak47-kursat") / "scene.gltf"
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(source), loglevel=50)
    ops.set_up()
    assert ["Guess Original Bind Pose" in warning for warning in rig()["warnings"]] == [True]

    assert ops.import_rig(filepath=str(source)) == {"FINISHED"}
    assert (rig()["warnings"], len(rig()["clips"])) == ([], 12)
    assert session.shown(bpy.context).source() == source


def test_an_exported_clip_never_replaces_the_file_that_it_came_from(lab, tmp_path):
    (tmp_path / "clips").mkdir()
    source = Path(shutil.copyfile(STORED / "clip-1.pose.json", tmp_path / "clips/rack.pose.json"))
    entry = {"arms": str(STORED / "setup-1.blend"), "clips": {"rack": "clips/rack.pose.json"}}
    (tmp_path / "rigs.json").write_text(json.dumps({"boxes": entry}))
    ops.import_setup(filepath=str(tmp_path / "rigs.json"), take="RIG")
    ops.choose_clip(clip="rack")
    ops.export(filepath=str(tmp_path / "rack.pose.json"), file_format="JSON")
    assert source.read_bytes() == (STORED / "clip-1.pose.json").read_bytes()
    assert source.with_name("rack_2.pose.json").is_file()


def test_sights_are_aligned_in_a_pose_and_in_a_copy_and_the_view_has_limits(arms):
    start = head("hand_r")
    ops.align_sights()
    aimed = head("hand_r")
    assert (aimed - start).length > 0.03
    ops.choose_clip(clip="fire")
    ops.aimed_copy()
    bpy.context.scene.frame_set(0)
    assert playing() == "fire_aimed"
    assert (head("hand_r") - aimed).length < 1e-3
    assert ops.view_limits() == {"FINISHED"}


def test_a_grip_is_saved_used_and_removed(arms):
    held = head("index_03_l")
    ops.save_grip(grip="Support", side="l")
    ops.move_weapon(up=2)
    ops.place_hold(side="l", mark=(1.4, 10.5, -11))
    ops.use_grip(grip="Support", side="l")
    assert (head("index_03_l") - held)[:] == pytest.approx((0, 0, 0.02), abs=3e-4)
    ops.remove_grip(grip="Support")
    assert "grips" not in stored(arms)


def test_the_set_is_fitted_to_a_selected_mesh(arms):
    bpy.data.batch_remove([bpy.data.actions[name] for name in ("faulty", "reload")])
    gloves = bpy.data.objects["Arms"].copy()
    gloves.name, gloves.data, gloves.hide_render = "Gloves", gloves.data.copy(), True
    gloves.data.vertices.foreach_set("co", [x for v in gloves.data.vertices for x in v.co + 0.003 * v.normal])
    bpy.context.scene.collection.objects.link(gloves)
    gloves.select_set(False)
    with refused("Select the variant's meshes"):
        ops.fit_variant(meshes="arms_meshes")
    gloves.select_set(True)
    ops.fit_variant(variant="gloved", meshes="arms_meshes", replaces="Arms")
    assert {"idle_gloved", "fire_gloved"} <= rig()["clips"].keys()


def test_every_operator_has_tooltips_and_a_test():
    tests = "".join(file.read_text(encoding="utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    for kind in operators.CLASSES:
        name = kind.bl_idname.removeprefix("poselab.")
        about = getattr(ops, name).get_rna_type()
        assert all(one.description for one in (about, *about.properties)), name
        assert f".{name}(" in tests


def added_to_blender():
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    handlers = [handler for one in lists if isinstance(one, list) for handler in one]
    return [
        *(handler for handler in handlers if handler.__module__.startswith("poselab")),
        *(name for name in dir(bpy.types) if name.startswith("POSELAB")),
        *(name for name in bpy.types.WindowManager.bl_rna.properties.keys() if "poselab" in name),  # noqa: SIM118
        *dir(bpy.ops.poselab),
    ]


def test_unregister_leaves_nothing():
    open_sample()
    for _ in range(2):
        poselab.register()
        poselab.register()
        ops.set_up()
        assert "POSELAB_PT_clip" in added_to_blender()
        poselab.unregister()
        poselab.unregister()
        assert added_to_blender() == []


def test_a_script_that_never_unregisters_still_ends():
    script = """
import bpy, poselab
poselab.register()
poselab.Lab().load_rig("sample")
assert bpy.ops.poselab.check_clip.poll()
bpy.ops.wm.read_homefile(use_empty=True)
raise SystemExit(7)
"""
    source = {"PYTHONPATH": str(Path(poselab.__file__).parents[1])}
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | source, timeout=120, check=False)
    assert ended.returncode == 7
