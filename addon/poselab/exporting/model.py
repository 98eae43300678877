"""A rig with its clips as one FBX or glb file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from poselab import _core
from poselab.errors import PoseLabError, cause_of
from poselab.exporting import fbx, glb
from poselab.exporting.contents import Animation, ModelFile
from poselab.exporting.hiding import scale_away
from poselab.exporting.layout import ROOT, Layout, lay_out
from poselab.exporting.placement import Placement
from poselab.exporting.presets import Preset
from poselab.exporting.proof import Proof
from poselab.exporting.stand_in import has_modifiers, stand_in
from poselab.exporting.takes import Take, grips_of, whole_rate
from poselab.findings.stored_findings import is_of_clip
from poselab.scene import riding
from poselab.scene.geometry import shape_keys_of
from poselab.scene.live_rig import LiveRig

# An object that stays this near its rest, and that no clip of the rig moves, gets no keys.
_AT_REST = 1e-5
_ADVICE = "Look for a parent that is flattened or hidden by its scale, or a rig very far from the origin."
# Set-up keys that are about the source's own scene, and those that name its bones and objects.
_STAYS_BEHIND = (
    "clips",
    "cm_per_unit",
    "idle_clip",
    "mended_from",
    "eye_follows",
    "arms_meshes",
    "weapon_meshes",
    *riding.SETTINGS,
)
_NAMES_NODES = ("bones", "parts", "point_parts")


def write_model(
    path: Path,
    rig: LiveRig,
    takes: Sequence[Take],
    preset: Preset,
    root_name: str | None,
    proof: Proof,
    sources: Mapping[str, str],
) -> None:
    """Writes the file in the format of its suffix, and reads it back. `sources` has each take's clip."""
    form = fbx if path.suffix.lower() == ".fbx" else glb
    if form.ADD_ON not in bpy.context.preferences.addons:
        raise PoseLabError(
            f"Blender's {path.suffix} add-on is turned off. Turn it on in Preferences > Add-ons."
        )
    preset = preset if form is fbx else preset.for_gltf()
    layout = lay_out(rig, preset, root_name)
    placement = Placement(rig, layout, preset, takes, form.TURNS)
    turns = np.array([form.FILE_TURNS.get(node.kind, np.eye(4)) for node in layout.nodes], np.float32)
    tree = _core.Tree([node.parent for node in layout.nodes])
    wanted = [np.ascontiguousarray(turns @ placement.worlds(take)) for take in takes]
    rest = (turns @ placement.rest)[None].astype(np.float32)
    keyed = [tree.channels(worlds).reshape(len(worlds), -1, 10) for worlds in wanted]
    for take, channels, worlds in zip(takes, keyed, wanted, strict=True):
        if scale_away(rig, layout, take, channels, proof):
            is_gone = ~tree.worlds(channels).reshape(worlds.shape)[..., :3, :3].any(axis=(2, 3))
            worlds[is_gone] = tree.worlds(channels).reshape(worlds.shape)[is_gone]
        if take.zooms:
            proof.note(f"The lens changes in '{take.name}', and the file keeps only one field of view.")
    is_at_rest = np.isclose(np.concatenate(keyed), tree.channels(rest), rtol=0, atol=_AT_REST).all(
        axis=(0, 2)
    )
    fixed = {ROOT} | {
        row
        for row, node in enumerate(layout.nodes)
        if node.kind != "bone" and is_at_rest[row] and not rig.table.is_moving(node.source)
    }
    titles = _take_names(rig, takes) if form is fbx else [take.name for take in takes]
    with stand_in(rig, layout, placement, _setup_for(rig, layout, sources)) as model:
        animations = []
        for title, take, channels in zip(titles, takes, keyed, strict=True):
            moving = {token: channels[:, row] for row, token in enumerate(model.tokens) if row not in fixed}
            shapes = {token: take.shapes[n] for n, token in model.mesh_tokens.items() if n in take.shapes}
            animations.append(Animation(title, take.times, moving, shapes))
        fps = max(take.fps for take in takes)
        try:
            form.write(path, model, animations, preset, whole_rate(fps, [t.times[-1] for t in takes]) or fps)
        except RuntimeError as error:
            raise PoseLabError(
                f"Blender's exporter could not write {proof.file}: {cause_of(error)}."
            ) from error

    contents = form.read(path)
    rows = _rows_in_file(contents, layout, preset, proof)
    names, cm = [node.name for node in layout.nodes], preset.cm_per_unit

    def worlds_of(channels: Any) -> Any:
        return tree.worlds(np.ascontiguousarray(channels[:, rows])).reshape(len(channels), -1, 4, 4)

    proof.compare("at rest", names, rest, worlds_of(contents.rest[None]), cm, advice=_ADVICE)
    if skins := contents.binds():
        row_of = {in_file: row for row, in_file in enumerate(rows)}
        bound = [row_of[joint] for joint, _ in skins]
        binds = np.array([[matrix for _, matrix in skins]])
        proof.compare("in the bind pose", [names[row] for row in bound], rest[:, bound], binds, cm)
    held = [(layout.row_of.get(hand), layout.row_of.get(weapon)) for hand, weapon in grips_of(rig)]
    grips = [(hand, weapon) for hand, weapon in held if hand is not None and weapon is not None]
    if [clip.name for clip in contents.clips] != titles:
        raise proof.refuse("its clips are not those that were asked for")
    for take, clip, worlds in zip(takes, contents.clips, wanted, strict=True):
        proof.record("duration_s", abs(clip.end - take.seconds), f"'{take.name}'")
        found = worlds_of(contents.as_played(clip, take.times))
        proof.compare(f"in '{take.name}'", names, worlds, found, cm, grips, _ADVICE)
    _note_losses(rig, layout, proof)


def _take_names(rig: LiveRig, takes: Sequence[Take]) -> list[str]:
    """Blender's importer puts an object's name before a take's, which must not pile up."""
    objects = {name for name, _ in rig.table.keys}
    parts = [take.name.partition("|") for take in takes]
    short = [rest if rest and first in objects else first + bar + rest for first, bar, rest in parts]
    return [own if short.count(own) == 1 else take.name for own, take in zip(short, takes, strict=True)]


def _rows_in_file(contents: ModelFile, layout: Layout, preset: Preset, proof: Proof) -> list[int]:
    """Where each node is in the file, which must have just the nodes that were meant, and the right space."""
    if (contents.cm_per_unit, contents.y_up) != (preset.cm_per_unit, preset.y_up):
        raise proof.refuse("its unit or its up axis is not the one that was asked for")
    paths, skins = layout.paths(), {skin.name for skin in layout.skins}
    found = {contents.path_of(row): row for row in range(len(contents.names))}
    for path in (path for path in found.keys() - set(paths) if path[-1] not in skins):
        raise proof.refuse(f"it has a node '{'/'.join(path)}' that the rig has not")
    for name in [*("/".join(path) for path in paths if path not in found), *skins - set(contents.names)]:
        raise proof.refuse(f"it lacks '{name}'")
    return [found[path] for path in paths]


def _setup_for(rig: LiveRig, layout: Layout, sources: Mapping[str, str]) -> dict[str, Any]:
    """The set-up that lets Pose Lab see the same rig in the file."""
    names = {rig.table.target_of(node).name: layout.nodes[row].name for node, row in layout.row_of.items()}
    is_renamed = any(rig.table.target_of(n).name != layout.nodes[r].name for n, r in layout.row_of.items())
    dropped = _STAYS_BEHIND + _NAMES_NODES * is_renamed
    setup = {key: value for key, value in rig.setup.items() if key not in dropped}
    if "accepted" in setup:
        renamed = [
            entry | {"clip": name}
            for name, clip in sources.items()
            for entry in rig.accepted
            if name != clip and is_of_clip(entry, clip)
        ]
        setup["accepted"] = rig.accepted + renamed
    if rig.setup.get("eye_follows") in names:
        setup["eye_follows"] = names[rig.setup["eye_follows"]]
    names |= {skin.mesh.info["name"]: skin.name for skin in layout.skins}
    for key in ("arms_meshes", "weapon_meshes"):
        if key in rig.setup:
            setup[key] = [names[name] for name in rig.found[key]]
    if any(node.kind == "camera" for node in layout.nodes):
        setup |= {key: rig.found[key] for key in ("fov_deg", "aspect")}
    return setup


def _note_losses(rig: LiveRig, layout: Layout, proof: Proof) -> None:
    """What the joints cannot show: ways in which an engine will draw a mesh otherwise than Blender."""
    exported = {*layout.row_of, *(skin.mesh.object_node for skin in layout.skins)}
    for mesh in (mesh for mesh in rig.meshes if mesh.object_node in exported):
        thing = rig.table.object_of(mesh.object_node)
        if shape_keys_of(thing) and has_modifiers(thing):
            proof.note(f"'{thing.name}' has modifiers, so its shape keys are applied as they stand.")
        if mesh.info["preserve_volume"]:
            proof.note(f"'{thing.name}' uses Preserve Volume, which engines lack, so its bends look thinner.")
        elif mesh.info["reshaped"] and (has_modifiers(thing) or not shape_keys_of(thing)):
            proof.note(f"'{thing.name}' is shaped by more than its weights, and only those reach an engine.")
    things = [rig.table.object_of(mesh.object_node) for mesh in rig.meshes if mesh.object_node in exported]
    if missing := sorted(
        {bpy.path.basename(image.filepath) for image in _images_of(things) if _is_missing(image)}
    ):
        proof.note(f"These textures were not found, so the file lacks them: {', '.join(missing)}.")
    root, *others = (node.name for node in layout.nodes)
    if root in others:
        proof.note(f"The root and a node under it are both called '{root}', so an engine may rename one.")


def _images_of(things: Sequence[Any]) -> set[Any]:
    materials = {slot.material for thing in things for slot in thing.material_slots if slot.material}
    trees, images = [material.node_tree for material in materials if material.node_tree], set()
    for tree in trees:
        trees += {node.node_tree for node in tree.nodes if getattr(node, "node_tree", None)} - set(trees)
        images |= {node.image for node in tree.nodes if getattr(node, "image", None)}
    return images


def _is_missing(image: Any) -> bool:
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    return image.source == "FILE" and not image.packed_file and not path.is_file()
