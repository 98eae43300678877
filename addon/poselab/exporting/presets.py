"""What each engine expects of a file."""

from dataclasses import dataclass, replace

from poselab.support.plain import unknown


@dataclass(frozen=True)
class Preset:
    y_up: bool = False
    cm_per_unit: float = 100.0
    usual_format: str = "fbx"
    has_camera: bool = False
    """An engine would render through a camera that it imports, so there the eye is a plain node."""
    is_one_skeleton: bool = False
    """Everything is a bone under one root bone, and every mesh is skinned."""
    root_name: str | None = None
    most_influences: int | None = None

    def for_gltf(self) -> "Preset":
        """glTF has one up axis and one unit."""
        return replace(self, y_up=True, cm_per_unit=100.0)


ENGINES = {
    # Unreal makes a bone of the armature's own node, unless it has this name.
    "unreal": Preset(cm_per_unit=1.0, is_one_skeleton=True, root_name="Armature"),
    "unity": Preset(y_up=True),
    "godot": Preset(y_up=True, usual_format="glb", most_influences=8),
}


def preset_for(engine: str | None) -> Preset:
    if engine is None:
        return Preset(has_camera=True)
    if str(engine).lower() not in ENGINES:
        raise unknown("engine", engine, list(ENGINES))
    return ENGINES[engine.lower()]
