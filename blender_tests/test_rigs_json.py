"""Rigs put together from the files that a rigs.json lists."""

import json
import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import exported_sample as exported
import poselab
from answers import PLACES, about, angles, depths, flat, places, spans
from poselab import PoseLabError

MOMENTS = [("faulty", 2.4), ("faulty", 3.5), ("fire", 0.1), ("reload", 1.0)]
TWISTS = ("lowerarm_twist_01_l", "lowerarm_twist_01_r")
STILL = [[0, 0, 0], [1, 0, 0, 0]]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    for kind, options in {"leaves": {}, "bare": {"add_leaf_bones": False}}.items():
        (folder / kind).mkdir()
        exported.write_arms(folder / kind / "arms.fbx", **options)
        exported.write_gun(folder / kind / "gun.fbx", has_armature=True, **options)
        exported.write_clip(folder / kind / "idle.fbx", "idle", without=exported.PARTS, **options)
        for clip in ("faulty", "fire", "reload"):
            exported.write_clip(folder / kind / f"{clip}.fbx", clip, **options)
    exported.write_gun(folder / "bare" / "plain_gun.fbx", has_armature=False)
    return folder


@pytest.fixture(scope="module")
def entry(files):
    """The sample as a rigs.json entry, without clips."""
    named = {"folder": str(files / "bare"), "arms": "arms.fbx", "idle": "idle.fbx", "gun": "gun.fbx"}
    return named | exported.stated_setup()


@pytest.fixture
def load(tmp_path):
    def load(entry, **clips):
        for name, clip in clips.items():
            (tmp_path / f"{name}.pose.json").write_text(json.dumps(clip))
        listed = {name: str(tmp_path / f"{name}.pose.json") for name in clips} | entry.get("clips", {})
        (tmp_path / "rigs.json").write_text(json.dumps({"mine": entry | {"clips": listed}}))
        lab = poselab.Lab(tmp_path / "rigs.json")
        lab.load_rig("mine")
        return lab

    return load


def answers(lab, names=PLACES):
    return {"places": places(lab, names), "angles": angles(lab), "depths": depths(lab)}


def assert_same(got, expected):
    for kind, within in {"places": 0.03, "angles": 1, "depths": 0.03}.items():
        assert flat(got[kind]) == about(expected[kind], within)


@pytest.fixture(scope="module")
def original():
    lab = poselab.Lab()
    found = {"clips": lab.load_rig("sample")["clips"], "idle": answers(lab)}
    for moment in MOMENTS:
        lab.pose_clip(*moment)
        found[moment] = answers(lab)
        found["parts", moment] = places(lab, exported.PARTS)
    return found | {"findings": spans(lab.findings("faulty"))}


@pytest.mark.parametrize("kind", ["leaves", "bare"])
@pytest.mark.slow(but_first=True)
def test_the_exported_sample_gives_the_same_answers(load, entry, files, original, kind):
    clips = {name: f"{name}.fbx" for name in ("faulty", "fire", "reload")}
    lab = load(entry | {"folder": str(files / kind), "clips": clips})
    described = lab.describe()["clips"]
    assert set(described) == set(clips)
    for name, clip in described.items():
        assert clip == original["clips"][name] | {"source": "fbx", "rest_mismatch_cm": 0}
    assert_same(answers(lab), original["idle"])
    for moment in MOMENTS:
        lab.pose_clip(*moment)
        assert_same(answers(lab), original[moment])
        assert flat(places(lab, exported.PARTS)) == about(original["parts", moment], 0.03)
    assert flat(spans(lab.findings("faulty"))) == about(original["findings"], 0.034)
    assert lab.findings("fire") == []
    lab.pose_idle()
    assert_same(answers(lab), original["idle"])


def test_a_gun_needs_no_armature(load, entry, original):
    parts = {"carrier": ["Rifle Carrier"]}
    slide = {"frames": [{}, {"_parts": {"carrier": 4}}]}
    lab = load(
        entry | {"gun": "plain_gun.fbx", "parts": parts, "clips": {"faulty": "faulty.fbx"}}, slide=slide
    )
    assert_same(answers(lab), original["idle"])
    home = bpy.data.objects["Rifle Carrier"].matrix_world.translation.copy()
    lab.pose_clip("slide", 1 / 30)
    moved = bpy.data.objects["Rifle Carrier"].matrix_world.translation - home
    assert tuple(moved) == pytest.approx((0, 0.04, 0), abs=1e-5)
    lab.pose_clip("faulty", 2.4)
    assert_same(answers(lab), original["faulty", 2.4])


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
@pytest.mark.slow(but_first=True)
def test_one_file_with_every_action(load, entry, tmp_path, original, suffix):
    exported.open_sample()
    if suffix == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(tmp_path / "all.fbx"), bake_anim_simplify_factor=0)
    else:
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / "all.glb"))
    stated = {key: value for key, value in entry.items() if key not in ("folder", "idle", "gun")}
    lab = load(stated | {"arms": f"all{suffix}"})
    seconds = {name.split("|")[-1]: clip["seconds"] for name, clip in lab.describe()["clips"].items()}
    assert seconds == {name: clip["seconds"] for name, clip in original["clips"].items()}
    lab.pose_clip("faulty", 3.5)
    assert flat(places(lab)) == about(original["faulty", 3.5]["places"], 0.03)


def test_a_clip_keeps_its_own_rate(load, entry, tmp_path, original):
    exported.write_clip(tmp_path / "fast.fbx", "fire", fps=60)
    lab = load(entry | {"clips": {"fast": str(tmp_path / "fast.fbx")}})
    clip = lab.describe()["clips"]["fast"]
    assert (clip["fps"], clip["seconds"]) == (60, pytest.approx(original["clips"]["fire"]["seconds"] / 2))
    assert bpy.context.scene.render.fps == 30
    lab.pose_clip("fast", 0.05)
    assert_same(answers(lab), original["fire", 0.1])


def in_centimetres(path):
    """The sample as Unreal Engine has its rigs: centimetres inside objects whose scale is 0.01."""
    armature = exported.open_sample()
    for data in (armature.data, *bpy.data.meshes):
        data.transform(Matrix.Scale(100, 4))
    armature.scale = (0.01,) * 3
    for curve in (c for c in exported.curves("fire") if c.data_path.endswith("location")):
        for key in curve.keyframe_points:
            key.co.y *= 100
    bpy.data.batch_remove([action for action in bpy.data.actions if action.name != "fire"])
    exported.play(armature, "fire")
    bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0)


def with_other_bone_axes(path):
    armature = exported.open_sample()
    exported.play(armature, "fire")
    bpy.data.batch_remove([action for action in bpy.data.actions if action.name != "fire"])
    axes = {"primary_bone_axis": "X", "secondary_bone_axis": "-Y"}
    bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0, **axes)


def with_a_namespace_as_gltf(path):
    armature = exported.open_sample()
    bpy.data.batch_remove([action for action in bpy.data.actions if action.name != "fire"])
    exported.play(armature, "fire")
    for bone in armature.data.bones:
        bone.name = f"rig:{bone.name}"
    bpy.ops.export_scene.gltf(filepath=str(path))


def as_a_blend_with_all_clips(path):
    shutil.copy(exported.SAMPLE_FILE, path)


@pytest.mark.parametrize(
    ("write", "file"),
    [
        (in_centimetres, "clip.fbx"),
        (with_other_bone_axes, "clip.fbx"),
        (with_a_namespace_as_gltf, "clip.glb"),
        (as_a_blend_with_all_clips, "clip.blend"),
    ],
)
@pytest.mark.slow(but_first=True)
def test_a_clip_from_another_kind_of_export(load, entry, tmp_path, original, write, file):
    write(tmp_path / file)
    lab = load(entry | {"clips": {"fire": str(tmp_path / file)}})
    assert {name: clip["seconds"] for name, clip in lab.describe()["clips"].items()} == {"fire": 0.4}
    lab.pose_clip("fire", 0.1)
    assert_same(answers(lab), original["fire", 0.1])
    assert flat(places(lab, exported.PARTS)) == about(original["parts", ("fire", 0.1)], 0.03)


def test_arms_in_centimetres_take_files_in_metres(load, entry, tmp_path, original):
    in_centimetres(tmp_path / "all.fbx")
    bpy.data.batch_remove([thing for thing in bpy.data.objects if thing.name.startswith("Rifle")])
    exported.remove_bones(bpy.data.objects["Sample"], exported.PARTS)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "arms.fbx"), bake_anim=False)
    changed = {"arms": str(tmp_path / "arms.fbx"), "clips": {"reload": "reload.fbx"}}
    lab = load(entry | changed, rack={"frames": [{"_parts": {"carrier": 5}}]})
    assert_same(answers(lab), original["idle"])
    home = lab.where("carrier")["carrier"]
    lab.pose_clip("rack", 0)
    assert lab.where("carrier")["carrier"][1] == pytest.approx(home[1] - 5, abs=0.011)
    lab.pose_clip("reload", 1.0)
    assert_same(answers(lab), original["reload", 1.0])


def test_a_blend_at_another_rate_keeps_its_clips_length(load, tmp_path):
    exported.open_sample()
    bpy.context.scene.render.fps = 60
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "fast.blend"))
    lab = load({"builtin": True, "clips": {"Fire": str(tmp_path / "fast.blend")}})
    assert lab.describe()["clips"]["Fire"]["seconds"] == 0.2


def test_a_guess_among_a_files_clips_is_stated(load):
    with pytest.warns(poselab.PoseLabWarning, match="none called 'jump', so 'idle"):
        load({"builtin": True, "clips": {"jump": str(exported.SAMPLE_FILE)}})


def test_a_listed_clip_takes_the_name_of_one_in_the_arms_file(load, files):
    lab = load({"builtin": True, "clips": {"fire": str(files / "bare" / "reload.fbx")}})
    assert lab.describe()["clips"]["fire"]["source"] == "fbx"


def test_pose_json_is_in_the_idle_files_own_bones(load, entry, files, tmp_path, original):
    # The idle file's rest pose is the middle of this clip, and nothing like that of the arms.
    exported.write_pose_json(tmp_path / "slow.pose.json", files / "bare" / "fire.fbx", fps=12)
    lab = load(entry | {"idle": "fire.fbx", "parts": {}, "clips": {"slow": str(tmp_path / "slow.pose.json")}})
    frames = original["clips"]["fire"]["frames"]
    expected = {"seconds": round((frames - 1) / 12, 3), "frames": frames, "fps": 12, "source": "bone data"}
    assert lab.describe()["clips"]["slow"] == expected | {"first_frame": 0}
    lab.pose_clip("slow", 3 / 12)
    assert flat(places(lab)) == about(original["fire", 0.1]["places"], 0.03)


def test_pose_json_slides_parts_and_leaves_omitted_bones(load, entry, original):
    travel = [{"_parts": {"carrier": cm}, "no_such_bone": STILL} for cm in (0, 6, -3)]
    travel[0]["index_03_r"] = STILL
    lab = load(entry, rack={"fps": 10, "frames": travel})
    home = np.array(lab.where("carrier")["carrier"])
    for seconds, back in [(0.05, 3), (0.1, 6), (0.2, 0)]:
        lab.pose_clip("rack", seconds)
        assert lab.where("carrier")["carrier"] == pytest.approx(home - (0, back, 0), abs=0.011)
        wrists = ["hand_l", "hand_r"]
        assert flat(lab.where(wrists)) == about(
            {n: original["idle"]["places"]["gun"][n] for n in wrists}, 0.03
        )


def test_a_part_slides_though_the_importer_would_connect_its_bone(load, entry, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(Path(entry["folder"]) / "gun.fbx"))

    def line_up(bones):
        bones.remove(bones["magazine"])
        bones.remove(bones["trigger"])
        bones["root"].tail = bones["carrier"].head

    exported.edit_bones(bpy.data.objects["Gun"], line_up)
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "inline.fbx"))
    changed = {"gun": str(tmp_path / "inline.fbx"), "parts": {"carrier": ["CARRIER"]}}
    lab = load(entry | changed, rack={"frames": [{"_parts": {"carrier": 5}}]})
    home = lab.where("carrier")["carrier"]
    lab.pose_clip("rack", 0)
    assert lab.where("carrier")["carrier"][1] == pytest.approx(home[1] - 5, abs=0.011)


def test_gun_offset_moves_the_mesh_and_not_the_points(load, entry, original):
    def corner():
        rifle = bpy.data.objects["Rifle"]
        return rifle.matrix_world @ rifle.data.vertices[0].co

    load(entry)
    before = corner()
    lab = load(entry | {"gun_offset": [1, 2, 3]})
    assert tuple(corner() - before) == pytest.approx((0.01, -0.02, 0.03), abs=1e-5)
    assert flat(places(lab)) == about(original["idle"]["places"], 0.03)


def test_weights_of_bones_that_the_idle_file_lacks_go_to_their_parents(load, entry, tmp_path):
    exported.write_clip(tmp_path / "idle.fbx", "idle", without=exported.PARTS + TWISTS, add_leaf_bones=False)
    lab = load(entry | {"idle": str(tmp_path / "idle.fbx")})
    assert lab.describe()["orphan_groups_adopted"] == {"lowerarm_l": [TWISTS[0]], "lowerarm_r": [TWISTS[1]]}
    arms = bpy.data.objects["Arms"]
    assert not set(TWISTS) & set(arms.vertex_groups.keys())
    assert [sum(g.weight for g in v.groups) for v in arms.data.vertices] == pytest.approx(
        [1] * len(arms.data.vertices), abs=0.01
    )


def test_an_assembled_rig_saved_in_mid_clip_opens_with_the_same_idle(load, entry, tmp_path, original):
    lab = load(entry | {"clips": {"reload": "reload.fbx"}})
    home = places(lab, exported.PARTS)
    lab.pose_clip("reload", 1.0)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    lab = poselab.Lab()
    assert list(lab.load_rig(tmp_path / "saved.blend")["clips"]) == ["reload"]
    assert_same(answers(lab), original["idle"])
    assert flat(places(lab, exported.PARTS)) == about(home, 0.011)
    lab.pose_clip("reload", 1.0)
    assert_same(answers(lab), original["reload", 1.0])


def test_builtin_takes_settings_and_clips(load, files, original):
    clips = {"again": str(files / "leaves" / "fire.fbx")}
    lab = load({"builtin": True, "limits": {"wrist_max_deg": 3}, "clips": clips})
    assert set(lab.describe()["clips"]) == {*original["clips"], "again"}
    assert lab.anatomy()["limits"]["wrist_max_deg"] == 3
    lab.pose_clip("again", 0.1)
    assert flat(places(lab)) == about(original["fire", 0.1]["places"], 0.03)


def test_the_environment_names_the_list(tmp_path, monkeypatch):
    (tmp_path / "rigs.json").write_text(
        '{"_note": 1, "a": {"builtin": true, "title": "A"}, "b": {"arms": "x"}}'
    )
    monkeypatch.setenv("POSELAB_RIGS", str(tmp_path / "rigs.json"))
    listed = poselab.Lab().list_rigs()
    assert listed["rigs_file"] == str(tmp_path / "rigs.json")
    assert list(listed["rigs"].items())[1:] == [("a", "A"), ("b", "")]


def test_a_normal_goes_to_a_found_point_or_is_warned_of(boxes):
    with pytest.warns(poselab.PoseLabWarning, match="no point 'prot'"):
        found = boxes.attach(normals={"muzzle": [0, 2, 0], "prot": [1, 0, 0]})
    assert "muzzle" in found["guessed"]["points"]
    assert found["normals"]["muzzle"] == [0, 1, 0]


def test_an_unknown_key_is_named_once(load, entry):
    with pytest.warns(poselab.PoseLabWarning) as raised:
        load(entry | {"gun_ofset": [0, 0, 1], "_comment": "fine"})
    ours = [str(warning.message) for warning in raised if warning.category is poselab.PoseLabWarning]
    assert ["'gun_ofset'" in message for message in ours] == [True]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_written_on_windows(entry, tmp_path, original, encoding):
    shutil.copytree(entry["folder"], tmp_path / "modèles 3D" / "bras")
    (tmp_path / "modèles 3D" / "bras" / "arms.fbx").rename(tmp_path / "modèles 3D" / "bras" / "Épaule.FBX")
    listed = {"é": entry | {"folder": "Modèles 3D\\bras", "arms": "Épaule.FBX", "gun": "..\\bras\\GUN.fbx"}}
    text = json.dumps(listed, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "rigs.json").write_bytes(text.encode(encoding))
    lab = poselab.Lab(tmp_path / "rigs.json")
    lab.load_rig("é")
    assert flat(places(lab)) == about(original["idle"]["places"], 0.03)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('"a": {"arms" "x.fbx"}', "column 14"),
        ('"a": {"arms": "x.fbx",}', "column 2.*comma"),
        ("// mine", "column 1: .*no comments"),
        (r'"a": {"arms": "my\arms.fbx"}', "column 18: .*backslashes"),
        ('"NaN": {"fov_deg": NaN}', "column 20: NaN"),
    ],
)
def test_a_syntax_error_names_file_line_and_column(tmp_path, line, message):
    (tmp_path / "rigs.json").write_text(f"{{\n{line}\n}}")
    with pytest.raises(PoseLabError, match=rf"rigs\.json, line 2, {message}"):
        poselab.Lab(tmp_path / "rigs.json").list_rigs()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"arms": None}, "'arms' is missing"),
        ({"gun": "absent.fbx"}, r"'gun': .*absent\.fbx does not exist"),
        ({"gun": "idle.fbx"}, "holds no mesh"),
        ({"gun_offset": [1, 2]}, "three numbers"),
        ({"bones": {"gun": "weapon"}}, "gun bone 'weapon'"),
        ({"bones": ["gun"]}, "bones"),
        ({"eye": ["0", 0, 0]}, r"rigs\.json, rig 'mine'.*eye"),
        ({"idle": "plain_gun.fbx"}, "holds no armature"),
        ({"idle": "gun.fbx"}, "does not fit this rig"),
        ({"clips": {"still": "arms.fbx"}}, "holds no animation"),
    ],
)
def test_a_bad_entry_is_refused(load, entry, change, message):
    with pytest.raises(PoseLabError, match=message):
        load(entry | change)


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        ({"frames": []}, "needs 'frames'"),
        ({"fps": 0, "frames": [{}]}, "'fps' is 0"),
        ({"frames": [{"hand_l": [[0, 0, 0], [0, 0, 0, 0]]}]}, "frame 0, 'hand_l'"),
        ({"frames": [{"hand_l": [0, 0, 0]}]}, "frame 0, 'hand_l'"),
        ({"frames": [{"paw": STILL}]}, "names none of its bones"),
        ({"frames": [{"_parts": {"carrier": "far"}}]}, "must be a finite number"),
    ],
)
def test_a_bad_pose_json_is_refused(load, clip, message):
    with pytest.raises(PoseLabError, match=message):
        load({"builtin": True}, bad=clip)


def test_an_unknown_part_is_named(load):
    with (
        pytest.warns(poselab.PoseLabWarning, match="'bolt'"),
        pytest.raises(PoseLabError, match="moves no bone"),
    ):
        load({"builtin": True}, bad={"frames": [{"_parts": {"bolt": 1}}]})


def test_the_example_list_loads(files, tmp_path, recwarn):
    example = Path(__file__).parents[1] / "rigs" / "rigs.example.json"
    shutil.copy(example, tmp_path / "rigs.json")
    shutil.copytree(files / "leaves", tmp_path / "rifle")
    shutil.copy(exported.SAMPLE_FILE, tmp_path / "arms.blend")
    (tmp_path / "rifle" / "rack.pose.json").write_text('{"frames": [{}, {"_parts": {"carrier": 5}}]}')
    lab = poselab.Lab(tmp_path / "rigs.json")
    for name in lab.list_rigs()["rigs"]:
        assert lab.load_rig(name)["skipped"] == {}
    assert not [warning for warning in recwarn if warning.category is poselab.PoseLabWarning]
