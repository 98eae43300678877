"""Choosing and editing joint limits."""

from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty

from poselab.lab import Lab
from poselab.limits import limit_presets
from poselab.support.plain import Reply, unknown
from poselab.ui import fields, layout, session
from poselab.ui.operators.base import RigOperator, Status
from poselab.ui.panel_state import PanelState

PRESETS = {
    "default": ("Default", "The AAOS ranges with 10° of slack on the digits, and rules of style for a gun"),
    "strict_aaos": ("Strict AAOS", "The same, with no digit let past the AAOS ranges of 1965"),
    "joint_ranges": (
        "Joint Ranges Only",
        "What a body can do: no rule on the wrist's line, elbow height or twist",
    ),
}

# For each joint of `arm_ranges`, its limits: the table, the key and the label.
JOINTS = {
    "shoulder": [("limits", "elbow_under_shoulder_cm", "Elbow Below (cm)")],
    "elbow": [("limits", "elbow_bend_min_deg", "Least Bend"), ("limits", "elbow_bend_max_deg", "Most Bend")],
    "forearm": [
        ("limits", "pronation_deg", "Palm Down"),
        ("limits", "supination_deg", "Palm Up"),
        ("limits", "forearm_link_max_deg", "Twist per Bone"),
        ("limits", "wrist_twist_max_deg", "Twist at Wrist"),
    ],
    "wrist": [
        ("limits", "wrist_max_deg", "Off the Line"),
        ("limits", "wrist_flexion_deg", "Toward Palm"),
        ("limits", "wrist_extension_deg", "Backward"),
        ("limits", "wrist_radial_deg", "Toward Thumb"),
        ("limits", "wrist_ulnar_deg", "Away from Thumb"),
    ],
    "knuckle": [("finger_limits", "01", "Knuckle")],
    "middle_joint": [("finger_limits", "02", "Middle Joint")],
    "end_joint": [("finger_limits", "03", "End Joint")],
    "thumb": [
        ("thumb_limits", "cmc_spread_max_deg", "Most Spread"),
        ("thumb_limits", "cmc_palmar_min_deg", "Least in Front"),
        ("thumb_limits", "02", "Knuckle"),
        ("thumb_limits", "03", "End Joint"),
    ],
}
_DIALOG = 380


def _option(table: str, key: str) -> str:
    return f"{table.removesuffix('_limits')}_{key}" if key.isdigit() else key


def _limit_options() -> dict[str, Any]:
    defaults, options = limit_presets.in_force({}), {}
    for table, key, label in (limit for limits in JOINTS.values() for limit in limits):
        shared = {
            "name": label,
            "default": defaults[table][key],
            "precision": 0,
            "step": 100,
            "min": -180,
            "max": 180,
        }
        options[_option(table, key)] = (
            FloatVectorProperty(description="Least curl, most curl and most sideways, in degrees", **shared)
            if key.isdigit()
            else FloatProperty(description=f"The limit '{key}'", **shared)
        )
    return options


def research(joint: str) -> list[str]:
    about = Lab.arm_ranges()["joints"][joint]

    def figures(value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key.replace('_', ' ')} {figures(part)}" for key, part in value.items())
        return " to ".join(f"{part}°" for part in value) if isinstance(value, list) else f"{value}°"

    daily = [f"Daily tasks ({study}): {figures(value)}." for study, value in about["daily_tasks"].items()]
    return [f"AAOS 1965: {figures(about['aaos_1965'])}.", *daily, about["why"]]


class POSELAB_OT_use_limits(RigOperator):
    """Replace all joint limits by a preset"""

    bl_idname = "poselab.use_limits"
    bl_label = "Use Limits"

    if not TYPE_CHECKING:
        preset: EnumProperty(
            name="Preset", description="The limits", items=[(key, *texts) for key, texts in PRESETS.items()]
        )

    def run(self, context: Any, panel_state: PanelState) -> str:
        panel_state.lab.use_limits(self.preset)
        return ""


class POSELAB_OT_edit_limits(RigOperator):
    """Edit this joint's limits"""

    bl_idname = "poselab.edit_limits"
    bl_label = "Edit Limits"
    __annotations__ = {"joint": fields.given("The joint, as arm_ranges names it")} | _limit_options()

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        return "\n".join(
            [f"{cls.__doc__}.", *(research(properties.joint) if properties.joint in JOINTS else ())]
        )

    def invoke(self, context: Any, _event: Any) -> Status:
        panel_state = session.ready(context)
        limits = limit_presets.in_force(panel_state.settings if panel_state else {})
        for table, key, _ in JOINTS.get(self.joint, ()):
            setattr(self, _option(table, key), limits[table][key])
        return self.ask(context, f"{self.joint.replace('_', ' ').title()} Limits, in Degrees", _DIALOG)

    def draw(self, context: Any) -> None:
        form = layout.as_form(self.layout)
        for table, key, label in JOINTS.get(self.joint, ()):
            column = form.column(align=True)
            if key.isdigit():
                for index, text in enumerate((f"{label} Least Curl", "Most Curl", "Most Sideways")):
                    column.prop(self, _option(table, key), index=index, text=text)
            else:
                column.prop(self, key)
        box = form.box()
        for line in research(self.joint) if self.joint in JOINTS else ():
            layout.paragraph(box, line, _DIALOG - 30)

    def run(self, context: Any, panel_state: PanelState) -> str:
        if self.joint not in JOINTS:
            raise unknown("joint", self.joint, list(JOINTS))
        defaults, changes = limit_presets.in_force({}), dict[str, Reply]()
        for table, key, _ in JOINTS[self.joint]:
            if self.properties.is_property_set(_option(table, key)):
                value = getattr(self, _option(table, key))
                value = [round(part, 1) for part in value] if key.isdigit() else round(value, 1)
                changes.setdefault(table, {})[key] = None if value == defaults[table][key] else value
        panel_state.lab.adjust(**changes)
        return ""
