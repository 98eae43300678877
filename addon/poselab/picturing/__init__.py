"""From a rig and its findings to what sheets and movies draw."""
