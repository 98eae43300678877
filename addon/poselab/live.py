"""The live check: what the 3D view draws over the present pose, and the sidebar reads out."""

from dataclasses import dataclass

from poselab import _core
from poselab.errors import PoseLabError
from poselab.plain import Floats, Point, Reply, to_json
from poselab.scene import changes
from poselab.scene.live_rig import LiveRig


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
        ends = [self._measure("to_world", point=point)["position"] for point in (a, b)]
        return ends, self._measure("distance", a=a, b=b)["cm"]

    def _measure(self, tool: str, **args: Point) -> Reply:
        reply: Reply = self.core.measure(self.pose, tool, to_json(args | {"frame": "gun"}))
        return reply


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
