"""Measuring the present pose."""

from collections.abc import Sequence
from typing import Any

from poselab.lab.base import LabBase
from poselab.support.plain import Names, Point, Reply, to_json


class MeasuringTools(LabBase):
    def where(self, names: Names, frame: str = "gun") -> Reply:
        """The positions of points, fingertips or bones."""
        return self._measure("where", names=names, frame=frame)

    def distance(self, a: Point, b: Point, frame: str = "gun") -> Reply:
        """How far apart two points are."""
        return self._measure("distance", a=a, b=b, frame=frame)

    def anatomy(self, side: str = "both", fingers: bool = True) -> Reply:
        """Every joint angle, and under `bad`, the rules that are broken."""
        return self._measure("anatomy", side=side, fingers=fingers)

    def clearance(
        self,
        parts: str = "both",
        ignore: Names = (),
        frame: str = "gun",
        top: int = 5,
        body: str = "capsules",
    ) -> Reply:
        """How deep the arms are in the weapon. `body="skin"` measures the deformed mesh."""
        return self._measure("clearance", parts=parts, ignore=ignore, frame=frame, top=top, body=body)

    def grip(
        self,
        side: str = "both",
        back_max_cm: float = 0.1,
        palm_max_cm: float = 1.0,
        hold_within_cm: float = 1.0,
        palm_within_cm: float = 1.5,
        hold: bool = False,
        frame: str = "gun",
        grasp: bool = False,
        contact_cm: float = 0.3,
        friction: float = 0.5,
        body: str = "capsules",
    ) -> Reply:
        """Whether each hand holds the weapon, and with which side. `body="skin"` asks the deformed mesh."""
        return self._measure(
            "grip",
            side=side,
            back_max_cm=back_max_cm,
            palm_max_cm=palm_max_cm,
            hold_within_cm=hold_within_cm,
            palm_within_cm=palm_within_cm,
            hold=hold,
            frame=frame,
            grasp=grasp,
            contact_cm=contact_cm,
            friction=friction,
            body=body,
        )

    def faces_eye(self, point: Point = "port", normal: Sequence[float] | None = None) -> Reply:
        """How squarely a surface of the weapon faces the eye."""
        return self._measure("faces_eye", point=point, normal=normal)

    def visible(self, point: Point = "port", radius_cm: float = 0.6) -> Reply:
        """The share of a small disc round a point that the eye sees."""
        return self._measure("visible", point=point, radius_cm=radius_cm)

    def screen(self, point: Point) -> Reply:
        """Where a point is on the screen, which runs from -1 to 1."""
        return self._measure("screen", point=point)

    def view_cover(self) -> Reply:
        """How much of the screen the arms take."""
        return self._measure("view_cover")

    def seen_clipping(self) -> Reply:
        """The pixels, of 1920 across, in which skin and weapon are seen to cut through each other."""
        return self._measure("seen_clipping")

    def _measure(self, tool: str, **args: Any) -> Reply:
        rig = self._rig()
        reply: Reply = rig.core.measure(rig.pose(), tool, to_json(args))
        return reply
