//! An arm's joints for any values of its curves, without posing the skeleton.

use crate::ik::TwoBone;
use crate::math::{mean, unit};
use crate::measure::anatomy::{Anatomy, ArmAngles, Bounded};
use crate::mend::edit::{Bend, HandEdit};
use crate::model::{Joints, Limb, Posed, Rig, Side};
use crate::posing::Poser;
use glam::{Affine3A, Quat, Vec3};
use std::ops::Range;

/// What a mend may change, in the order in which it is tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    Swing,
    Slide,
    Gun,
    Turn,
}

/// The number of curves for two arms and the weapon.
pub const CURVES: usize = 17;

impl Freedom {
    pub const ALL: [Self; 4] = [Self::Swing, Self::Slide, Self::Gun, Self::Turn];

    pub fn curves(self, side: Side) -> Range<usize> {
        let first = 7 * side as usize;
        match self {
            Self::Swing => first..first + 1,
            Self::Slide => first + 1..first + 4,
            Self::Turn => first + 4..first + 7,
            Self::Gun => 14..CURVES,
        }
    }

    /// Amounts that are about as hard to accept: degrees, cm, cm and radians.
    pub fn unit(self) -> f32 {
        [25.0, 4.0, 2.0, 0.1][self as usize]
    }

    pub fn vector(self, side: Side, row: &[f32]) -> Vec3 {
        Vec3::from_slice(&row[self.curves(side)])
    }
}

#[derive(Debug, Clone)]
pub struct Shape {
    pub shoulder: Vec3,
    pub elbow: Vec3,
    /// Where it is meant to be, even if the arm is too short.
    pub wrist: Vec3,
    pub knuckle: Vec3,
    /// The centre and the radius.
    pub sleeve_end: (Vec3, f32),
    pub gun: Vec3,
    /// In cm; negative while the arm reaches.
    pub short: f32,
    pub rules: Vec<Bounded>,
}

/// One arm on one frame, as the animator left it.
pub struct Limbs {
    pub joints: Joints,
    bend: Bend,
    hand_axes: Quat,
    up: Vec3,
    is_shown: bool,
    sleeve_end: (Vec3, f32),
}

impl Limbs {
    pub fn new(posed: &Posed, side: Side) -> Self {
        let (rig, joints) = (posed.rig, posed.joints[side]);
        let points = rig.skin.sleeve_ends[side].iter();
        let rim: Vec<Vec3> =
            points.map(|&point| posed.skinner().place(rig.skin.vertices[point as usize])).collect();
        let centre = mean(rim.iter().copied()).unwrap_or(joints.shoulder);
        let radius = rim.iter().map(|point| point.distance(centre)).reduce(f32::max).unwrap_or(5.0);
        Self {
            joints,
            bend: Bend::of(&Poser::new(rig, posed.pose), &rig.arms[side]),
            up: posed.eye().up(),
            is_shown: posed.shown.0[side],
            hand_axes: posed.pose.axes(rig.arms[side].hand),
            sleeve_end: (centre - joints.shoulder, radius),
        }
    }

    pub fn shape(&self, rig: &Rig, hand: &HandEdit, row: &[f32]) -> Shape {
        let (old, side) = (&self.joints, self.joints.side);
        let gun = Freedom::Gun.vector(side, row);
        let (shoulder, wrist) =
            (old.shoulder + Freedom::Slide.vector(side, row), old.wrist + self.hand_axes * hand.shift + gun);
        let (upper_length, lower_length) = (old.shoulder.distance(old.elbow), old.elbow.distance(old.wrist));
        let pole = self.bend.pole(shoulder, wrist, row[Freedom::Swing.curves(side).start]);
        let has_shoulder = old.top == Limb::UpperArm && self.is_shown;
        let (shoulder, elbow) = match has_shoulder {
            true => (
                shoulder,
                TwoBone { shoulder, target: wrist, pole, upper_length, lower_length }.solve().elbow,
            ),
            false => [wrist + unit(shoulder - wrist) * lower_length; 2].into(),
        };

        let turn = Quat::from_scaled_axis(self.hand_axes * (hand.turn + Freedom::Turn.vector(side, row)));
        let motion = Affine3A::from_rotation_translation(turn, wrist - turn * old.wrist);
        let joints = Joints { shoulder, elbow, wrist, ..old.with_hand_moved(motion) };
        // The roll along the forearm is mended afterwards, apart.
        let arm = ArmAngles::of(&joints, self.up);
        let raised = Quat::from_rotation_arc(
            (old.elbow - old.shoulder).normalize_or(Vec3::Y),
            (elbow - shoulder).normalize_or(Vec3::Y),
        );
        Shape {
            shoulder,
            elbow,
            wrist,
            knuckle: joints.middle_knuckle(),
            sleeve_end: (shoulder + raised * self.sleeve_end.0, self.sleeve_end.1),
            gun,
            short: if has_shoulder { shoulder.distance(wrist) - upper_length - lower_length } else { -100.0 },
            rules: if self.is_shown {
                Anatomy { side, arm, digits: Vec::new() }.bounded(&rig.limits)
            } else {
                Vec::new()
            },
        }
    }
}
