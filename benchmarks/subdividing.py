"""The same shape with more triangles."""

from typing import Any

import bpy  # isort: skip  # bmesh exists only once bpy is imported.
import bmesh


def subdivide(thing: Any, triangles: int) -> None:
    """Halves the longest edges of a mesh object until it has this many triangles. Weights are kept."""
    mesh = bmesh.new()
    mesh.from_mesh(thing.data)
    bmesh.ops.triangulate(mesh, faces=mesh.faces)
    while (missing := triangles - len(mesh.faces)) > 1:
        by_length = sorted(mesh.edges, key=bmesh.types.BMEdge.calc_length, reverse=True)
        bmesh.ops.bisect_edges(mesh, edges=by_length[: min(missing // 2, len(by_length) // 2)], cuts=1)
        bmesh.ops.triangulate(mesh, faces=[face for face in mesh.faces if len(face.verts) > 3])
    mesh.to_mesh(thing.data)
    mesh.free()
    thing.data.update()
    bpy.context.view_layer.update()
