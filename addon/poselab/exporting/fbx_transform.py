"""An FBX node's translation, rotation and scaling, which act through pivots and fixed rotations."""

from typing import Any

import numpy as np

from poselab import _core
from poselab.exporting.contents import LOCATION, ROTATION, SCALE
from poselab.exporting.fbx_tree import Element
from poselab.support.plain import Floats, to_json

PROPERTIES = ("Lcl Translation", "Lcl Rotation", "Lcl Scaling")
_ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
_UNMOVED = np.array([0, 0, 0, 1, 0, 0, 0, 1, 1, 1], np.float32)


class Transform:
    """Values are (frames, 3, 3): each of `PROPERTIES`, with angles in degrees."""

    def __init__(self, model: Element, template: Element) -> None:
        entries = template.properties() | model.properties()

        def get(name: str, default: Any = (0, 0, 0)) -> Any:
            return np.array(entries[name].values[4:] if name in entries else default, np.float64)

        is_active = get("RotationActive", [0])[0]
        self._order = _ORDERS[int(get("RotationOrder", [0])[0] * is_active)]
        self.rest = np.array([get(PROPERTIES[0]), get(PROPERTIES[1]), get(PROPERTIES[2], (1, 1, 1))])
        self._before = _matrices(angles=get("PreRotation") * is_active)[0]
        self._after = _matrices(angles=get("PostRotation") * is_active)[0].T
        self._rotation_pivot, self._scaling_pivot = get("RotationPivot"), get("ScalingPivot")
        self._rotation_offset, self._scaling_offset = get("RotationOffset"), get("ScalingOffset")
        self.geometry = _matrices(
            get("GeometricTranslation"), get("GeometricRotation"), get("GeometricScaling", (1, 1, 1))
        )[0]

    @property
    def has_pivots(self) -> bool:
        return bool(np.any([self._rotation_pivot, self._scaling_pivot, self._scaling_offset]))

    def channels(self, values: Any) -> Floats:
        """(frames, 10)"""
        rotations = self._after @ _matrices(angles=values[:, 1], order=self._order) @ self._before
        channels = _core.Tree([None]).channels(np.ascontiguousarray(rotations, np.float32))
        channels[:, LOCATION] = values[:, 0] + self._by_pivots(rotations, values[:, 2])
        channels[:, SCALE] = values[:, 2]
        return channels

    def values(self, channels: Floats, start: Any) -> Any:
        """Angles carry on from those in `start`."""
        unscaled = np.repeat(_UNMOVED[None], len(channels), axis=0)
        unscaled[:, ROTATION] = channels[:, ROTATION]
        rotations = _core.to_transforms(unscaled, to_json(["QUATERNION"]))
        own = np.ascontiguousarray(self._after.T @ rotations @ self._before.T, np.float32)
        before = np.r_[0, 0, 0, np.radians(start[1]), 0, 1, 1, 1].astype(np.float32)
        angles = _core.to_channels(own, to_json([self._order]), before)[:, 0, 3:6]
        places = channels[:, LOCATION] - self._by_pivots(rotations, channels[:, SCALE])
        return np.stack([places, np.degrees(angles.astype(np.float64)), channels[:, SCALE]], axis=1)

    def _by_pivots(self, rotations: Any, scales: Any) -> Any:
        """How far rotating and scaling about the pivots move the node's origin."""
        scaled = self._scaling_offset + self._scaling_pivot * (1 - scales) - self._rotation_pivot
        return self._rotation_offset + self._rotation_pivot + (scaled[:, None] @ rotations[:, :3, :3])[:, 0]


def _matrices(location: Any = 0, angles: Any = 0, scale: Any = 1, order: str = "XYZ") -> Floats:
    channels = np.zeros((len(np.atleast_2d(angles)), 10), np.float32)
    channels[:, LOCATION], channels[:, 3:6], channels[:, SCALE] = location, np.radians(angles), scale
    return _core.to_transforms(channels, to_json([order]))
