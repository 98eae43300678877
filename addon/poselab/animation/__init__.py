"""The only code that knows Blender's animation data: actions, slots, curves and NLA strips."""
