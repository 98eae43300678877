"""Which of the rig's nodes and clips are those of a file."""

import re
from collections.abc import Collection, Iterable

from poselab.animation.catalogue import ClipSource
from poselab.exporting.contents import FileClip, ModelFile
from poselab.loading.clip_files import plain_name
from poselab.scene.live_rig import LiveRig

# Blender 4 cuts a name at 63 bytes, and sooner to number it.
_MAY_BE_CUT_BYTES = 56


def _unnumbered(name: str) -> str:
    return re.sub(r"\.\d{3}$", "", name)


def _is_name_of(imported: str, own: str, whole: str | None = None) -> bool:
    """`whole` is the imported name with whatever the importer put before it."""
    may_be_cut = len((whole or imported).encode()) >= _MAY_BE_CUT_BYTES
    return own in (imported, _unnumbered(imported)) or (may_be_cut and own.startswith(_unnumbered(imported)))


def pair_nodes(rig: LiveRig, file: ModelFile, among: Collection[int]) -> dict[int, int]:
    """The rig's node for each of the file's that has one: by name, and then by place in the hierarchy."""
    table, pairs = rig.table, dict[int, int]()
    # Importers put a skinned mesh wherever its armature is.
    skinned = {mesh.object_node for mesh in rig.meshes if len(mesh.weights)}
    free = {node: table.target_of(node).name for node in among if node not in skinned}
    kept = {
        node for node in free if table.keys[node][1] or table.object_of(node).type not in ("CAMERA", "LIGHT")
    }
    free = {node: name for node, name in free.items() if node in kept}
    has_children = set(file.parents)

    def take(row: int, node: int) -> None:
        pairs[row] = node
        del free[node]

    for row, name in enumerate(file.names):
        alike = [node for node, own in free.items() if _is_name_of(own, name)]
        alike = alike or [node for node, own in free.items() if plain_name(own) == plain_name(name)]
        parent = None if (above := file.parents[row]) is None else pairs.get(above)
        fits = [node for node in alike if parent is None or parent in _ancestors(rig, node)]
        if fits:
            take(
                row,
                min(
                    fits, key=lambda n: (table.parent_of(n) != parent, free[n] != name, not table.keys[n][1])
                ),
            )
    # What was renamed in Blender is known by its children, or as its parent's only other child.
    for row, above in reversed(list(enumerate(file.parents))):
        if row in pairs and above is not None and above not in pairs and table.parent_of(pairs[row]) in free:
            take(above, table.parent_of(pairs[row]) or 0)
    meshes = {plain_name(_unnumbered(table.object_of(node).name)) for node in skinned}
    for row in (row for row in range(len(file.names)) if row in has_children and row in pairs):
        rows = [own for own, above in enumerate(file.parents) if above == row and own not in pairs]
        rows = [own for own in rows if plain_name(file.names[own]) not in meshes]
        nodes = [node for node in free if table.parent_of(node) == pairs[row] and table.keys[node][1]]
        if len(rows) == len(nodes) == 1:
            take(rows[0], nodes[0])
    return pairs


def _ancestors(rig: LiveRig, node: int) -> list[int]:
    parent = rig.table.parent_of(node)
    return [] if parent is None else [parent, *_ancestors(rig, parent)]


def take_of(name: str, clips: Iterable[FileClip]) -> FileClip | None:
    """The file's clip that an action of this name was imported from. FBX's are named `object|take`."""
    choices = [
        (clip.imported_as not in (name, short) and clip.name != name, clip.place, clip)
        for clip in clips
        for short in [name.partition("|")[2] or name]
        if clip.name == name or any(_is_name_of(own, clip.imported_as, name) for own in (name, short))
    ]
    return min(choices, key=lambda choice: (choice[2].name != name, *choice[:2]))[2] if choices else None


def whole_of(clip: ClipSource, clips: Iterable[ClipSource]) -> ClipSource:
    """The take that a range is cut from."""
    takes = (other for other in clips if not other.is_range and other.bindings == clip.bindings)
    return next(takes, clip) if clip.is_range else clip
