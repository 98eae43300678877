"""What a 3D view needs: places in Blender's world, the eye, and the live check."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from poselab.animation.auto_keying import key_changes
from poselab.lab.measuring import MeasuringTools
from poselab.scene.eye_camera import camera_at_eye
from poselab.scene.live import Glance, Watcher
from poselab.scene.transforms import Snapshot
from poselab.support.plain import Point, Reply


class ViewingTools(MeasuringTools):
    def pick(self, origin: Sequence[float], direction: Sequence[float]) -> Reply | None:
        """Where a ray in Blender's world first meets the weapon, in the gun frame. None if it misses."""
        return self._measure("pick", origin=origin, direction=direction)

    def to_world(self, point: Point, frame: str = "gun") -> Reply:
        """A point's `position` in Blender's world."""
        return self._measure("to_world", point=point, frame=frame)

    def from_world(self, position: Sequence[float], frame: str = "gun") -> Reply:
        """A position in Blender's world, as a `point`."""
        return self._measure("from_world", position=position, frame=frame)

    def eye_camera(self) -> Reply:
        """The name of a `camera` that sees what the eye does. One is added if the rig has none."""
        return {"camera": camera_at_eye(self._rig()).name}

    def clip_checksum(self, clip: str) -> int:
        """A number that changes when any key of the clip does."""
        return sum(self._rig().clip_source(clip).checksums())

    @contextmanager
    def auto_keying(self) -> Iterator[None]:
        """Keys what is posed in this block, if Blender's Auto Keying is on."""
        before = Snapshot(self._rig().members())
        yield
        key_changes(list(before.changes()))

    def glance(self, capsules: bool = False) -> Glance | None:
        """The sidebar's live check. Its buffers are internal, and may change between releases."""
        return self._watcher.glance(self._live, capsules) if self._live else None

    @cached_property
    def _watcher(self) -> Watcher:
        return Watcher()
