//! Joint angles, and the rules they break.

mod arm;
mod digits;
mod rules;

pub use arm::{ArmAngles, BENT_ELBOW_DEG, LinkEnd, Twist};
pub use digits::DigitAngles;
pub use rules::{Bounded, Breach, Rule};

use crate::model::{Posed, Side};

#[derive(Debug, Clone)]
pub struct Anatomy {
    pub side: Side,
    pub arm: ArmAngles,
    /// Empty when fingers are not asked for.
    pub digits: Vec<DigitAngles>,
}

impl Anatomy {
    pub fn measure(posed: &Posed, side: Side, fingers: bool) -> Self {
        let joints = &posed.joints[side];
        let digits = joints
            .digits()
            .filter(|_| fingers && joints.has_palm_side)
            .map(|digit| DigitAngles::measure(joints, digit))
            .collect();
        Self { side, arm: ArmAngles::measure(posed, side), digits }
    }
}
