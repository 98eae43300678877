"""Builds Pose Lab's sample rig. Run `python -m rigs.sample` from the repository's root."""
