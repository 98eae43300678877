//! The angles of shoulder, elbow, forearm and wrist.

use crate::body::Side;
use crate::math::{angle, atan2_deg, signed_angle, square_to, twist_deg, unit, wrap_deg};
use crate::rig::{Joints, Posed, Rig};
use crate::scene::{NodeId, Pose};
use glam::Vec3;

/// A straighter elbow has no plane to measure the forearm's rotation from.
pub const BENT_ELBOW_DEG: f32 = 20.0;

#[derive(Debug, Clone)]
pub struct ArmAngles {
    /// In cm.
    pub elbow_under_shoulder: f32,
    pub upper_arm_raised: f32,
    /// 0 is straight.
    pub elbow_bend: f32,
    /// Off the forearm's line, in any direction.
    pub wrist_bend: f32,
    /// Toward the palm; negative is extension.
    pub wrist_flexion: f32,
    /// Toward the thumb; negative is ulnar.
    pub wrist_radial: f32,
    /// Palm up; negative is pronation.
    pub forearm_rotation: Option<f32>,
    pub twist: Twist,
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
        Self::of(&posed.joints[side], twist(posed, side))
    }

    /// All but the twist follows from the joints alone.
    pub fn of(joints: &Joints, twist: Twist) -> Self {
        let (upper, forearm, hand) =
            (joints.elbow - joints.shoulder, joints.forearm_direction(), joints.hand_direction());
        let palmward = square_to(joints.palm_normal(), forearm);
        let thumbward = square_to(joints.across(), forearm);
        let elbow_bend = angle(upper, forearm);
        let rotation = || joints.side.sign() * signed_angle(square_to(-upper, forearm), thumbward, forearm);
        Self {
            elbow_under_shoulder: -upper.z,
            upper_arm_raised: angle(upper, Vec3::NEG_Z),
            elbow_bend,
            wrist_bend: angle(forearm, hand),
            wrist_flexion: atan2_deg(hand.dot(palmward), hand.dot(forearm)),
            wrist_radial: atan2_deg(hand.dot(square_to(thumbward, palmward)), hand.dot(forearm)),
            forearm_rotation: (elbow_bend >= BENT_ELBOW_DEG).then(rotation),
            twist,
        }
    }
}

fn twist(posed: &Posed, side: Side) -> Twist {
    let (rig, arm) = (posed.rig, &posed.rig.arms[side]);
    let at_rest = unit(rig.skeleton.rest.at(arm.hand) - rig.skeleton.rest.at(arm.lower));
    let turn = |pose: &Pose, bone: NodeId| rig.skeleton.turn(pose, bone);
    if arm.twists.is_empty() {
        let wrung = |pose: &Pose| arm.hand_roll(&rig.skeleton, pose);
        return Twist::AtWrist(wrap_deg(wrung(posed.pose) - wrung(&rig.idle)));
    }
    let twist_bones = arm.twists.iter().map(|&bone| (LinkEnd::TwistBone(bone), bone));
    let ends =
        [(LinkEnd::Elbow, arm.lower)].into_iter().chain(twist_bones).chain([(LinkEnd::Wrist, arm.hand)]);
    let mut before = turn(posed.pose, arm.upper);
    let link = |(end, bone)| {
        let axis =
            if end == LinkEnd::Elbow { before * at_rest } else { posed.joints[side].forearm_direction() };
        let previous = std::mem::replace(&mut before, turn(posed.pose, bone));
        Link { end, degrees: twist_deg(before * previous.conjugate(), axis) }
    };
    Twist::Shared(ends.map(link).collect())
}
