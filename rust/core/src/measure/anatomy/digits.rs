//! The angles of fingers and thumb.

use super::ThumbPlane;
use crate::math::{angle, asin_deg, atan2_deg, square_to, unit};
use crate::model::{Digit, DigitJoints, Joints};
use glam::Vec3;

#[derive(Debug, Clone, Copy, Default)]
pub struct JointAngles {
    /// Toward the palm; negative is backward.
    pub curl: f32,
    pub sideways: f32,
}

/// The thumb's first bone swings on a saddle rather than a hinge.
#[derive(Debug, Clone, Copy)]
pub struct ThumbBase {
    pub spread: f32,
    /// Negative is behind the palm.
    pub palmar: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct DigitAngles {
    pub digit: Digit,
    pub base: Option<ThumbBase>,
    hinges: [Option<JointAngles>; 3],
}

impl DigitAngles {
    pub fn measure(hand: &Joints, digit: &DigitJoints, plane: ThumbPlane) -> Self {
        let is_thumb = digit.digit == Digit::Thumb;
        let hinge = |joint: usize| match (joint < digit.bones, is_thumb) {
            (true, false) => Some(finger_joint(hand, digit, joint)),
            (true, true) if joint > 0 => Some(plane.angles(hand, digit, joint)),
            _ => None,
        };
        let base = is_thumb.then(|| ThumbBase {
            spread: angle(digit.direction(0), hand.outer_knuckles()[0] - hand.wrist),
            palmar: asin_deg(digit.direction(0).dot(hand.palm_normal())),
        });
        Self { digit: digit.digit, base, hinges: std::array::from_fn(hinge) }
    }

    /// Each hinge, counted from 0.
    pub fn joints(&self) -> impl Iterator<Item = (usize, JointAngles)> {
        self.hinges.iter().enumerate().filter_map(|(joint, angles)| Some((joint, (*angles)?)))
    }
}

fn finger_joint(hand: &Joints, finger: &DigitJoints, joint: usize) -> JointAngles {
    let across = hand.across();
    let before = if joint == 0 { hand.hand_direction() } else { finger.direction(joint - 1) };
    let after = finger.direction(joint);
    JointAngles {
        curl: atan2_deg(hand.side.sign() * before.cross(after).dot(across), before.dot(after)),
        sideways: if joint < 2 {
            asin_deg(after.dot(square_to(across, before)))
        } else {
            end_joint_sideways(finger, across)
        },
    }
}

/// How far the last bone leaves the plane that the finger curls in. A straight finger has no such plane.
fn end_joint_sideways(finger: &DigitJoints, across: Vec3) -> f32 {
    const CLEAR_BEND: f32 = 0.17;
    const CLEAR_ARC: f32 = 0.26;
    let [first, middle, last] = [0, 1, 2].map(|bone| finger.direction(bone));
    let (middle_hinge, end_hinge) = (first.cross(middle), middle.cross(last));
    match (middle_hinge.length() >= CLEAR_BEND, end_hinge.length() >= CLEAR_BEND) {
        (true, true) => {
            let between = angle(middle_hinge, end_hinge);
            between.min(180.0 - between).copysign(middle_hinge.cross(end_hinge).dot(middle))
        }
        (true, false) => asin_deg(last.dot(unit(middle_hinge))),
        (false, _) => {
            let chord = unit(finger.tip() - finger.points[0]);
            let arc = first.cross(chord);
            let normal = if arc.length() < CLEAR_ARC { square_to(across, chord) } else { unit(arc) };
            asin_deg(last.dot(normal)) - asin_deg(middle.dot(normal))
        }
    }
}
