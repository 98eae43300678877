"""A clip as a .pose.json file: the rig's own channels, to be played on the same rig."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from poselab import _core
from poselab.animation import playback
from poselab.animation.catalogue import ClipSource
from poselab.animation.owners import actions_now, remove_actions_since
from poselab.animation.writing import transform_properties
from poselab.exporting.proof import Proof
from poselab.exporting.takes import evenly_framed, grips_of, read_take, times_with_jumps
from poselab.loading import clip_files, pose_file
from poselab.loading.bone_data import slide_of
from poselab.loading.motion_files import load_clip
from poselab.scene import transforms
from poselab.scene.live_rig import LiveRig
from poselab.scene.nodes import matrices_of
from poselab.support.plain import Floats, to_json

_ADVICE = "A .pose.json file holds keyed channels only. Use fbx or glb, which bake all that moves the rig."
_DECIMALS = 9
_UNCHANGED = 1e-6
_ON_SLIDE_CM = 0.001


def write_pose_json(path: Path, rig: LiveRig, clip: ClipSource, idle_file: Path | None, proof: Proof) -> None:
    """Writes the file, loads it as `load_clip` does, and compares what Blender then shows with the clip."""
    take = read_take(rig, clip.name, clip)
    path.write_bytes(json.dumps(_Channels(rig, evenly_framed(clip), idle_file).as_json()).encode() + b"\n")
    older = actions_now()
    try:
        loaded, _ = load_clip(rig, "read back", path, {}, idle_file)
        proof.record("duration_s", abs(loaded.seconds - take.seconds), f"'{take.name}'")
        found = read_take(rig, take.name, loaded)
    finally:
        remove_actions_since(older)
        rig.player.refresh()
    members, table = set(rig.members()), rig.table
    nodes = [node for node in range(len(table.keys)) if table.object_of(node) in members]
    wanted, got = take.worlds[:, nodes], found.worlds[:, nodes]
    grips = [(nodes.index(hand), nodes.index(gun)) for hand, gun in grips_of(rig) if gun in nodes]
    names = [table.target_of(node).name for node in nodes]
    proof.compare(f"in '{take.name}'", names, wanted, got, rig.found["cm_per_unit"], grips, _ADVICE)
    if take.shapes:
        proof.note("A .pose.json file leaves out the animation of shape keys.")
    if len(times_with_jumps(evenly_framed(clip))) > len(take.times):
        proof.note("A .pose.json file has whole frames only, so a Constant key's jump takes a frame there.")
    if take.zooms:
        proof.note("A .pose.json file leaves out the animation of the lens.")


class _Channels:
    """What a clip sets on each frame, and what is there when it sets nothing."""

    def __init__(self, rig: LiveRig, clip: ClipSource, idle_file: Path | None) -> None:
        self.rig, self.clip, self.idle_file = rig, clip, idle_file
        self.armature = rig.armature_object()
        table, times = rig.table, clip.frame_times()
        self.targets = [table.target_of(node) for node in range(len(table.keys))]
        switches, read = self._switches(), table.channel_reader()
        with rig.player.borrowed() as play:
            play(None)(0.0)
            self.unplayed, self.unplayed_bases = read(), matrices_of(self.armature.pose.bones, "matrix_basis")
            nodes = {node for own in rig.core.part_nodes.values() for node in own}
            self.slides = {node: slide_of(self.targets[node], rig.found) for node in nodes}
            seek, frames = play(clip), []
            for seconds in times:
                seek(seconds)
                values = [np.atleast_1d(np.array(o.path_resolve(path), float)) for o, path in switches]
                frames.append((read(), matrices_of(self.armature.pose.bones, "matrix_basis"), values))
            self.channels, self.bases = (np.array([frame[part] for frame in frames]) for part in (0, 1))
            self.parts = self._take_out_slides()
            self.bones, self.poses = self._in_idle_file(idle_file, times) if idle_file else self._own_bones()
        self.switches = {key: np.array([frame[2][n] for frame in frames]) for n, key in enumerate(switches)}

    def _switches(self) -> list[tuple[Any, str]]:
        """The keyed properties that are no transforms, such as a constraint's influence."""
        found = []
        for ref, paths in playback.keyed_paths([self.clip]).items():
            owner: Any = ref.get()
            others = {path for path in paths if path.rpartition(".")[2] not in transforms.PROPERTIES}
            if owner.id_type == "OBJECT":
                found += [(owner, path) for path in sorted(others) if pose_file.width_of(owner, path)]
        return found

    def _take_out_slides(self) -> dict[str, Any]:
        """The travel of each part that only slides back. Its own channels then stay at home."""
        parts = {}
        for part, nodes in self.rig.core.part_nodes.items():
            moved, slides = (
                self.channels[:, nodes] - self.unplayed[nodes],
                np.array([self.slides[n] for n in nodes]),
            )
            cm = np.maximum(moved[:, 0, :3] @ np.linalg.pinv(slides[:1])[:, 0], 0)
            astray = np.abs(moved[..., :3] - cm[:, None, None] * slides).max()
            is_slide = astray < _ON_SLIDE_CM * np.abs(slides).max() and np.abs(moved[..., 3:]).max() < 1e-5
            if is_slide and not (
                self.idle_file and any(self.targets[n].id_data == self.armature for n in nodes)
            ):
                parts[part] = cm
        for node in (node for part in parts for node in self.rig.core.part_nodes[part]):
            self.channels[:, node] = self.unplayed[node]
            if self.targets[node].id_data == self.armature:
                row = self.armature.pose.bones.find(self.targets[node].name)
                self.bases[:, row] = self.unplayed_bases[row]
        return parts

    def _own_bones(self) -> tuple[list[str], Floats]:
        bones = self.armature.pose.bones
        before = np.array([[0, 0, 0, 1, 0, 0, 0, *bone.scale] for bone in bones], np.float32)
        return bones.keys(), _core.to_channels(self.bases, to_json(["QUATERNION"] * len(bones)), before)

    def _in_idle_file(self, path: Path, times: list[float]) -> tuple[list[str], Floats]:
        """A rig with an idle file has its bone data refer to that file's rest pose."""
        with clip_files.borrowed_file(path) as objects:
            for bone in objects[0].pose.bones:
                bone.rotation_mode = "QUATERNION"
            keys = clip_files.carry(path, [self.armature], self.clip, objects[:1], times)[objects[0]]
            return [bone.name for bone in keys.targets], keys.channels

    def _properties(self) -> dict[str, dict[str, Any]]:
        """What `frames` cannot hold: scale, objects, other armatures and switches."""
        found, listed = dict(self.switches), set(self.bones)
        is_changed = np.abs(self.channels - self.unplayed).max(axis=0) > _UNCHANGED
        for node in np.flatnonzero(is_changed.any(axis=1)):
            target = self.targets[node]
            is_listed = target != target.id_data == self.armature and target.name in listed
            for name, columns in transform_properties(target):
                if is_changed[node, columns].any() and (name == "scale" or not is_listed):
                    found[target.id_data, target.path_from_id(name)] = self.channels[:, node, columns]
        members, properties = set(self.rig.members()), dict[str, dict[str, Any]]()
        for (owner, path), values in found.items():
            if owner in members:
                properties.setdefault(owner.name, {})[path] = _listed(values)
        return properties

    def as_json(self) -> dict[str, Any]:
        places, turns = _listed(self.poses[..., :3]), _listed(self.poses[..., 3:7])
        frames: list[dict[str, Any]] = [
            dict(zip(self.bones, zip(*frame, strict=True), strict=True))
            for frame in zip(places, turns, strict=True)
        ]
        for part, travel in self.parts.items():
            for frame, cm in zip(frames, travel.astype(float).round(4).tolist(), strict=True):
                frame.setdefault(pose_file.PARTS, {})[part] = cm
        properties = self._properties()
        head = {"version": pose_file.VERSION, "fps": self.clip.fps, "frames": frames}
        return head | ({"properties": properties} if properties else {})


def _listed(values: Any) -> Any:
    return (np.asarray(values, np.float64).round(_DECIMALS) + 0.0).tolist()
