"""Putting hands on a weapon."""

from poselab.lab.base import LabBase
from poselab.plain import Reply


class HoldTools(LabBase):
    def fit_hold(self, side: str, *, press_cm: float = 0.2) -> Reply:
        """Refit a hand's present hold, so that it rests on the weapon with every digit in its limits."""
        return self._repose("fit_hold", side=side, press_cm=press_cm)
