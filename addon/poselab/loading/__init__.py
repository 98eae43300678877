"""From files to a rig in the scene."""
