"""What is planted in the `faulty` clip, and when. Needs neither Blender nor Pose Lab."""

from typing import NamedTuple


class Fault(NamedTuple):
    """Outside every fault's span the clip is exactly the idle pose."""

    side: str | None  # None when both arms have it
    bone: str
    from_s: float
    peak_s: float  # all but the pop stay at their worst for PLATEAU_S around this time
    to_s: float


SECONDS = 5.6
PLATEAU_S = 4 / 30
FAULTS = {
    "pop": Fault(None, "ik_hand_gun", 0.2, 0.2 + 1 / 30, 0.6),
    "drifting_hand": Fault("l", "hand_l", 1.0, 1.3, 1.6),
    "forearm_in_rifle": Fault("r", "lowerarm_r", 2.0, 2.4, 2.8),
    "bent_wrist": Fault("l", "hand_l", 3.2, 3.5, 3.8),
    "backward_finger": Fault("l", "ring_02_l", 4.2, 4.8, 5.4),
}
