//! The curves of one hand: six for the wrist, and a curl and a sideways bend for each joint of each digit.

use crate::math::square_or_any;
use crate::measure::anatomy::{Anatomy, Bounded, DigitAngles};
use crate::mend::edit::HandEdit;
use crate::model::{Digit, Limb, Posed, Rig, Side};
use crate::posing::about;
use glam::{Quat, Vec3};
use std::ops::Range;

pub const CURVES: usize = 36;
pub const WRIST: Range<usize> = 0..6;

pub fn of_digit(digit: Digit) -> Range<usize> {
    6 + 6 * digit as usize..12 + 6 * digit as usize
}

/// Amounts that are about as hard to accept, in cm and radians.
pub fn units() -> Vec<f32> {
    let (thumb, finger) = ([0.2, 0.2, 0.25, 0.12, 0.25, 0.12], [0.25, 0.1, 0.25, 0.06, 0.25, 0.08]);
    [[0.7, 0.7, 0.7, 0.08, 0.08, 0.08], thumb, finger, finger, finger, finger].concat()
}

pub struct HandCurves {
    side: Side,
    /// For each joint, what it curls about and bends sideways about, in its bone's own axes.
    hinges: [[[Vec3; 2]; 3]; 5],
}

impl HandCurves {
    pub fn new(rig: &Rig, side: Side) -> Self {
        let (hand, mut hinges) = (rig.arms[side].joints(&rig.idle), [[[Vec3::ZERO; 2]; 3]; 5]);
        for (bones, points) in rig.arms[side].digits.iter().zip(hand.digits()) {
            for (joint, &bone) in bones.joints.iter().enumerate() {
                let along = points.direction(joint);
                let is_thumb = bones.digit == Digit::Thumb;
                let hint =
                    if is_thumb { along.cross(hand.palm_normal() - hand.across()) } else { hand.across() };
                let hinge = square_or_any(hint, along);
                hinges[bones.digit as usize][joint] =
                    [hinge, hinge.cross(along)].map(|axis| rig.idle.axes(bone).conjugate() * axis);
            }
        }
        Self { side, hinges }
    }

    pub fn edit(&self, row: &[f32]) -> HandEdit {
        let digits = Digit::ALL.map(|digit| {
            let (values, hinges) = (&row[of_digit(digit)], &self.hinges[digit as usize]);
            std::array::from_fn(|joint| {
                hinges[joint][0] * values[2 * joint] + hinges[joint][1] * values[2 * joint + 1]
            })
        });
        HandEdit {
            shift: Vec3::from_slice(&row[..3]),
            turn: Vec3::from_slice(&row[3..6]),
            digits,
            ..HandEdit::default()
        }
    }

    /// Each curve of a digit, with the joint that it turns and its axis in lab space.
    fn turns(&self, posed: &Posed, digit: Digit) -> Vec<(usize, usize, Vec3)> {
        let bones = posed.rig.arms[self.side].digits.iter().filter(|bones| bones.digit == digit);
        let of_joint = |(joint, &bone): (usize, &usize)| {
            let turn = posed.pose.axes(bone);
            [0, 1].map(|way| {
                (
                    of_digit(digit).start + 2 * joint + way,
                    joint,
                    turn * self.hinges[digit as usize][joint][way],
                )
            })
        };
        bones.flat_map(|bones| bones.joints.iter().enumerate()).flat_map(of_joint).collect()
    }

    /// How fast each curve moves a point of a limb along `way`.
    pub fn slopes_of_point(&self, posed: &Posed, limb: Limb, point: Vec3, way: Vec3) -> Vec<(usize, f32)> {
        let (hand, undo) =
            (&posed.joints[self.side], posed.pose.axes(posed.rig.arms[self.side].hand).conjugate());
        let wrist = [undo * way, undo * (point - hand.wrist).cross(way)];
        let mut slopes: Vec<(usize, f32)> = wrist.iter().flat_map(Vec3::to_array).enumerate().collect();
        if let Limb::Phalanx(digit, bone) = limb
            && let Some(points) = hand.digits[digit as usize].map(|digit| digit.points)
        {
            let above = self.turns(posed, digit).into_iter().filter(|&(_, joint, _)| joint <= bone.into());
            slopes.extend(
                above.map(|(curve, joint, axis)| (curve, axis.cross(point - points[joint]).dot(way))),
            );
        }
        slopes
    }

    /// A digit's rules, and how fast each curve changes each of them.
    pub fn rules(&self, posed: &Posed, digit: Digit) -> Vec<(Bounded, Vec<(usize, f32)>)> {
        const NUDGE: f32 = 0.01;
        let hand = &posed.joints[self.side];
        let is_measured = hand.has_palm_side && posed.shown.0[self.side];
        let Some(points) = hand.digits[digit as usize].filter(|_| is_measured) else { return Vec::new() };
        let mut anatomy = Anatomy::measure(posed, self.side, false);
        let mut rules_of = |points| {
            anatomy.digits = vec![DigitAngles::measure(hand, &points)];
            anatomy.bounded(&posed.rig.limits).into_iter().filter(|each| each.rule.digit().is_some())
        };
        let mut rules: Vec<_> = rules_of(points).map(|rule| (rule, Vec::new())).collect();
        for (curve, joint, axis) in self.turns(posed, digit) {
            let (mut moved, turn) =
                (points, about(points.points[joint], Quat::from_scaled_axis(axis * NUDGE)));
            moved.points[joint + 1..].iter_mut().for_each(|point| *point = turn.transform_point3(*point));
            for ((rule, slopes), nudged) in rules.iter_mut().zip(rules_of(moved)) {
                // An end joint is measured one way on a bent finger and another on a straight one.
                let slope = (nudged.value - rule.value) / NUDGE;
                slopes.push((curve, if slope.abs() < 500.0 { slope } else { 0.0 }));
            }
        }
        rules
    }
}
