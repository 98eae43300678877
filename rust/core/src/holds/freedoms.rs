//! The ways a hand can move in a fit.

use crate::math::{square_or_any, unit};
use crate::model::{Arm, Digit, Side};
use crate::posing::{Poser, about};
use glam::{Affine3A, Quat, Vec3};

/// A step of 1 is a cm, or this turn, which moves a fingertip about as far.
const RADIANS_PER_STEP: f32 = 0.25;

#[derive(Debug, Clone, Copy)]
pub enum Freedom {
    Shift(Vec3),
    /// Of the whole hand, about the palm's centre.
    Turn(Vec3),
    /// Of the elbow, round the line from shoulder to wrist.
    Swing,
    /// A digit's joint: 0 curls it, 1 bends it sideways, 2 rolls it.
    Joint {
        digit: Digit,
        joint: usize,
        axis: usize,
    },
}

impl Freedom {
    pub fn of_arm(arm: &Arm) -> Vec<Self> {
        let joints = arm.digits.iter().flat_map(|bones| {
            let digit = bones.digit;
            // Only the thumb's saddle rolls.
            let axes = move |joint: usize| 0..2 + usize::from(digit == Digit::Thumb && joint == 0);
            (0..bones.joints.len())
                .flat_map(move |joint| axes(joint).map(move |axis| Self::Joint { digit, joint, axis }))
        });
        Vec3::AXES
            .map(Self::Shift)
            .into_iter()
            .chain(Vec3::AXES.map(Self::Turn))
            .chain([Self::Swing])
            .chain(joints)
            .collect()
    }

    pub fn shift_hand(poser: &mut Poser, side: Side, shift: Vec3) {
        let hand = poser.pose.nodes[poser.rig.arms[side].hand];
        poser.place_arm_alone(side, Affine3A::from_translation(shift) * hand, None);
    }

    /// Takes a step along each freedom. Axes are those of the pose before.
    pub fn apply(poser: &mut Poser, side: Side, steps: impl IntoIterator<Item = (Self, f32)>) {
        let arm = &poser.rig.arms[side];
        let hand = arm.joints(&poser.pose);
        let (mut shift, mut turn, mut swing, mut joints) = (Vec3::ZERO, Vec3::ZERO, 0.0, Vec::new());
        for (freedom, step) in steps {
            match freedom {
                Self::Shift(axis) => shift += axis * step,
                Self::Turn(axis) => turn += axis * step * RADIANS_PER_STEP / 2.0,
                Self::Swing => swing += step * RADIANS_PER_STEP,
                Self::Joint { digit, joint, axis } => {
                    let Some(points) = hand.digits[digit as usize] else { continue };
                    let along = points.direction(joint);
                    let hint = if digit == Digit::Thumb {
                        along.cross(hand.palm_normal() - hand.across())
                    } else {
                        hand.across()
                    };
                    let hinge = square_or_any(hint, along);
                    let bone = arm.bone_of(crate::model::Limb::Phalanx(digit, joint as u8));
                    joints.extend(bone.map(|bone| {
                        (bone, [hinge, hinge.cross(along), along][axis] * step * RADIANS_PER_STEP)
                    }));
                }
            }
        }
        // Outer joints first, so that each axis is still where it was measured.
        joints.into_iter().rev().for_each(|(bone, turn)| poser.turn(bone, Quat::from_scaled_axis(turn)));
        if shift != Vec3::ZERO || turn != Vec3::ZERO || swing != 0.0 {
            let motion =
                Affine3A::from_translation(shift) * about(hand.palm_centre(), Quat::from_scaled_axis(turn));
            let swung = about(hand.shoulder, Quat::from_axis_angle(unit(hand.wrist - hand.shoulder), swing));
            let pole = (swing != 0.0 && arm.upper.is_some()).then(|| swung.transform_point3(hand.elbow));
            poser.place_arm_alone(side, motion * poser.pose.nodes[arm.hand], pole);
        }
    }
}
