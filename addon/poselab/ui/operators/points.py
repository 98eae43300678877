"""Naming places on the weapon."""

from itertools import count
from typing import TYPE_CHECKING, Any

from bpy.props import FloatVectorProperty, StringProperty

from poselab.errors import PoseLabError
from poselab.support.plain import Reply
from poselab.ui import fields
from poselab.ui.operators.picking import PickOperator
from poselab.ui.panel_state import PanelState


class POSELAB_OT_place_point(PickOperator):
    """Click on the weapon to put a named point there. Checks, goals and measures can then use its name"""

    bl_idname = "poselab.place_point"
    bl_label = "Place Point"
    prompt = "Click the place on the weapon"

    if TYPE_CHECKING:
        point: str
    else:
        point: StringProperty(name="Name", description="What to call the point", options={"SKIP_SAVE"})
        position: fields.gun_vector("Position")
        normal: FloatVectorProperty(description="The way the surface faces", options={"HIDDEN", "SKIP_SAVE"})
        part: fields.name_among(
            "Rides", "The moving part that it is on, if any", lambda rig: rig["parts"], options={"SKIP_SAVE"}
        )

    def take(self, hit: Reply) -> None:
        self.position, self.normal, self.part = hit["point_at_idle"], hit["normal_at_idle"], hit["part"] or ""

    async def perform(self, context: Any, panel_state: PanelState) -> str:
        names = (f"point_{number}" for number in count(1))
        self.point = self.point or next(name for name in names if name not in panel_state.rig["points"])
        if self.point in panel_state.rig["body_names"]:
            raise PoseLabError(f"'{self.point}' is a place on the body. Give the point another name.")
        panel_state.lab.adjust(
            points={self.point: [round(value, 2) for value in self.position]},
            normals={self.point: [round(value, 3) for value in self.normal] if any(self.normal) else None},
            point_parts={self.point: self.part or None},
        )
        context.window_manager.poselab.show_points = True
        return f"Placed '{self.point}'"
