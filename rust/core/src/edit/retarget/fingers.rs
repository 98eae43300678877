//! One hand's digits copied by another hand, whatever their bones' axes and rest poses.

use crate::math::{frame_along, least_by, unit};
use crate::model::{Arm, Digit, DigitBones, NodeId, Pose};
use crate::posing::Poser;
use glam::{Quat, Vec3};

/// An arm, in any pose that shows how its bones lie in its skin.
pub type Model<'a> = (&'a Arm, &'a Pose);

pub struct Fingers {
    source_hand: NodeId,
    /// What takes the source hand's rotation to the target's.
    pub hand: Quat,
    /// For each joint of each of the target's digits: the source's bone, and the same for that.
    digits: Vec<Vec<Option<(NodeId, Quat)>>>,
}

/// Along the hand and across its knuckles. A hand with no fingers continues its forearm, thumb `forward`.
fn hand_frame((arm, pose): Model, forward: Vec3) -> Quat {
    if arm.digits.iter().filter(|digit| digit.digit != Digit::Thumb).count() < 2 {
        return frame_along(arm.joints(pose).forearm_direction(), forward);
    }
    let joints = arm.joints(pose);
    frame_along(joints.hand_direction(), joints.across())
}

/// Zero for a last bone whose tip is not known.
fn direction(digit: &DigitBones, joint: usize, pose: &Pose) -> Vec3 {
    let along_tip = || pose.nodes[digit.last()].transform_vector3(digit.tip);
    unit(
        digit
            .joints
            .get(joint + 1)
            .map_or_else(along_tip, |&next| pose.at(next) - pose.at(digit.joints[joint])),
    )
}

impl Fingers {
    /// `forward` is the way that the source's figure faces.
    pub fn new(source: Model, target: Model, forward: Vec3) -> Self {
        let of_hand = hand_frame(source, forward) * hand_frame(target, Vec3::Y).conjugate();
        let fix = |from: NodeId, align: Quat, to: NodeId| {
            source.1.axes(from).conjugate() * align * target.1.axes(to)
        };
        let of_digit = |own: &DigitBones| {
            // A finger that the source lacks follows its nearest neighbour.
            let alike = source
                .0
                .digits
                .iter()
                .filter(|other| (other.digit == Digit::Thumb) == (own.digit == Digit::Thumb));
            let other = least_by(alike, |other| (other.digit as usize).abs_diff(own.digit as usize) as f32);
            let mut align = of_hand;
            let of_joint = |(joint, &to): (usize, &NodeId)| {
                let (other, from) = other.and_then(|other| Some((other, *other.joints.get(joint)?)))?;
                let [was, is] = [align * direction(own, joint, target.1), direction(other, joint, source.1)];
                if was != Vec3::ZERO && is != Vec3::ZERO {
                    align = (Quat::from_rotation_arc(was.normalize(), is) * align).normalize();
                }
                Some((from, fix(from, align, to)))
            };
            own.joints.iter().enumerate().map(of_joint).collect()
        };
        Self {
            source_hand: source.0.hand,
            hand: fix(source.0.hand, of_hand, target.0.hand),
            digits: target.0.digits.iter().map(of_digit).collect(),
        }
    }

    /// As [`digit_turns`], for the target in the source's shape. `unmatched` has those of joints that it lacks.
    pub fn turns(&self, source: &Pose, unmatched: &[Quat]) -> Vec<Quat> {
        let mut turns = Vec::with_capacity(unmatched.len());
        for digit in &self.digits {
            let mut above = source.axes(self.source_hand) * self.hand;
            for link in digit {
                let own = link.map_or(above * unmatched[turns.len()], |(from, fix)| source.axes(from) * fix);
                turns.push((above.conjugate() * own).normalize());
                above = own;
            }
        }
        turns
    }
}

/// The rotation of each joint of each digit, against the joint before it or the hand.
pub fn digit_turns(arm: &Arm, pose: &Pose) -> Vec<Quat> {
    let of_digit = |digit: &DigitBones| -> Vec<Quat> {
        let above = std::iter::once(&arm.hand).chain(&digit.joints);
        above.zip(&digit.joints).map(|(&above, &own)| pose.axes(above).conjugate() * pose.axes(own)).collect()
    };
    arm.digits.iter().flat_map(of_digit).collect()
}

pub fn set_digit_turns(poser: &mut Poser, arm: &Arm, turns: &[Quat]) {
    let mut turns = turns.iter();
    for digit in &arm.digits {
        let mut wanted = poser.pose.axes(arm.hand);
        for (&joint, &turn) in digit.joints.iter().zip(&mut turns) {
            wanted *= turn;
            poser.turn(joint, (wanted * poser.pose.axes(joint).conjugate()).normalize());
        }
    }
}
