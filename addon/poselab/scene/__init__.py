"""Blender's objects in and out of buffers."""
