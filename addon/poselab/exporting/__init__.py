"""Writing a rig and its clips for an engine, and proving that the file holds what Blender showed."""
