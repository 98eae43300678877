//! The angles of shoulder, elbow, forearm and wrist.

use crate::math::{angle, atan2_deg, signed_angle, square_to, twist_deg, unit, wrap_deg};
use crate::model::{Joints, Limb, NodeId, Pose, Posed, Rig, Side};
use glam::Vec3;

/// A straighter elbow has no plane to measure the forearm's rotation from.
pub const BENT_ELBOW_DEG: f32 = 20.0;

/// Each is there if the arm has the bones for it.
#[derive(Debug, Clone)]
pub struct ArmAngles {
    /// In cm, along the camera's up.
    pub elbow_under_shoulder: Option<f32>,
    pub upper_arm_raised: Option<f32>,
    /// 0 is straight.
    pub elbow_bend: Option<f32>,
    /// Off the forearm's line, in any direction.
    pub wrist_bend: Option<f32>,
    /// Toward the palm; negative is extension.
    pub wrist_flexion: Option<f32>,
    /// Toward the thumb; negative is ulnar.
    pub wrist_radial: Option<f32>,
    /// Palm up; negative is pronation.
    pub forearm_rotation: Option<f32>,
    pub twist: Option<Twist>,
}

/// The hand's roll about the forearm, as the skin has to take it.
#[derive(Debug, Clone)]
pub enum Twist {
    /// With no twist bones: how far the wrist is wrung either way, compared with idle.
    AtWrist(f32),
    Shared(Vec<Link>),
}

/// The roll between one bone along the forearm and the one before it.
#[derive(Debug, Clone, Copy)]
pub struct Link {
    pub end: LinkEnd,
    pub degrees: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkEnd {
    Elbow,
    TwistBone(NodeId),
    Wrist,
}

impl LinkEnd {
    pub fn name(self, rig: &Rig) -> &str {
        match self {
            Self::Elbow => "elbow",
            Self::TwistBone(bone) => rig.skeleton.name(bone),
            Self::Wrist => "wrist",
        }
    }
}

impl ArmAngles {
    pub fn measure(posed: &Posed, side: Side) -> Self {
        Self { twist: twist(posed, side), ..Self::of(&posed.joints[side], posed.eye().up()) }
    }

    /// All but the twist, which the joints alone do not show.
    pub fn of(joints: &Joints, up: Vec3) -> Self {
        let (forearm, hand) = (joints.forearm_direction(), joints.hand_direction());
        let upper = (joints.top == Limb::UpperArm).then(|| joints.elbow - joints.shoulder);
        let palmward = square_to(joints.palm_normal(), forearm);
        let thumbward = square_to(joints.across(), forearm);
        let toward = |way: Vec3| {
            (joints.has_wrist && joints.has_palm_side).then(|| atan2_deg(hand.dot(way), hand.dot(forearm)))
        };
        Self {
            elbow_under_shoulder: upper.map(|upper| -upper.dot(up)),
            upper_arm_raised: upper.map(|upper| angle(upper, -up)),
            elbow_bend: upper.map(|upper| angle(upper, forearm)),
            wrist_bend: joints.has_wrist.then(|| angle(forearm, hand)),
            wrist_flexion: toward(palmward),
            wrist_radial: toward(square_to(thumbward, palmward)),
            forearm_rotation: forearm_rotation(joints, BENT_ELBOW_DEG),
            twist: None,
        }
    }
}

/// Palm up from the elbow's plane, if that is bent this far.
pub fn forearm_rotation(joints: &Joints, least_bend_deg: f32) -> Option<f32> {
    let (upper, forearm) = (joints.elbow - joints.shoulder, joints.forearm_direction());
    let is_told =
        joints.top == Limb::UpperArm && joints.has_palm_side && angle(upper, forearm) >= least_bend_deg;
    let [inward, thumbward] = [-upper, joints.across()].map(|way| square_to(way, forearm));
    is_told.then(|| joints.side.sign() * signed_angle(inward, thumbward, forearm))
}

fn twist(posed: &Posed, side: Side) -> Option<Twist> {
    let (rig, arm) = (posed.rig, &posed.rig.arms[side]);
    let (lower, neutral) = (arm.above_wrist()?, &rig.skeleton.neutral);
    let at_rest = unit(neutral.at(arm.hand) - neutral.at(lower));
    let turn = |bone: NodeId| rig.skeleton.turn(posed.pose, bone);
    if arm.twists.is_empty() {
        let wrung = |pose: &Pose| arm.hand_roll(&rig.skeleton, pose);
        return Some(Twist::AtWrist(wrap_deg(
            wrung(posed.pose) - wrung(&rig.stances[posed.pose.stance].idle),
        )));
    }
    let twist_bones = arm.twists.iter().map(|&bone| (LinkEnd::TwistBone(bone), bone));
    let ends = [(LinkEnd::Elbow, lower)].into_iter().chain(twist_bones).chain([(LinkEnd::Wrist, arm.hand)]);
    let mut before = turn(arm.root());
    let link = |(end, bone)| {
        let axis =
            if end == LinkEnd::Elbow { before * at_rest } else { posed.joints[side].forearm_direction() };
        let previous = std::mem::replace(&mut before, turn(bone));
        Link { end, degrees: twist_deg(before * previous.conjugate(), axis) }
    };
    Some(Twist::Shared(ends.map(link).collect()))
}
