"""Flat colours that read the same in the solid view and in a render."""

from typing import Any

import bpy

# Linear colour, roughness, metallic.
PAINTS = {
    "Skin": ((0.72, 0.43, 0.30), 0.6, 0.0),
    "Nail": ((0.80, 0.55, 0.45), 0.4, 0.0),
    "Sleeve": ((0.17, 0.22, 0.12), 0.9, 0.0),
    "Cuff": ((0.10, 0.135, 0.075), 0.9, 0.0),
    "Receiver": ((0.22, 0.245, 0.28), 0.45, 0.3),
    "Steel": ((0.065, 0.07, 0.08), 0.4, 0.3),
    "Polymer": ((0.11, 0.115, 0.125), 0.7, 0.0),
    "Rubber": ((0.025, 0.025, 0.028), 0.9, 0.0),
    "Tan Polymer": ((0.40, 0.31, 0.17), 0.65, 0.0),
    "Bright Steel": ((0.58, 0.60, 0.63), 0.35, 0.5),
    "Brass": ((0.80, 0.55, 0.16), 0.35, 0.5),
}


def material(name: str) -> Any:
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    colour, roughness, metallic = PAINTS[name]
    made = bpy.data.materials.new(name)
    made.diffuse_color, made.roughness, made.metallic = (*colour, 1.0), roughness, metallic
    if made.node_tree is None:
        made.use_nodes = True
    inputs = made.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = (*colour, 1.0)
    inputs["Roughness"].default_value = roughness
    inputs["Metallic"].default_value = metallic
    return made
