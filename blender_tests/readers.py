"""Exported files as other programs read them: ufbx for FBX, and pygltflib for glb."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygltflib
from mathutils import Matrix, Quaternion

FROM_Y_UP = Matrix.Rotation(np.pi / 2, 4, "X")


def read(path):
    return Fbx(path) if str(path).endswith(".fbx") else Glb(path)


def _matrix(location, xyzw, scale):
    return Matrix.LocRotScale(location, Quaternion((xyzw[3], *xyzw[:3])), scale)


class File:
    def worlds(self, clip, seconds):
        """Each node's matrix, with Blender's axes and its place in cm."""
        local, worlds = self.locals(clip, seconds), {}
        for name in local:
            matrix, above = local[name], self.parents[name]
            while above:
                matrix, above = local[above] @ matrix, self.parents[above]
            worlds[name] = FROM_Y_UP @ matrix if self.y_up else matrix.copy()
            worlds[name].translation *= self.cm_per_unit
        return worlds


class Fbx(File):
    def __init__(self, path):
        self.path = path
        vars(self).update(self._dump())
        self.bones = set(self.bones)

    def _dump(self, *arguments):
        command = [sys.executable, Path(__file__).with_name("ufbx_dump.py"), self.path, *map(str, arguments)]
        return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)

    def locals(self, clip, seconds):
        return {name: _matrix(*transform) for name, transform in self._dump(clip, seconds).items()}


class Glb(File):
    cm_per_unit, y_up = 100, True

    def __init__(self, path):
        self.gltf = gltf = pygltflib.GLTF2().load(str(path))
        self.names = [node.name for node in gltf.nodes]
        self.parents = dict.fromkeys(self.names)
        self.parents |= {self.names[child]: node.name for node in gltf.nodes for child in node.children}
        self.bones = {self.names[joint] for skin in gltf.skins for joint in skin.joints}
        self.scales = {node.name: node.scale or [1, 1, 1] for node in gltf.nodes}
        self.tracks = {
            animation.name: {
                (channel.target.node, channel.target.path): self._keys(animation.samplers[channel.sampler])
                for channel in animation.channels
            }
            for animation in gltf.animations
        }
        self.seconds = {name: max(t[-1] for t, _ in own.values()) for name, own in self.tracks.items()}

    def _keys(self, sampler):
        def numbers(index):
            view = self.gltf.bufferViews[self.gltf.accessors[index].bufferView]
            return np.frombuffer(self.gltf.binary_blob(), "<f4", view.byteLength // 4, view.byteOffset)

        times = numbers(sampler.input)
        return times, numbers(sampler.output).reshape(len(times), -1)

    def locals(self, clip, seconds):
        def value(index, path, default):
            if (index, path) not in self.tracks[clip]:
                return getattr(self.gltf.nodes[index], path) or default
            times, values = self.tracks[clip][index, path]
            return [np.interp(seconds, times, column) for column in values.T]

        defaults = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
        return {
            name: _matrix(*(value(index, *pair) for pair in defaults.items()))
            for index, name in enumerate(self.names)
        }
