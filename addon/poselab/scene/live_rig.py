"""A rig in the open scene, kept in step with it."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress, pairwise
from typing import Any

import bpy
import numpy as np

from poselab import _core
from poselab.animation import playback, visibility
from poselab.animation.catalogue import ClipSource, resolve
from poselab.animation.lineage import Lineage
from poselab.animation.owners import Ref, action_names, is_animated, owners_of
from poselab.errors import PoseLabError
from poselab.scene import changes, riding, stored_setup, survey
from poselab.scene.geometry import drawn_vertices
from poselab.scene.meshes import read_meshes
from poselab.scene.nodes import NodeTable, undeformed, with_drivers
from poselab.scene.player import Player, Seek
from poselab.scene.shots import Shot, ShotReader
from poselab.scene.transforms import Snapshot
from poselab.support import work
from poselab.support.plain import Floats, Reply, to_json

# Set-up keys that the core has no use for.
OWN_KEYS = ("title", "styled", "clips", "accepted", "checks", "goals", "mended_from", "grips")
# Between two frames the animation is read at most this finely, where it leaves the straight path.
_HALVINGS = 3
_SAME_TIME_S = 1e-4
_GLIMPSES_A_SECOND = 3
_SKINNING_TOLERANCE_CM = 0.005


@dataclass
class Reading:
    """A clip as Blender evaluates it."""

    keys: list[int]
    read: _core.Clip | None = None
    channels: Floats = field(default_factory=lambda: np.empty((0, 0, 10), np.float32))
    """(frames, nodes, 10)."""
    frames: list[tuple[float, _core.Pose]] = field(default_factory=list)
    """Kept until what lies between them has been read too."""

    @property
    def clip(self) -> _core.Clip:
        assert self.read
        return self.read

    def is_whole(self, between_frames: bool) -> bool:
        return self.read is not None and not (between_frames and self.frames)


class LiveRig:
    """Reads the rig once. `is_current` says when that has to be done again."""

    def __init__(self, setup: dict[str, Any], earlier: "LiveRig | None" = None) -> None:
        self.setup = setup
        stored_setup.validate(setup)
        self._read_clips: dict[ClipSource, Reading] = {}
        self._read_ends: dict[ClipSource, tuple[list[int], _core.Pose, _core.Pose]] = {}
        self._kept_keys: dict[ClipSource, list[int]] | None = None
        self._in_play: tuple[ClipSource, Seek] | None = None
        with changes.own_work():
            found = survey.candidates(_named_objects(setup), bpy.data.objects.get(str(setup.get("armature"))))
            objects, self._warnings = found.objects, found.warnings
            self.player: Player = Player(objects, setup.get("clips", {}), earlier.player if earlier else None)
            keyed = {binding.owner for clip in self.player.playable.values() for binding in clip.bindings}
            cameras = [thing for thing in objects if thing.type == "CAMERA"]
            zooming = [thing for thing in cameras if Ref.to(thing.data) in keyed or is_animated(thing.data)]
            self.table = NodeTable(objects, [thing for thing in objects if Ref.to(thing) in keyed])
            with visibility.revealed(found.switches):
                self.meshes = read_meshes(found.meshes, self.table, found.switches)
                self._skeleton = self.table.skeleton()
            self.shots = ShotReader(self.table, self.meshes, found.switches, zooming)
            self._object_nodes = [self.table.index[thing.name_full, None] for thing in objects]
            # A rig with no idle clip keeps the idle it was attached in.
            keeps_idle = earlier is not None and earlier.table.keys == self.table.keys
            self._first_pose: Shot = self.shots.read()
            if earlier and keeps_idle:
                self._first_pose = self._first_pose._replace(matrices=earlier._first_pose.matrices)
            self._find()
            members = self.members()
            if self.player.keep_only({Ref.to(owner) for owner in owners_of(members)}):
                self._find()
            self._first_transforms: Snapshot = (
                earlier._first_transforms if earlier and keeps_idle else Snapshot(members)
            )
            self.armature = Ref.to(self.armature_object())
            self._settle_idle()
        self._action_names = action_names()
        self._edits, self._idle_keys = changes.edits(), self._keys_of_idle()
        self.object_list = changes.object_list()
        self._shapes = changes.Shapes(
            objects, list(map(self.table.is_moving, self._object_nodes)), [*found.switches, *zooming]
        )

    def armature_object(self) -> Any:
        return self.table.object_of(self.core.hands[0])

    def members(self) -> list[Any]:
        return with_drivers(self.table.object_of(node) for node in self.core.members)

    def _find(self) -> None:
        clips, drawn = [], [self._as_drawn()]
        if self.player.playable:
            with self.player.borrowed() as play:
                for clip in self.player.playable.values():
                    seek, shots = play(clip), []
                    for seconds in np.linspace(0, clip.seconds, _glimpses(clip)).tolist():
                        seek(seconds)
                        shots.append(self.shots.read())
                    clips.append((clip.name, shots))
                    if len(drawn) < 8:
                        seek(clip.seconds * 0.4)
                        drawn.append(self._as_drawn())
        cm_per_unit = 100 * bpy.context.scene.unit_settings.scale_length
        setup = to_json(
            {key: value for key, value in self.setup.items() if key not in OWN_KEYS}, "The set-up"
        )
        while True:
            scene = _core.Scene(
                self._skeleton, [m.for_core() for m in self.meshes], self._first_pose, clips, cm_per_unit
            )
            self.core: _core.Rig = scene.find_rig(setup)
            self.found = self.core.describe()
            if not self._notice_reshaping(scene, drawn):
                break
        self.found["warnings"] += self._warnings
        self.found["doubts"] += riding.doubts_of(self.members(), self.setup)
        used = {*self.found["arms_meshes"], *self.found["weapon_meshes"]}
        self._reshaped = [
            i for i, m in enumerate(self.meshes) if m.info["reshaped"] and m.info["name"] in used
        ]
        self._idles = [source and (clips[source[0]][0], source[1]) for source in self.core.idle_sources]
        self._idle = self._idles[0]

    def _as_drawn(self) -> tuple[Floats, list[Floats]]:
        with self.shots.revealing() as shot:
            return shot.matrices, [drawn_vertices(self.table.object_of(m.object_node)) for m in self.meshes]

    def _notice_reshaping(self, scene: _core.Scene, poses: list[tuple[Floats, list[Floats]]]) -> bool:
        """Marks the meshes that Blender draws otherwise than the core skins them. Says if it found any."""
        ends = np.cumsum([len(mesh.vertices) for mesh in self.meshes])
        tolerance, noticed = _SKINNING_TOLERANCE_CM / self.found["cm_per_unit"], False
        for matrices, drawn in poses:
            for mesh, ours, theirs in zip(
                self.meshes, np.split(scene.skinned(matrices), ends), drawn, strict=False
            ):
                agrees = ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=2e-6, atol=tolerance)
                if mesh.is_checkable and not agrees and not mesh.info["reshaped"]:
                    mesh.info["reshaped"] = noticed = True
        return noticed

    def _settle_idle(self) -> None:
        if self._idle:
            clip = self.player.playable[self._idle[0]]
            with self.player.borrowed() as play:
                play(clip)(clip.seconds * self._idle[1])
                self.player.take_as_idle()

    def _keys_of_idle(self) -> list[int]:
        return self.idle_clip.checksums() if self.idle_clip else []

    @property
    def accepted(self) -> list[Reply]:
        """With each clip under its present name."""
        entries = self.setup.get("accepted", [])
        lineage = entries and self.lineage()
        return [entry | {"clip": lineage.present_name(entry["clip"])} for entry in entries]

    def store_accepted(self, entries: list[Reply]) -> None:
        lineage = self.lineage()
        stored = [entry | {"clip": lineage.refer_to(entry["clip"])} for entry in entries]
        self.setup = stored_setup.merged(self.setup, {"accepted": stored or None})
        stored_setup.write(self.armature.get(), self.setup)

    def lineage(self) -> Lineage:
        return Lineage(self.player.clips, self.setup.get("mended_from", {}))

    @property
    def evaluated_meshes(self) -> list[str]:
        return [self.meshes[index].info["name"] for index in self._reshaped]

    def is_current(self) -> bool:
        edits = changes.edits()
        if edits != self._edits:
            self._read_clips.clear()
            self._read_ends.clear()
            self.player.path_lists.forget()
        if self._idle and (edits != self._edits or action_names() != self._action_names):
            self._action_names = action_names()
            self.player.refresh()
            if self._keys_of_idle() != self._idle_keys:
                return False
        is_same = edits[1] == self._edits[1] and changes.object_list() == self.object_list
        self._edits = (edits[0], self._edits[1])
        return is_same and self._shapes.are_current(
            lambda index: self.table.object_of(self._object_nodes[index])
        )

    def pose(self) -> _core.Pose:
        """The pose the scene is in."""
        with self.shots.revealing() as shot:
            return self._pose_of(shot, self._reshaped)

    def pose_untouched(self) -> _core.Pose:
        """The same for a view that is being drawn, which may not write to the scene."""
        shot = self.shots.as_it_stands()
        return self._pose_of(shot, [index for index in self._reshaped if index not in shot.hidden])

    def _pose_of(self, shot: Shot, reshaped: list[int]) -> _core.Pose:
        drawn = [(i, drawn_vertices(self.table.object_of(self.meshes[i].object_node))) for i in reshaped]
        return self.core.pose(shot, drawn, self._stance())

    def _stance(self) -> int:
        if len(self._idles) == 1:
            return 0
        return self.core.stance_of(
            self._in_play[0].name if self._in_play else self.player.active_clip() or ""
        )

    def idle_names(self) -> list[str | None]:
        """For each stance, the clip that its idle pose is from."""
        return [idle[0] if idle and idle[0] in self.player.clips else None for idle in self._idles]

    def clip_source(self, name: str | ClipSource) -> ClipSource:
        if isinstance(name, ClipSource):
            return name
        self.player.refresh()
        return resolve(name, self.player.clips)

    async def read(
        self, source: ClipSource, between_frames: bool = True, forerunner: _core.Forerunner | None = None
    ) -> Reading:
        """Every frame of a clip as Blender evaluates it, and what it does between them."""
        reading = self._reading_of(source)
        steps, share = self._steps_of_reading(source, reading, between_frames, forerunner), 0.0
        while not reading.is_whole(between_frames):
            deadline = await work.pause(share)
            # The scene is the user's again whenever the window has a turn.
            with self.playing(source):
                for share in steps:  # noqa: B007
                    if time.monotonic() > deadline:
                        break
        return reading

    def reading(self, source: ClipSource) -> Reading:
        """Its frames alone, at once."""
        return work.finish(self.read(source, between_frames=False))

    def _steps_of_reading(
        self, source: ClipSource, reading: Reading, between_frames: bool, forerunner: _core.Forerunner | None
    ) -> Iterator[float]:
        """Each step needs the clip to be playing, and gives the share that is done."""
        times, parts = source.frame_times(), 1 + between_frames
        if not reading.is_whole(between_frames=False):
            frames, rows, channels = [], [], self.table.channel_reader()
            for seconds in times:
                frames.append((seconds, self._pose_at(source, seconds)))
                rows.append(channels())
                if forerunner:
                    forerunner.add(*frames[-1])
                yield len(frames) / len(times) / parts
            reading.channels, reading.frames, reading.read = np.array(rows), frames, _clip_of(source, frames)
        if between_frames:
            clip, gaps = _clip_of(source, reading.frames), list(pairwise(times))
            for halving in range(_HALVINGS):
                halfway = []
                for start, end in gaps:
                    halfway.append(((start + end) / 2, self._pose_at(source, (start + end) / 2)))
                    yield 1.0 if halving else (1 + len(halfway) / len(gaps)) / parts
                halved = compress(gaps, clip.refine(self.core, halfway))
                gaps = [half for start, end in halved for half in pairwise((start, (start + end) / 2, end))]
            reading.read, reading.frames = clip, []

    def ends(self, source: ClipSource) -> tuple[_core.Pose, _core.Pose]:
        """A clip's first and last pose, which are the same objects for as long as its keys stay."""
        keys, known = self._keys_of(source), self._read_ends.get(source)
        if known is None or known[0] != keys:
            known = self._read_ends[source] = keys, *self._ends_of(source)
        return known[1:]

    def _ends_of(self, source: ClipSource) -> tuple[_core.Pose, _core.Pose]:
        if clip := self._reading_of(source).read:
            return clip.pose_at(self.core, 0.0), clip.pose_at(self.core, source.seconds)
        with self.playing(source):
            return self._pose_at(source, 0.0), self._pose_at(source, source.seconds)

    @contextmanager
    def keys_kept(self) -> Iterator[None]:
        """For work that edits no existing action. Each clip's keys are then compared only once."""
        outer = self._kept_keys
        self._kept_keys = {} if outer is None else outer
        try:
            yield
        finally:
            self._kept_keys = outer

    def _keys_of(self, source: ClipSource) -> list[int]:
        kept = {} if self._kept_keys is None else self._kept_keys
        if source not in kept:
            kept[source] = source.checksums()
        return kept[source]

    def _reading_of(self, source: ClipSource) -> Reading:
        keys, known = self._keys_of(source), self._read_clips.get(source)
        if known is None or known.keys != keys:
            known = Reading(keys)
            listed = self.player.playable.values()
            self._read_clips = {c: r for c, r in self._read_clips.items() if c in listed} | {source: known}
        return known

    def reading_at(self, source: ClipSource, times: list[float]) -> Reading:
        """As `reading`, but if the times are the clip's frames and some between them, at all of those."""
        known, on_frames = self.reading(source), source.frame_times()
        # Another rig's frames are this clip's but for rounding.
        nearest = np.searchsorted(times, np.subtract(on_frames, _SAME_TIME_S)).clip(max=len(times) - 1)
        on_frames = [
            times[at] if abs(times[at] - own) < _SAME_TIME_S else own
            for at, own in zip(nearest, on_frames, strict=True)
        ]
        between = sorted(set(times).difference(on_frames))
        if not between or len(between) + len(on_frames) != len(times):
            return known
        channels = self.table.channel_reader()
        with self.playing(source):
            read = {seconds: (self._pose_at(source, seconds), channels()) for seconds in between}
        for seconds, row in zip(on_frames, known.channels, strict=True):
            read[seconds] = known.clip.pose_at(self.core, seconds), row
        clip = _clip_of(source, [(seconds, read[seconds][0]) for seconds in times])
        return Reading(known.keys, clip, np.array([read[seconds][1] for seconds in times]))

    def unplayed_reading(self) -> Reading:
        """The one frame that a clip with no keys would show."""
        with self.player.borrowed() as play:
            play(None)(0.0)
            clip = _core.Clip("idle", 1.0, 0.0, 1.0, [(0.0, self.pose())])
            return Reading([], clip, self.table.channel_reader()()[None])

    @contextmanager
    def playing(self, source: ClipSource) -> Iterator[Seek]:
        """Sets the scene up to read a clip. That is slow, so readings inside this block share it."""
        if self._in_play and self._in_play[0] == source:
            yield self._in_play[1]
            return
        # Blender need not deform the meshes that the core skins, and that is most of a frame's time.
        skinned = [mesh.object_node for index, mesh in enumerate(self.meshes) if index not in self._reshaped]
        with self.player.borrowed() as play, undeformed(list(map(self.table.object_of, skinned))):
            self._in_play = source, play(source)
            try:
                yield self._in_play[1]
            finally:
                self._in_play = None

    def _pose_at(self, source: ClipSource, seconds: float) -> _core.Pose:
        """The clip must be playing."""
        playback.set_frame(source.scene_frame(seconds))
        try:
            return self.pose()
        except PoseLabError as error:
            raise PoseLabError(f"'{source.name}', frame {source.scene_frame(seconds):g}: {error}") from error

    def snapshot(self) -> Callable[[], None]:
        """What brings the present pose back."""
        transforms, values = Snapshot(self.members()), self.player.present_values()

        def restore() -> None:
            values.write()
            transforms.restore()
            bpy.context.view_layer.update()

        return restore

    @property
    def idle_clip(self) -> ClipSource | None:
        return self.player.playable.get(self._idle[0]) if self._idle else None

    def idle_matrices(self) -> Floats:
        """Every node's world matrix at idle. The scene stays as it is."""
        if not (self._idle and self.idle_clip):
            return self._first_pose.matrices
        with self.player.borrowed() as play:
            play(self.idle_clip)(self.idle_clip.seconds * self._idle[1])
            return self.shots.read().matrices

    def show_idle(self, stance: int = 0) -> None:
        self.player.refresh()
        idle = self._idles[stance]
        clip = self.player.playable.get(idle[0]) if idle else None
        self.player.show(clip, clip.seconds * idle[1] if clip and idle else 0.0)
        # Putting a bone back counts as an edit, after which clips are read again.
        if clip is None and any(self._first_transforms.changes()):
            self._first_transforms.restore()
            bpy.context.view_layer.update()


def _glimpses(clip: ClipSource) -> int:
    """At how many of its times a clip is looked at to find the rig."""
    return min(max(math.ceil(_GLIMPSES_A_SECOND * clip.seconds), 4), 24) if clip.seconds else 1


def _clip_of(source: ClipSource, frames: list[tuple[float, _core.Pose]]) -> _core.Clip:
    return _core.Clip(source.name, source.fps, source.first, source.scene_fps, frames)


def _named_objects(setup: dict[str, Any]) -> set[str]:
    listed = [setup.get(key) for key in ("arms_meshes", "weapon_meshes", "eye_follows")]
    return {str(name) for names in listed for name in (names if isinstance(names, list) else [names])}
