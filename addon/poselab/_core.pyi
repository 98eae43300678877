"""The Rust core. Matrices are float32, (..., 4, 4), column by column, in Blender's world space."""

from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "MAX_FRAMES",
    "MAX_TRIANGLES",
    "VERSION",
    "Baker",
    "Clip",
    "Drive",
    "Figure",
    "FlatRig",
    "Forerunner",
    "Inspected",
    "Keypoints",
    "Motion",
    "Pose",
    "Rig",
    "Scene",
    "Skeleton",
    "Task",
    "Tree",
    "between_keys",
    "default_limits",
    "drift",
    "in_world",
    "overlay",
    "reduce_keys",
    "refit",
    "retarget",
    "to_channels",
    "to_transforms",
    "two_bone_ik",
    "unity_clips",
    "use_threads",
]

_Floats = NDArray[np.float32]
_Indices = NDArray[np.uint32]
_Point = Sequence[float] | NDArray[Any]
_Shot = tuple[_Floats, list[int], list[tuple[int, float]]]
_Made = tuple[Clip, list[int], Any]
_T = TypeVar("_T")

VERSION: str
MAX_FRAMES: int
MAX_TRIANGLES: int

def default_limits() -> dict[str, Any]: ...
def unity_clips(text: str) -> list[dict[str, Any]]: ...
def drift(wanted: _Floats, found: _Floats, weapons: tuple[_Floats, _Floats] | None = None) -> _Floats:
    """(n, 4): distance, degrees, scale and shear between matrices, or between them as seen from `weapons`."""

def overlay(rig: Rig, pose: Pose, capsules: bool) -> dict[str, Any]: ...
def to_channels(transforms: _Floats, modes: str, before: _Floats) -> _Floats:
    """(frames, n, 4, 4) as (frames, n, 10): location, rotation and scale, continuous from `before` on."""

def to_transforms(channels: _Floats, modes: str) -> _Floats:
    """(frames, n, 10) as (frames * n, 4, 4)."""

def use_threads(count: int) -> None:
    """With 0, one for each core."""

def reduce_keys(
    times: _Floats, values: _Floats, tolerance: float, kept: list[int]
) -> tuple[_Floats, list[bool]]:
    """(times, n) values as (n, keys, 3, 2) left handles, keys and right handles, and which are curved."""

def between_keys(keys: list[tuple[float, _Floats]], modes: str, fps: float, ease: bool) -> _Floats:
    """Seconds and (n, 10) channels, in order, as (frames, n, 10)."""

def retarget(
    rig: Rig, source: Rig | None, clips: Sequence[Clip], hold: Pose | None, args: str
) -> Task[list[_Made]]: ...
def refit(rig: Rig, source: Rig, clips: Sequence[tuple[Clip, Clip]]) -> Task[list[_Made]]:
    """Each pair is one clip as `source` has it, and as `rig` does."""

def in_world(matrices: _Floats, pairs: _Indices) -> _Floats:
    """Each pair is a row of `matrices`, and the row of its armature, or itself if it is in world space."""

def two_bone_ik(
    shoulder: _Point, target: _Point, pole: _Point, upper_length: float, lower_length: float
) -> tuple[list[float], list[float]]:
    """The elbow and the wrist."""

@final
class Task(Generic[_T]):
    """Work that has not begun."""

    def start(self) -> None:
        """Begins it on a thread of its own."""
    @property
    def is_running(self) -> bool: ...
    @property
    def share(self) -> float | None: ...
    def result(self) -> _T:
        """Waits for it, or if it was not started, does it. Can be called once."""
    def stop(self) -> None: ...

@final
class Tree:
    def __new__(cls, parents: Sequence[int | None]) -> Self: ...
    def channels(self, worlds: _Floats) -> _Floats:
        """(frames, nodes, 4, 4) as (frames * nodes, 10): location, rotation and scale under the parent."""
    def patched(
        self, channels: _Floats, worlds: _Floats, tolerance: Sequence[float]
    ) -> tuple[_Floats, list[list[bool]]]:
        """The channels, changed only where they miss a place that is not NaN; and which were."""
    def worlds(self, channels: _Floats) -> _Floats: ...

@final
class Skeleton:
    def __new__(cls, nodes: str, rest: _Floats) -> Self: ...
    def carry(
        self, source: Skeleton, pairs: list[tuple[int, int]], frames: list[_Floats], present: _Floats
    ) -> tuple[_Floats, float]:
        """Another skeleton's frames laid on this one, and how far apart their joints are."""

@final
class Scene:
    def __new__(
        cls,
        skeleton: Skeleton,
        meshes: list[tuple[str, _Floats, _Indices, _Indices, _Floats]],
        present: _Shot,
        clips: Sequence[tuple[str, Sequence[_Shot]]],
        cm_per_unit: float,
    ) -> Self: ...
    def skinned(self, matrices: _Floats) -> _Floats:
        """Every mesh's vertices in a pose, in world space."""
    def find_rig(self, setup: str) -> Rig: ...

@final
class Pose: ...

@final
class Clip:
    def __new__(
        cls, name: str, fps: float, first_frame: float, scene_fps: float, frames: list[tuple[float, Pose]]
    ) -> Self: ...
    @property
    def fps(self) -> float: ...
    @property
    def times(self) -> list[float]: ...
    def refine(self, rig: Rig, between: list[tuple[float, Pose]]) -> list[bool]:
        """Keeps each pose that blending would miss, and says which were kept."""
    def pose_at(self, rig: Rig, seconds: float) -> Pose: ...

@final
class Motion:
    """A file's skeleton and frames."""

    def __new__(cls, skeleton: Skeleton, fps: float, frames: list[tuple[float, _Floats]]) -> Self: ...
    @staticmethod
    def from_bvh(text: str) -> Motion: ...
    def onto(self, rig: Rig, rest: _Floats, args: str) -> _Made: ...

@final
class Inspected:
    """What a check found on each frame of a clip."""

@final
class Forerunner:
    """Checks a clip's frames on another thread, while Blender reads the next."""

    def __new__(cls, rig: Rig) -> Self: ...
    def add(self, seconds: float, pose: Pose) -> None: ...

@final
class Baker:
    """Channels are (frames, controls, 10)."""

    def __new__(cls, rig: Rig, plan: str, wanted: Clip, start: Clip, channels: _Floats) -> Self: ...
    def correct(self, rig: Rig, shown: Clip, channels: _Floats) -> None: ...
    def misses(self, shown: Clip) -> list[tuple[int, float, float, int, float]]:
        """For each goal, the worst first: its node, cm, degrees, frame, and the miss over its tolerance."""
    def channels(self) -> _Floats: ...
    def tolerances(self, rig: Rig) -> list[list[float]]: ...

@final
class Rig:
    @property
    def idle_sources(self) -> list[tuple[int, int] | None]:
        """For each stance, the clip and its end (0 or 1) that idle comes from; None for the scene's pose."""
    def stance_of(self, clip: str) -> int: ...
    @property
    def hands(self) -> list[int]:
        """The right one first."""
    @property
    def chains(self) -> list[list[int]]:
        """Upper arm, forearm and hand, of each arm that has all three."""
    @property
    def prop_nodes(self) -> list[list[int]]: ...
    def prop_corners(self, pose: Pose, prop: int) -> _Floats: ...
    def seat(self, corners: _Floats, args: str) -> tuple[_Floats, Any]:
        """From the world to a bone's own space, for a loose weapon's triangles; and which bone and seat."""
    @property
    def members(self) -> list[int]: ...
    @property
    def part_nodes(self) -> dict[str, list[int]]: ...
    def describe(self) -> dict[str, Any]: ...
    def node(self, name: str) -> int: ...
    def pose(self, read: _Shot, drawn: list[tuple[int, _Floats]], stance: int) -> Pose: ...
    def world_matrices(self, pose: Pose) -> _Floats: ...
    def measure(self, pose: Pose, tool: str, args: str) -> Any: ...
    def repose(self, pose: Pose, tool: str, args: str) -> Task[tuple[Pose, list[int], Any]]:
        """The new pose, the nodes that were moved in their own right, and the reply."""
    def mount(self, pose: Pose, corners: _Floats, args: str) -> tuple[_Floats, Any]:
        """The move that stands a loose weapon's triangles before the eye, and the reply."""
    def scan(self, clip: Clip, tool: str, args: str) -> Task[Any]: ...
    def findings(
        self,
        clip: Clip,
        others: Sequence[tuple[str, Pose, Pose, bool]],
        between_frames: bool,
        earlier: Inspected | None,
        forerunner: Forerunner | None,
    ) -> Task[tuple[Any, Inspected]]:
        """`others` are the set's other clips: name, first pose, last pose, and whether it is a witness."""
    def rework(self, clip: Clip, tool: str, args: str) -> Task[_Made]:
        """The new clip, the nodes that were moved in their own right, and the reply."""
    def mend(
        self,
        clips: Sequence[Clip],
        others: Sequence[Sequence[tuple[str, Pose, Pose, bool]]],
        checked: Sequence[Inspected | None],
        asked: str,
        options: str,
    ) -> Task[list[_Made]]:
        """As `rework`, for clips that are mended together."""
    @property
    def idle(self) -> Pose: ...
    @property
    def weapon_nodes(self) -> list[int]: ...
    def vertices(self, pose: Pose) -> _Floats:
        """Every mesh's vertices, in centimetres: X right, Y forward, Z up."""
    def triangles(self, pose: Pose, of_weapon: bool) -> _Indices: ...
    def depths(self, pose: Pose) -> _Floats: ...
    def lower_arms(self, hands_only: bool) -> NDArray[np.bool_]: ...
    def seen_cuts(self, pose: Pose, segments: list[str]) -> NDArray[np.bool_]: ...
    def picture(self, pose: Pose, before: Pose | None, width: int, look: str) -> _Floats:
        """(height, width, 3) linear colours from the eye. Skin that has moved since `before` is tinted."""
    def sketch(self, pose: Pose) -> dict[str, Any]: ...

@final
class Keypoints:
    @staticmethod
    def from_files(files: list[tuple[str, str]], options: str) -> Keypoints:
        """Takes each file's name and JSON."""
    @staticmethod
    def from_array(joints: NDArray[np.float64], options: str) -> Keypoints: ...
    @staticmethod
    def joint_names() -> list[str]: ...
    def header(self) -> dict[str, Any]: ...
    def times(self) -> NDArray[np.float64]: ...
    def joints(self) -> NDArray[np.float64]:
        """(frames, 18, 3): x, y and score, or NaN."""
    def to_json(self) -> str: ...
    def clean(self, options: str) -> tuple[Keypoints | None, list[Any]]:
        """The cleaned sequence and its lines, or None and the refusals."""
    def compare(self, render: Keypoints, mapping: str, is_detected: bool) -> dict[str, Any]: ...

@final
class Figure:
    """An armature in its setup pose."""

    def __new__(cls, nodes: str, world: _Floats, basis: _Floats, details: str) -> Self: ...
    def propose(self, sequence: Keypoints | None, min_score: float) -> dict[str, Any]: ...
    def retarget(self, sequence: Keypoints, mapping: str, options: str) -> Drive: ...
    def watched(
        self, reference: Keypoints, mapping: str, view: str
    ) -> tuple[list[int], list[dict[str, Any]]]:
        """The bones whose matrices `project` takes, and the map's refusals."""
    def lay_over(self, reference: Keypoints, mapping: str, view: str) -> _Floats:
        """(frames, 18, 3): the joints in the world, over the rig."""
    def project(
        self, reference: Keypoints, mapping: str, view: str, posed: _Floats
    ) -> tuple[Keypoints, list[list[float]]]: ...

@final
class Drive:
    """Keys for a figure. `posed` is (keys, watched bones, 4, 4)."""

    def outline(self) -> dict[str, Any]: ...
    def bases(self) -> _Floats:
        """(moved bones, keys, 4, 4)."""
    def location_tolerance(self, degrees: float) -> float: ...
    def verify(self, posed: _Floats, degrees: float) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """Each bone's worst miss, and the refusals."""
    def correct(self, posed: _Floats) -> None: ...
    def thin(self, degrees: float) -> None: ...
    def sort_idle(self, idle: str, tracks: str, carry: bool) -> list[bool]: ...
    def report(self) -> dict[str, Any]: ...

@final
class FlatRig:
    def __new__(cls, source: str, rig: str, motion: str | None) -> Self: ...
    def gate(self) -> list[dict[str, Any]]: ...
    def plan(self) -> dict[str, Any]: ...
    def motion(
        self, name: str, drive: Drive, idle: str, carried: list[bool]
    ) -> tuple[str | None, list[dict[str, Any]]]:
        """The rigc-motion/1 file's JSON, or the refusals."""
