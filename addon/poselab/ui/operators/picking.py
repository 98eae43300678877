"""Operators that start with a click on the weapon."""

from typing import Any

from bpy_extras import view3d_utils

from poselab.support.plain import Reply
from poselab.ui import overlay, session
from poselab.ui.operators.base import NAVIGATION, LongOperator, Status


class PickOperator(LongOperator):
    """`take` turns the place that was clicked into options, so that redo and scripts need no click."""

    needs_weapon = True
    prompt = ""
    _is_picking = False

    def take(self, hit: Reply) -> None:
        raise NotImplementedError

    def invoke(self, context: Any, _event: Any) -> Status:
        if not (context.area and context.area.type == "VIEW_3D"):
            self.report({"ERROR"}, "Start this from a 3D view")
            return {"CANCELLED"}

        def draw_status(header: Any, _context: Any) -> None:
            header.layout.label(text=prompt, icon="MOUSE_LMB")
            header.layout.label(text="  Cancel", icon="EVENT_ESC")

        self._is_picking, prompt = True, self.prompt
        context.window.cursor_modal_set("EYEDROPPER")
        context.workspace.status_text_set(draw_status)
        context.area.header_text_set(prompt)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Status:
        if not self._is_picking:
            return super().modal(context, event)
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        is_click = event.type == "LEFTMOUSE" and event.value == "PRESS" and not event.alt
        if not is_click and event.type != "MOUSEMOVE":
            return {"PASS_THROUGH"} if event.alt or event.type.startswith(NAVIGATION) else {"RUNNING_MODAL"}
        status = self.guarded(context, lambda: self._point(context, event, is_click))
        if "CANCELLED" in status or not self._is_picking:
            self.cancel(context)
        return status if self._is_picking or "CANCELLED" in status else self.begin(context)

    def _point(self, context: Any, event: Any, is_click: bool) -> Status:
        lab, ray = session.panel_state_of(session.armature(context)).lab, _ray(context.area, event)
        hit = lab.pick(*ray) if ray else None
        overlay.pointer[:] = [lab.to_world(hit["point"])["position"]] if hit else []
        context.area.tag_redraw()
        if hit and is_click:
            self.take(hit)
            self._is_picking = False
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        overlay.pointer.clear()
        if context.area:
            context.area.header_text_set(None)
        super().cancel(context)


def _ray(area: Any, event: Any) -> tuple[Any, Any] | None:
    for region in (region for region in area.regions if region.type == "WINDOW"):
        x, y = event.mouse_x - region.x, event.mouse_y - region.y
        if 0 <= x < region.width and 0 <= y < region.height:
            under_mouse = region, region.data, (x, y)
            return (
                view3d_utils.region_2d_to_origin_3d(*under_mouse),
                view3d_utils.region_2d_to_vector_3d(*under_mouse),
            )
    return None
