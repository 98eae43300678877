"""Making clips: recording, loading and retargeting them."""

from collections.abc import Sequence
from typing import Any

from poselab.lab.base import LabBase
from poselab.plain import Reply


class ClipTools(LabBase):
    def shift_hand(
        self,
        clip: str,
        side: str,
        deltas: Sequence[Sequence[Any]],
        out: str | None = None,
        additive: bool = False,
    ) -> Reply:
        """A new clip with one hand moved by `[[seconds, [x, y, z]], ...]`, in the gun frame."""
        return self._rework("shift_hand", clip, out, "shifted", additive, side=side, deltas=deltas)
