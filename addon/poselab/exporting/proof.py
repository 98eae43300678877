"""Comparing what was read back with what Blender showed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poselab import _core
from poselab.errors import RefusedWriteError
from poselab.support.plain import Floats

# Each measure's limit, and what is said of it. The scale's is as fine as the angle's.
_LIMITS = {
    "joint_cm": (0.01, "is {:.3g} cm out of place"),
    "joint_deg": (0.05, "is turned {:.3g}° away"),
    "hand_to_weapon_cm": (0.01, "is {:.3g} cm off its place on the weapon"),
    "hand_to_weapon_deg": (0.05, "is turned {:.3g}° on the weapon"),
    "scale": (0.001, "differs in scale by {:.3g}"),
    "duration_s": (0.001, "differs in length by {:.3g} s"),
}
_NOTED_SHEAR = 0.01


@dataclass
class Proof:
    """The worst drift so far, over any number of files. Anything past a limit refuses the write."""

    file: str = ""
    worst: dict[str, float] = field(default_factory=lambda: dict.fromkeys(_LIMITS, 0.0))
    notes: list[str] = field(default_factory=list)

    def refuse(self, cause: str, advice: str = "") -> RefusedWriteError:
        return RefusedWriteError(f"{self.file} was not written: read back, {cause}. {advice}".strip())

    def record(self, measure: str, value: float, subject: str, advice: str = "") -> None:
        limit, wording = _LIMITS[measure]
        if not value <= limit:
            raise self.refuse(f"{subject} {wording.format(value)}, and the limit is {limit:g}", advice)
        self.worst[measure] = max(self.worst[measure], float(value))

    def compare(
        self,
        when: str,
        names: Sequence[str],
        wanted: Floats,
        found: Floats,
        cm_per_unit: float,
        grips: Sequence[tuple[int, int]] = (),
        advice: str = "",
    ) -> None:
        """Both are (frames, nodes, 4, 4). A grip is the row of a hand and that of the weapon."""

        def record(measures: Sequence[str], drift: Floats, rows: Sequence[int]) -> None:
            drift = drift.reshape(len(wanted), len(rows), 4) * np.array([cm_per_unit, 1, 1, 1], np.float32)
            for measure, values in zip(measures, np.moveaxis(drift, -1, 0), strict=False):
                frame, row = np.unravel_index(values.argmax(), values.shape)
                subject = f"'{names[rows[row]]}' {when}" + f" on frame {frame}" * (len(wanted) > 1)
                self.record(measure, values[frame, row], subject, advice)

        drift = _core.drift(_packed(wanted), _packed(found))
        record(("joint_cm", "joint_deg", "scale"), drift, range(len(names)))
        if drift[:, 3].max() > _NOTED_SHEAR:
            sheared = names[int(drift[:, 3].argmax()) % len(names)]
            self.note(
                f"Uneven scale shears '{sheared}' {when}, which no engine's "
                "file can hold. The joints are exact, but the skin round it differs a little."
            )
        if grips:
            hands, weapons = map(list, zip(*grips, strict=True))
            both = _packed(wanted[:, weapons]), _packed(found[:, weapons])
            drift = _core.drift(_packed(wanted[:, hands]), _packed(found[:, hands]), both)
            record(("hand_to_weapon_cm", "hand_to_weapon_deg"), drift, hands)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def verified(self) -> dict[str, float]:
        return {measure: round(value, 6) for measure, value in self.worst.items()}


def worst_drift(verified: dict[str, float]) -> tuple[float, float]:
    """In cm and degrees, of any joint or of a hand on the weapon."""
    cm, degrees = (
        max(verified[f"joint_{unit}"], verified[f"hand_to_weapon_{unit}"]) for unit in ("cm", "deg")
    )
    return cm, degrees


def _packed(matrices: Any) -> Floats:
    return np.ascontiguousarray(matrices, np.float32)
