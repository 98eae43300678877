"""Places, and what the eye sees, against Blender's camera and ray casts."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from planting import Stage, axes_along
from reference import Drawn, X, Y, Z, apply, evaluated, poses, square_to, unit

EYE = 160 * Z
LEFT = np.array([-1, 1, 1])
POINTS = ("port", "bore", "stock", "muzzle")
BONES = ("hand_l", "lowerarm_r", "index_03_r", "magazine")


def tree_of(meshes):
    starts = np.cumsum([0, *(len(points) for points, _ in meshes)])
    triangles = np.concatenate([faces + start for (_, faces), start in zip(meshes, starts, strict=False)])
    return BVHTree.FromPolygons(np.concatenate([points for points, _ in meshes]).tolist(), triangles.tolist())


class Camera:
    def __init__(self, drawn):
        self.drawn, self.thing = drawn, evaluated(bpy.data.objects["Eye"])
        matrix = drawn.from_world @ np.array(self.thing.matrix_world)
        self.place = matrix[:3, 3]
        self.axes = np.array([unit(matrix[:3, 0]), -unit(matrix[:3, 2]), unit(matrix[:3, 1])])

    def screen(self, point):
        """Across and up from -1 to 1, and the depth."""
        x, y, depth = world_to_camera_view(
            bpy.context.scene, self.thing, Vector(apply(self.drawn.to_world, point))
        )
        return 2 * x - 1, 2 * y - 1, depth

    def frames(self, point):
        x, y, depth = self.screen(point)
        return depth > 0 and max(abs(x), abs(y)) <= 1

    def sees(self, tree, point, within):
        hit = tree.ray_cast(self.place, unit(point - self.place))[3]
        return self.frames(point) and (hit is None or hit >= np.linalg.norm(point - self.place) - within)


@pytest.fixture(params=["still camera", "moving camera"])
def filmed(request, sample):
    """The sample, with a function that gives the gun frame's present place."""
    if request.param == "moving camera":
        eye = bpy.data.objects["Eye"]
        animation = eye.animation_data_create()
        animation.action = bpy.data.actions["reload"]
        animation.action_slot = animation.action.slots.new("OBJECT", "Eye")
        for frame in (0, 80):
            eye.keyframe_insert("location", frame=frame)
            eye.keyframe_insert("rotation_euler", frame=frame)
            if frame == 0:
                eye.location += Vector((0.04, 0.06, -0.03))
                eye.rotation_euler = np.add(eye.rotation_euler, (-0.3, 0.25, -0.2))
        bpy.context.scene.frame_set(0)
        sample.attach()
        sample.pose_idle()
    drawn = Drawn(sample)
    at_idle = drawn.matrix("gun")
    from_gun = np.diag([*LEFT, 1.0])
    from_gun[:3, 3] = at_idle[:3, 3]
    yield sample, drawn, lambda: drawn.matrix("gun") @ np.linalg.inv(at_idle) @ from_gun
    assert (np.linalg.norm(Camera(drawn).place - EYE) > 1) == (request.param == "moving camera")


def places(drawn, gun):
    return {name: apply(gun, drawn.found["points"][name]) for name in POINTS} | {
        b: drawn.head(b) for b in BONES
    }


def test_where_distance_screen_and_faces_eye(filmed):
    lab, drawn, gun_now = filmed
    for _ in poses(lab, 4):
        gun, camera = gun_now(), Camera(drawn)
        known = places(drawn, gun)
        frames = {
            "arms": {name: point * LEFT for name, point in known.items()},
            "gun": {name: apply(np.linalg.inv(gun), point) for name, point in known.items()},
            "view": {name: camera.axes @ (point - camera.place) for name, point in known.items()},
        }
        for frame, expected in frames.items():
            for name, place in lab.where(list(known), frame).items():
                assert place == pytest.approx(expected[name], abs=0.01)
            span = expected["muzzle"] - expected["hand_l"]
            for start in ("hand_l", expected["hand_l"].tolist()):
                reply = lab.distance(start, "muzzle", frame)
                assert (reply["cm"], *reply["b_minus_a"]) == pytest.approx(
                    (np.linalg.norm(span), *span), abs=0.01
                )
        for name, point in known.items():
            x, y, depth = camera.screen(point)
            expected = {"x": x, "y": y} if depth > 0 else {"behind_eye": True}
            for given in (name, frames["gun"][name].tolist()):
                assert lab.screen(given) == pytest.approx(
                    expected | {"on_screen": camera.frames(point)}, abs=0.001, rel=0.001
                )
        to_eye = camera.place - known["port"]
        for given, normal in ((None, (-1, 0, 0)), ((1, -2, 2), (1, -2, 2))):
            facing, reply = unit(gun[:3, :3] @ normal) @ unit(to_eye), lab.faces_eye(normal=given)
            assert reply["facing"] == pytest.approx(facing, abs=0.001)
            assert reply["angle_from_square_deg"] == pytest.approx(np.degrees(np.arccos(facing)), abs=0.1)
            assert reply["distance_cm"] == pytest.approx(np.linalg.norm(to_eye), abs=0.01)
    assert lab.screen([0, -100, 0]) == {"on_screen": False, "behind_eye": True}


def test_visible_agrees_with_ray_casts(filmed, record_property):
    lab, drawn, gun_now = filmed
    random, errors, shares = np.random.default_rng(3), [], []
    for _ in poses(lab, 3):
        gun, camera, meshes = gun_now(), Camera(drawn), drawn.arms() + drawn.weapon()
        tree, vertices = tree_of(meshes), np.concatenate([points for points, _ in meshes])
        for point in [*places(drawn, gun).values(), *random.choice(vertices, 40)]:
            forward, radius = unit(point - camera.place), random.choice([0.6, 2.0])
            up = square_to(camera.axes[2], forward)
            ring = [np.cross(forward, up) * np.cos(a) + up * np.sin(a) for a in np.arange(8) * np.pi / 4]
            disc = [point, *(point + way * reach for reach in (radius / 2, radius) for way in ring)]
            shares.append(np.mean([camera.sees(tree, sample, 0.6) for sample in disc]))
            reply = lab.visible(apply(np.linalg.inv(gun), point).tolist(), float(radius))
            errors.append(round(17 * abs(reply["visible"] - shares[-1])))
    record_property("worst", str(np.bincount(errors)))
    assert (min(shares), max(shares)) == (0, 1)
    assert max(errors) <= 1


def cover_by_rays(tree, place, axes, half_width):
    across, up = (np.arange(192) + 0.5) / 96 - 1, ((np.arange(108) + 0.5) / 54 - 1) * 9 / 16
    rays = np.array([(x * half_width, 1, z * half_width) for z in up for x in across]) @ axes

    def meets_a_front(ray):
        start = Vector(place + 5 * ray)
        while (hit := tree.ray_cast(start, ray))[0] is not None and hit[1].dot(ray) > 0:
            start = hit[0] + Vector(ray) * 0.001
        return hit[0] is not None

    mask = np.reshape([meets_a_front(ray) for ray in rays], (108, 192))
    return {
        "total": mask.mean(),
        "lower_left": mask[:36, :64].mean(),
        "bottom_middle": mask[:36, 64:128].mean(),
    }


def test_view_cover_agrees_with_ray_casts(filmed, record_property):
    lab, drawn, _ = filmed
    arms = bpy.data.objects["Arms"]
    hand = {bone.name for bone in drawn.armature.data.bones["hand_l"].children_recursive} | {"hand_l"}
    in_hand = [
        arms.vertex_groups[max(v.groups, key=lambda g: g.weight).group].name in hand
        for v in arms.data.vertices
    ]
    for _ in poses(lab, 2):
        camera, reply, tree = Camera(drawn), lab.view_cover(), tree_of(drawn.arms() + drawn.weapon())
        shown = np.mean([camera.sees(tree, point, 2) for point in drawn.skin_points()[in_hand]])
        record_property("worst", str(reply["hand_l_shown"] - shown))
        assert reply.pop("hand_l_shown") == pytest.approx(shown, abs=0.01)
        assert reply == pytest.approx(
            cover_by_rays(tree_of(drawn.arms()), camera.place, camera.axes, 1), abs=0.002
        )


@pytest.mark.parametrize("name", ["kriss", "akm", "wrad.blend"])
def test_published_rigs_in_the_arms_frame(lab, rig_file, name):
    lab.load_rig(rig_file(name))
    drawn = Drawn(lab)
    for _ in poses(lab, 2):
        for role, place in lab.where(["hand_l", "lowerarm_r", "thumb_02_r"], "arms").items():
            assert place == pytest.approx(drawn.head(role) * LEFT, abs=0.01)


def test_the_field_of_view_is_settable(sample):
    bpy.data.cameras["Eye"].angle = np.radians(60)
    x, y, _ = Camera(Drawn(sample)).screen(Drawn(sample).head("hand_l"))
    assert (sample.screen("hand_l")["x"], sample.screen("hand_l")["y"]) == pytest.approx((x, y), abs=0.001)
    sample.attach(fov_deg=90, aspect=1)
    right, forward, up = Drawn(sample).head("hand_l") - EYE
    assert (sample.screen("hand_l")["x"], sample.screen("hand_l")["y"]) == pytest.approx(
        (right / forward, up / forward), abs=0.001
    )


def hand_ahead(lab, palm):
    """The left hand 40 cm ahead of the eye, fingers up, with the right arm out of the way."""
    stage = Stage(lab)
    stage.relax("l")
    stage.relax("r")
    stage.aim("clavicle_l", stage.arm("l").along, Z)
    stage.aim("clavicle_l", stage.arm("l").palm, palm)
    stage.shift("clavicle_l", EYE + 40 * Y - stage.arm("l").centre)
    return stage


def test_a_cut_counts_only_on_the_side_that_faces_the_eye(sample, record_property):
    stage = hand_ahead(sample, Y)
    stage.turn("clavicle_l", X, -20, EYE + 40 * Y)
    stage.arm_with(stage.add_box(EYE + 47 * Y, (30, 14, 30)))
    depth, facing = sample.clearance(body="skin")["worst_cm"], sample.seen_clipping()
    record_property("worst", str(facing))
    assert depth > 1
    assert facing["pixels"] > 1000
    assert sum(facing["by_segment"].values()) == facing["pixels"]
    assert all(segment.endswith("_l") for segment in facing["by_segment"])
    stage.turn("root", Z, 180, EYE + 40 * Y)
    assert sample.clearance(body="skin")["worst_cm"] == pytest.approx(depth, abs=0.02)
    assert sample.seen_clipping()["pixels"] == 0


def test_flesh_may_give_a_little(sample):
    """A stud is pressed into the forearm at a slant to the view, so that the eye sees where it goes in."""
    stage = hand_ahead(sample, Y)
    arm = stage.arm("l")
    place, normal, *_ = tree_of(stage.arms()).ray_cast(arm.wrist - 5 * arm.forearm, unit(X - Y))
    stage.arm_with(stage.add_box(np.array(place + normal), (2, 1, 1), axes_along(normal)))
    for depth, is_seen in ((-0.3, False), (0.1, False), (0.18, False), (0.4, True)):
        stage.shift("ik_hand_gun", -depth * normal)
        assert sample.clearance(body="skin")["worst_cm"] == pytest.approx(max(depth, 0), abs=0.03)
        assert (sample.seen_clipping()["pixels"] > 0) == is_seen, depth
        stage.shift("ik_hand_gun", depth * normal)


def test_fingers_merely_behind_a_bar_count_nothing(sample):
    stage = hand_ahead(sample, Y)
    points = stage.skin_points()
    knuckle = stage.arm("l").knuckle
    nearest = points[np.abs(points[:, 2] - knuckle[2]) < 2][:, 1].min()
    stage.arm_with(stage.add_box((knuckle[0], nearest - 0.55, knuckle[2]), (20, 1, 2)))
    assert sample.clearance(body="skin")["worst_cm"] == 0
    assert sample.seen_clipping()["pixels"] == 0


def test_the_samples_grip_spoils_nothing(sample):
    reply = sample.seen_clipping()
    assert (reply["pixels"], reply["sleeve_ends_on_screen"], reply["through_near_plane_cm"]) == (0, [], 0)


def test_a_sleeve_end_on_screen(sample):
    stage = Stage(sample)
    stage.shift("clavicle_l", EYE + 45 * Y - 15 * X - stage.head("upperarm_l"))
    assert sample.seen_clipping()["sleeve_ends_on_screen"] == ["l"]
    assert [f["side"] for f in sample.findings() if f["check"] == "sleeve_end"] == ["l"]
    stage.arm_with(stage.add_box(EYE + 20 * Y, (60, 1, 40)))
    assert sample.seen_clipping()["sleeve_ends_on_screen"] == []


def test_the_near_plane(sample):
    stage = Stage(sample)
    stage.arm_with(stage.add_box(EYE, (2, 2, 2)))
    for centre, through in ((4 * Y, 2), (6.5 * Y, 0), (4 * Y + 12 * X, 0), (-4 * Y, 0)):
        stage.reset()
        stage.shift("ik_hand_gun", centre)
        assert sample.seen_clipping()["through_near_plane_cm"] == pytest.approx(through, abs=0.01)
        assert any(finding["check"] == "near_plane" for finding in sample.findings()) == bool(through)
