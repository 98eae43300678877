"""A temporary Blender scene that renders unlit, ready-coloured meshes and leaves nothing behind."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from poselab.errors import PoseLabError
from poselab.sheets.camera import Camera
from poselab.sheets.renderer import CYCLES, choose_engine
from poselab.sheets.stage import Floats
from poselab.support.files import scratch_folder

_NAME = "Pose Lab Sheet"
_COLOURS = "colours"
_FAR_CM = 5000.0
_TARGA_HEADER_BYTES = 18

OVERSAMPLING = 2
"""Renders are this many times larger each way, with hard edges: cheaper than the engines' smoothing."""


class Prop:
    """A triangle mesh in the studio."""

    def __init__(self, holder: Any) -> None:
        self.holder = holder

    def corner_normals(self, crease_deg: float) -> Floats:
        """(m, 3, 3): smooth, except across edges that bend by more than `crease_deg`."""
        mesh = self.holder.data
        mesh.set_sharp_from_angle(angle=math.radians(crease_deg))
        normals = np.empty(len(mesh.loops) * 3, dtype=np.float32)
        mesh.corner_normals.foreach_get("vector", normals)
        return normals.reshape(-1, 3, 3)

    def paint(self, linear_colours: Floats) -> None:
        """Takes (m, 3, 3): a colour for each corner of each triangle."""
        rgba = np.ones((len(linear_colours), 3, 4), dtype=np.float32)
        rgba[..., :3] = linear_colours
        self.holder.data.color_attributes[_COLOURS].data.foreach_set("color", rgba.ravel())
        self.holder.data.update()


class Studio:
    def __init__(self, cleanup: ExitStack) -> None:
        engine = choose_engine()
        self._file = cleanup.enter_context(scratch_folder()) / "tile.tga"
        self._scene = _borrow(cleanup, bpy.data.scenes)
        self._material = _unlit(_borrow(cleanup, bpy.data.materials))
        self._camera = _borrow(cleanup, bpy.data.objects, _borrow(cleanup, bpy.data.cameras))
        self._scene.collection.objects.link(self._camera)
        self._scene.camera = self._camera
        _set_up(self._scene, engine, self._file)
        if engine == CYCLES:
            # Otherwise Cycles prepares every triangle as a lamp.
            self._material.cycles.emission_sampling = "NONE"

    @contextmanager
    def prop(self, vertices: Floats, triangles: NDArray[np.integer[Any]]) -> Iterator[Prop]:
        with ExitStack() as cleanup:
            mesh = _borrow(cleanup, bpy.data.meshes)
            mesh.vertices.add(len(vertices))
            mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
            mesh.loops.add(triangles.size)
            mesh.loops.foreach_set("vertex_index", triangles.astype(np.int32).ravel())
            mesh.polygons.add(len(triangles))
            mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
            mesh.update(calc_edges=True)
            mesh.color_attributes.new(_COLOURS, "FLOAT_COLOR", "CORNER")
            mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = _COLOURS
            mesh.materials.append(self._material)
            holder = _borrow(cleanup, bpy.data.objects, mesh)
            self._scene.collection.objects.link(holder)
            yield Prop(holder)

    def render(self, camera: Camera, props: Sequence[Prop]) -> Floats:
        """Oversampled sRGB and alpha, top row first, of these props alone."""
        shown = [self._camera, *(prop.holder for prop in props)]
        for holder in self._scene.objects[:]:
            holder.hide_render = holder not in shown
        self._aim(camera)
        with rendering(self._scene):
            try:
                bpy.ops.render.render(write_still=True, scene=self._scene.name)
            except RuntimeError as error:
                raise PoseLabError(f"Blender could not render the sheet: {str(error).strip()}") from error
        return self._take_picture(camera.width * OVERSAMPLING, camera.height * OVERSAMPLING)

    def _aim(self, camera: Camera) -> None:
        matrix = np.identity(4)
        matrix[:3, :3] = camera.axes.T * (1, 1, -1)
        matrix[:3, 3] = camera.position
        self._camera.matrix_world = Matrix(matrix.tolist())
        lens = self._camera.data
        lens.sensor_fit = "HORIZONTAL"
        lens.lens = lens.sensor_width * camera.focal_pixels / camera.width
        lens.clip_start, lens.clip_end = camera.near_cm, camera.near_cm + _FAR_CM
        self._scene.render.resolution_x = camera.width * OVERSAMPLING
        self._scene.render.resolution_y = camera.height * OVERSAMPLING

    def _take_picture(self, width: int, height: int) -> Floats:
        if not self._file.exists():
            raise PoseLabError("Blender did not render the sheet. Wait for any other render to finish.")
        bgra = np.fromfile(self._file, np.uint8, count=height * width * 4, offset=_TARGA_HEADER_BYTES)
        self._file.unlink()
        if bgra.size < height * width * 4:
            raise PoseLabError(f"Cannot write {self._file} whole. Free some space, or set TMPDIR.")
        return bgra.reshape(height, width, 4)[::-1, :, [2, 1, 0, 3]] / np.float32(255)


@contextmanager
def rendering(scene: Any) -> Iterator[None]:
    """A render would evaluate the context's scene, and drop an unkeyed pose. It would also take a 3D view's
    local camera for its own.
    """
    had_result = bool(_render_results())
    away = {"area": None, "region": None} if bpy.context.area else {}
    try:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0], **away):
            yield
    finally:
        if not had_result:
            bpy.data.batch_remove(_render_results())


@contextmanager
def open_studio() -> Iterator[Studio]:
    with ExitStack() as cleanup:
        yield Studio(cleanup)


def _borrow(cleanup: ExitStack, collection: Any, *arguments: Any) -> Any:
    block = collection.new(_NAME, *arguments)
    cleanup.callback(collection.remove, block)
    return block


def _render_results() -> list[Any]:
    return [image for image in bpy.data.images if image.type == "RENDER_RESULT"]


def _unlit(material: Any) -> Any:
    if material.node_tree is None:
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    nodes.clear()
    colours, glow = nodes.new("ShaderNodeVertexColor"), nodes.new("ShaderNodeEmission")
    colours.layer_name = _COLOURS
    links.new(colours.outputs[0], glow.inputs[0])
    links.new(glow.outputs[0], nodes.new("ShaderNodeOutputMaterial").inputs[0])
    return material


def _set_up(scene: Any, engine: str, file: Path) -> None:
    render = scene.render
    try:
        render.engine = engine
    except TypeError as error:
        raise PoseLabError(
            "Sheets need OpenGL or Cycles. Install EGL, or enable the Cycles add-on."
        ) from error
    render.filepath = str(file)
    render.image_settings.file_format = "TARGA_RAW"
    render.image_settings.color_mode = "RGBA"
    render.resolution_percentage = 100
    render.film_transparent = True
    render.dither_intensity = 0
    render.use_compositing = render.use_sequencer = False
    scene.view_settings.view_transform = "Standard"
    scene.display.render_aa = "OFF"
    scene.display.shading.light = "FLAT"
    scene.display.shading.color_type = "VERTEX"
    if engine == CYCLES:
        scene.cycles.samples = 1
        scene.cycles.max_bounces = 0
        scene.cycles.filter_width = 0.01
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
