//! Joint angles, and the rules they break.

mod arm;
mod digits;
mod rules;

pub use arm::{ArmAngles, BENT_ELBOW_DEG, LinkEnd, Twist};
pub use digits::DigitAngles;
pub use rules::{Bounded, Breach, Rule};

use crate::math::rounded;
use crate::model::{Digit, Posed, Rig, Side};
use serde_json::{Map, Value, json};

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

    pub fn to_json(&self, rig: &Rig) -> Value {
        let whole = |degrees: f32| rounded(degrees, 0) as i64;
        let arm = &self.arm;
        let mut reply = json!({});
        if let Some(cm) = arm.elbow_under_shoulder {
            reply["elbow_under_shoulder_cm"] = json!(rounded(cm, 1));
        }
        for (key, degrees) in [
            ("upper_arm_raised_deg", arm.upper_arm_raised),
            ("elbow_bend_deg", arm.elbow_bend),
            ("wrist_bend_deg", arm.wrist_bend),
            ("wrist_flexion_deg", arm.wrist_flexion),
            ("wrist_radial_deg", arm.wrist_radial),
            ("forearm_rotation_deg", arm.forearm_rotation),
        ] {
            degrees.into_iter().for_each(|degrees| reply[key] = json!(whole(degrees)));
        }
        match &arm.twist {
            None => {}
            Some(Twist::AtWrist(twist)) => reply["wrist_twist_deg"] = json!(whole(twist.abs())),
            Some(Twist::Shared(links)) => {
                let named =
                    links.iter().map(|link| (link.end.name(rig).to_string(), json!(whole(link.degrees))));
                reply["forearm_links_deg"] = named.collect::<Map<_, _>>().into();
                reply["forearm_roll_deg"] = json!(whole(links.iter().map(|link| link.degrees).sum()));
            }
        }
        for digit in &self.digits {
            let group = &mut reply[if digit.digit == Digit::Thumb { "thumb" } else { "fingers" }];
            if let Some(base) = digit.base {
                group["cmc_spread_deg"] = json!(whole(base.spread));
                group["cmc_palmar_deg"] = json!(whole(base.palmar));
            }
            for (joint, angles) in digit.joints() {
                group[format!("{}_0{}", digit.digit.name(), joint + 1)] =
                    json!([whole(angles.curl), whole(angles.sideways)]);
            }
        }
        reply["bad"] = self.breaches(&rig.limits).iter().map(|breach| breach.text(rig)).collect();
        reply
    }
}
