"""The live check: what the 3D view draws over the present pose, and the sidebar reads out."""

from dataclasses import dataclass

import numpy as np

from poselab import _core
from poselab.animation.catalogue import ClipSource
from poselab.errors import PoseLabError
from poselab.scene import changes
from poselab.scene.live_rig import LiveRig
from poselab.support.plain import Floats, Point, Reply, to_json

_GHOST_FROM_CM = 0.2


@dataclass(frozen=True)
class Glance:
    """One pose. Positions are in Blender's world; rust/core/src/overlay says what each layer holds."""

    core: _core.Rig
    pose: _core.Pose
    heat: Floats
    heat_depths: Floats
    arcs: Floats
    wedges: Floats
    contacts: Floats
    capsules: Floats
    angles: list[tuple[list[float], float]]
    points: list[tuple[str, list[float]]]
    readouts: Reply

    def span(self, a: Point, b: Point) -> tuple[list[list[float]], float]:
        """Two points, and the cm between them."""
        return [self.in_world(a), self.in_world(b)], self._measure("distance", a=a, b=b)["cm"]

    def in_world(self, point: Point) -> list[float]:
        return list(self._measure("to_world", point=point)["position"])

    def _measure(self, tool: str, **args: Point) -> Reply:
        reply: Reply = self.core.measure(self.pose, tool, to_json(args | {"frame": "gun"}))
        return reply


@dataclass(frozen=True)
class Ghost:
    """Another clip, to draw over the one that is playing."""

    core: _core.Rig
    clip: _core.Clip
    source: ClipSource
    to_world: Floats
    """From lab space, column by column."""

    @classmethod
    def of(cls, rig: LiveRig, name: str) -> "Ghost":
        source, core = rig.player.clips[name], rig.core
        # In the arms frame, X is to the left.
        asked = (to_json({"point": at, "frame": "arms"}) for at in np.diag([-1000, 1000, 1000, 0])[:, :3])
        places = np.array([core.measure(core.idle, "to_world", one)["position"] for one in asked], np.float32)
        return cls(
            core, rig.reading(source).clip, source, np.vstack([(places[:3] - places[3]) / 1000, places[3]])
        )

    def corners(self, present: Glance, frame: float) -> Floats:
        """In Blender's world, those of the triangles that are elsewhere in it."""
        seconds = min(max(frame - self.source.first, 0) / self.source.scene_fps, self.source.seconds)
        pose = self.clip.pose_at(self.core, seconds)
        vertices = self.core.vertices(pose)
        has_moved = np.linalg.norm(vertices - self.core.vertices(present.pose), axis=1) > _GHOST_FROM_CM
        triangles = np.concatenate([self.core.triangles(pose, of_weapon) for of_weapon in (False, True)])
        corners = vertices[triangles[has_moved[triangles].any(axis=1)].ravel()]
        return np.asarray(corners @ self.to_world[:3] + self.to_world[3])


class Watcher:
    """Safe to ask while Blender draws: it evaluates nothing and never reads the rig anew."""

    def __init__(self) -> None:
        self._seen: tuple[object, ...] = ()
        self._glance: Glance | None = None

    def glance(self, rig: LiveRig, capsules: bool) -> Glance | None:
        """None while the rig has to be read again, or its pose cannot be measured."""
        if changes.object_list() != rig.object_list:
            return None
        try:
            shot = rig.shots.as_it_stands()
            seen = (rig.core, capsules, shot.matrices.tobytes(), shot.hidden, shot.zooms)
            if seen != self._seen:
                self._seen, self._glance, pose = seen, None, rig.pose_untouched()
                self._glance = Glance(rig.core, pose, **_core.overlay(rig.core, pose, capsules))
        # The arrays no longer fit once a bone is added or removed.
        except (PoseLabError, ValueError):
            return None
        return self._glance
