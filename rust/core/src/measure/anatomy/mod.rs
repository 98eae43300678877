//! Joint angles, and the rules they break.

mod arm;
mod digits;
mod rules;
mod thumb;

pub use arm::{ArmAngles, BENT_ELBOW_DEG, LinkEnd, Twist, forearm_rotation};
pub use digits::DigitAngles;
pub use rules::{Bounded, Breach, Rule};
pub use thumb::ThumbPlane;

use crate::model::{Posed, Side};

#[derive(Debug, Clone)]
pub struct Anatomy {
    pub side: Side,
    pub arm: ArmAngles,
    /// Empty when fingers are not asked for.
    pub digits: Vec<DigitAngles>,
    pub thumb_plane: ThumbPlane,
}

impl Anatomy {
    /// As the tools report it.
    pub fn measure(posed: &Posed, side: Side, fingers: bool) -> Self {
        Self::in_plane(posed, side, fingers, ThumbPlane::Fixed)
    }

    /// As findings judge it.
    pub fn judge(posed: &Posed, side: Side) -> Self {
        Self::in_plane(posed, side, true, ThumbPlane::likeliest(&posed.joints[side], &posed.rig.limits))
    }

    pub fn in_plane(posed: &Posed, side: Side, fingers: bool, thumb_plane: ThumbPlane) -> Self {
        let joints = &posed.joints[side];
        let digits = joints
            .digits()
            .filter(|_| fingers && joints.has_palm_side)
            .map(|digit| DigitAngles::measure(joints, digit, thumb_plane))
            .collect();
        Self { side, arm: ArmAngles::measure(posed, side), digits, thumb_plane }
    }
}
