//! How strained an arm is with its hand in a given place.

use super::hand_model::{BEADS, HandModel, space_of};
use crate::ik::TwoBone;
use crate::math::{square_to, unit};
use crate::measure::anatomy::{Anatomy, ArmAngles, Rule, ThumbPlane};
use crate::model::{Joints, Limb, Limits};
use glam::{Affine3A, Quat, Vec3};

/// The arm behind a hand.
pub struct Reach<'a> {
    pub hand: &'a HandModel,
    pub limits: &'a Limits,
    /// The way the elbow would rather bend.
    pub bend: Vec3,
}

impl<'a> Reach<'a> {
    /// With the elbow hanging, a little outward.
    pub fn relaxed(hand: &'a HandModel, limits: &'a Limits) -> Self {
        Self { hand, limits, bend: Vec3::new(0.45 * hand.joints.side.sign(), -0.2, -1.0) }
    }

    /// The easiest elbow for a hand placed at `space`, and how strained the arm still is.
    /// `gap` gives the distance from a point to the weapon, if that is within a reach.
    pub fn strain(&self, space: Affine3A, gap: impl Fn(Vec3, f32) -> Option<f32>) -> (Vec3, f32) {
        /// Leaves the skin's fit some room to turn the hand.
        const MARGIN: f32 = 4.0;
        let (before, motion) = (&self.hand.joints, space * space_of(&self.hand.joints).inverse());
        let joints = before.with_hand_moved(motion);
        // With no shoulder to stay at, an arm goes wherever its hand does.
        if before.top != Limb::UpperArm {
            return (motion.transform_point3(before.elbow), 0.0);
        }
        let line = unit(joints.wrist - joints.shoulder);
        let swung = |degrees: f32| {
            let reached = TwoBone {
                shoulder: joints.shoulder,
                target: joints.wrist,
                pole: joints.shoulder
                    + Quat::from_axis_angle(line, degrees.to_radians()) * square_to(self.bend, line) * 50.0,
                upper_length: before.shoulder.distance(before.elbow),
                lower_length: before.elbow.distance(before.wrist),
            }
            .solve();
            let arm = ArmAngles::of(&Joints { elbow: reached.elbow, ..joints }, Vec3::Z);
            let ease = 0.5 * (degrees / 45.0).powi(2) + 0.3 * (arm.wrist_bend.unwrap_or(0.0) / 30.0).powi(2);
            let rules =
                Anatomy { side: joints.side, arm, digits: Vec::new(), thumb_plane: ThumbPlane::Fixed }
                    .bounded(self.limits);
            let beyond = rules.iter().map(|rule| {
                let excess = (rule.value - rule.most + MARGIN).max(rule.least + MARGIN - rule.value).max(0.0);
                (excess / if rule.rule == Rule::ElbowHeight { 3.0 } else { 6.0 }).powi(2)
            });
            (reached.elbow, ease + beyond.sum::<f32>() + 2.0 * reached.wrist.distance_squared(joints.wrist))
        };
        let overlap = |elbow: Vec3| {
            let bones =
                [[joints.shoulder, elbow], [elbow, joints.wrist]].into_iter().zip(self.hand.arm_radii);
            let beads = bones.flat_map(|([from, to], radii)| {
                radii
                    .into_iter()
                    .enumerate()
                    .map(move |(bead, radius)| (from.lerp(to, (bead as f32 + 0.5) / BEADS as f32), radius))
            });
            beads
                .filter_map(|(point, radius)| Some(2.0 * (radius - gap(point, radius)?).powi(2)))
                .sum::<f32>()
        };
        let mut elbows: Vec<_> = (-6..=6).map(|step| swung(12.0 * step as f32)).collect();
        elbows.sort_by(|a, b| a.1.total_cmp(&b.1));
        elbows.into_iter().fold((before.elbow, f32::MAX), |best, (elbow, cost)| {
            let cost = if cost < best.1 { cost + overlap(elbow) } else { cost };
            if cost < best.1 { (elbow, cost) } else { best }
        })
    }
}
