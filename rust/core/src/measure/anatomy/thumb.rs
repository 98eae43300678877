//! The plane that a thumb curls in.
//!
//! The tools take one that is fixed in the palm. But a thumb's base rolls as it lifts off the palm, until the pad faces
//! the fingers, and in the fixed plane such a thumb reads as bent sideways and backward.

use super::digits::JointAngles;
use crate::math::{asin_deg, atan2_deg, least_by, square_to};
use crate::model::{Digit, DigitJoints, Joints, Limits};
use arrayvec::ArrayVec;
use glam::{Quat, Vec3};

/// The base rolls by up to this many degrees for each that it lifts.
const ROLL_BY_LIFT: f32 = 2.0;
const MOST_ROLL_DEG: f32 = 90.0;
const ROLL_STEP_DEG: f32 = 5.0;
/// A plane is the better for leaving this much room to a limit.
const ROOM_DEG: f32 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ThumbPlane {
    Fixed,
    /// About the first bone and toward the fingers, in degrees.
    Rolled(f32),
}

impl ThumbPlane {
    /// The one that leaves the hinges least past their limits.
    pub fn likeliest(hand: &Joints, limits: &Limits) -> Self {
        let Some(thumb) = &hand.digits[Digit::Thumb as usize] else { return Self::Fixed };
        // By how much each hinge's curl and sideways bend are past their limits.
        let excesses = |plane: Self| -> ArrayVec<f32, 4> {
            let of_joint = |joint: usize| {
                let JointAngles { curl, sideways } = plane.angles(hand, thumb, joint);
                let [least, most, aside] = limits.thumb_joint(joint);
                [(least - curl).max(curl - most), sideways.abs() - aside]
            };
            (1..thumb.bones).flat_map(of_joint).collect()
        };
        let past =
            |excesses: &[f32], room: f32| -> f32 { excesses.iter().map(|over| (over + room).max(0.0)).sum() };
        if past(&excesses(Self::Fixed), 0.0) == 0.0 {
            return Self::Fixed;
        }
        let lift = asin_deg(thumb.direction(0).dot(hand.palm_normal()));
        let steps = ((ROLL_BY_LIFT * lift).min(MOST_ROLL_DEG) / ROLL_STEP_DEG) as u32;
        let rolled = (1..=steps).map(|step| Self::Rolled(step as f32 * ROLL_STEP_DEG));
        let misfit = |&plane: &Self| {
            let own = excesses(plane);
            past(&own, 0.0) + 0.01 * past(&own, ROOM_DEG)
        };
        least_by([Self::Fixed].into_iter().chain(rolled), misfit).unwrap_or(Self::Fixed)
    }

    /// The way that the bone after a joint goes as it starts to curl.
    pub fn closing(self, hand: &Joints, thumb: &DigitJoints, joint: usize) -> Vec3 {
        let (fixed, first, before) =
            (hand.palm_normal() - hand.across(), thumb.direction(0), thumb.direction(joint - 1));
        let Self::Rolled(degrees) = self else { return square_to(fixed, before) };
        let roll = Quat::from_axis_angle(first, -hand.side.sign() * degrees.to_radians());
        Quat::from_rotation_arc(first, before) * roll * square_to(fixed, first)
    }

    pub(super) fn angles(self, hand: &Joints, thumb: &DigitJoints, joint: usize) -> JointAngles {
        let (before, after) = (thumb.direction(joint - 1), thumb.direction(joint));
        let closing = self.closing(hand, thumb, joint);
        JointAngles {
            curl: atan2_deg(after.dot(closing), after.dot(before)),
            sideways: asin_deg(after.dot(before.cross(closing))),
        }
    }
}
