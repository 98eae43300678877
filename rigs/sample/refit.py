"""Refits each hold with `fit_hold`, and stores the numbers. Then build the sample again."""

import json
from dataclasses import asdict, replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import poselab

from .digits import all_seven, digit_frames
from .holds import BY_NAME, STORED, Hold
from .posing import Pose, offsets_from_rest
from .reload_clip import reload
from .scene import build_scene
from .space import METRES_PER_CM, Array, Triple, apply, from_gun_axes, unit
from .stance import IDLE, with_arm

# The hand has closed on the magazine, which is still home.
_POSES = {"pistol_grip": IDLE, "handguard": IDLE, "magazine": reload(21)}
_OPENING = (0, -0.3, -1, 0, 0, 0, 0)


def _show(pose: Pose, armature: Any) -> None:
    for name, offset in offsets_from_rest(pose).items():
        basis = Matrix(offset.tolist())
        basis.translation *= METRES_PER_CM
        armature.pose.bones[name].matrix_basis = basis
    bpy.context.view_layer.update()


def _marks(frames: list[Array]) -> Array:
    """The way each bone points, and the way the first one's nail faces."""
    return np.concatenate([*(frame[:3, 1] for frame in frames[:3]), 0.3 * frames[0][:3, 2]])


def _angles_for(digit: str, frames: list[Array], start: Array) -> list[float]:
    """Gauss-Newton, as a knuckle curled by a right angle has no one spread and roll."""
    angles = start
    for _ in range(30):
        now = _marks(digit_frames(digit, list(angles)))
        slopes = [(_marks(digit_frames(digit, list(angles + step))) - now) / 0.1 for step in 0.1 * np.eye(7)]
        angles = angles + np.linalg.lstsq(np.array(slopes).T, _marks(frames) - now, rcond=0.08)[0]
    return [round(float(angle), 1) for angle in angles]


def _read(hold: Hold, gun: Array, armature: Any) -> Hold:
    def frame_of(bone: str) -> Array:
        matrix = np.array(armature.pose.bones[f"{bone}_{hold.side}"].matrix)
        matrix[:3, 3] /= METRES_PER_CM
        return np.asarray(np.linalg.inv(gun) @ matrix)

    def stored(vector: Array) -> Triple:
        x, y, z = from_gun_axes(vector).round(3).tolist()
        return x, y, z

    hand = frame_of("hand")
    hold = replace(
        hold,
        wrist=stored(apply(hand, (0, 0, 0))),
        along=stored(unit(hand[:3, 1])),
        palm=stored(-unit(hand[:3, 2])),
    )
    to_hand = np.linalg.inv(hold.hand_space())
    digits = {
        digit: _angles_for(
            digit, [to_hand @ frame_of(f"{digit}_0{n}") for n in "123"], np.array(all_seven(angles), float)
        )
        for digit, angles in hold.digits.items()
    }
    return replace(hold, digits=digits)


def _clear_of_capsules(hold: Hold, pose: Pose, lab: poselab.Lab, armature: Any) -> Hold:
    """A capsule reaches past a fingertip's skin, and the sample is to be clean by either measure."""
    for _ in range(100):
        arm = replace(pose.arms[hold.side], hand_space=pose.gun @ hold.hand_space(), digits=hold.digits)
        _show(with_arm(pose, hold.side, arm), armature)
        contacts = lab.clearance(hold.side, top=20)["contacts"]
        sunk = {digit for digit in hold.digits for each in contacts if each["segment"].startswith(digit)}
        if not sunk:
            break
        opened = {digit: np.add(hold.digits[digit], _OPENING).round(1).tolist() for digit in sunk}
        hold = replace(hold, digits={**hold.digits, **opened})
    return hold


def main() -> None:
    build_scene()
    lab, armature, lines = poselab.Lab(), bpy.data.objects["Sample"], []
    # Tighter than the defaults, which leaves the clips some room to move the digits.
    lab.attach(finger_limits={"01": [-20, 88, 30]}, thumb_limits={"03": [-10, 55, 22]})
    for name, hold in BY_NAME.items():
        _show(_POSES[name], armature)
        reply = lab.fit_hold(hold.side, press_cm=0)
        if not reply["ok"]:
            raise SystemExit(f"The hold '{name}' cannot be fitted: {'; '.join(reply['bad'])}.")
        fitted = _read(hold, _POSES[name].gun, armature)
        numbers = json.dumps(asdict(_clear_of_capsules(fitted, _POSES[name], lab, armature)))
        lines.append(f'  "{name}": ' + numbers.replace('], "', '],\n    "'))
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
