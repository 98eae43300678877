//! How a correction moves a rig's bones.

use super::correction::{Correction, Dof, Group, ROLL, SHIFT, SWING, TURN, TWIST};
use super::{Gradient, Poser, about};
use crate::ik::TwoBone;
use crate::math::{frame_along, rotation_of, share_along, square_or_any, twist_deg, unit};
use crate::model::{Arm, BySide, Digit, DigitJoints, Joints, NodeId, Pose, Rig, Side};
use glam::{Affine3A, EulerRot, Quat, Vec3};

/// Nodes that move as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Props,
    Shoulder(Side),
    UpperArm(Side),
    Forearm(Side),
    Twist(Side, NodeId),
    Hand(Side),
    Phalanx(Side, Digit, usize),
}

impl Link {
    pub fn side(self) -> Option<Side> {
        match self {
            Self::Props => None,
            Self::Shoulder(side) | Self::UpperArm(side) | Self::Forearm(side) | Self::Hand(side) => {
                Some(side)
            }
            Self::Twist(side, _) | Self::Phalanx(side, ..) => Some(side),
        }
    }

    pub fn is_moved_by(self, dof: Dof) -> bool {
        match (dof.group(), self) {
            (Group::Props, Self::Shoulder(_)) => false,
            (Group::Props, _) => SHIFT.contains(&dof.slot()),
            (group, _) if group.side() != self.side() => false,
            (Group::Arm(_), Self::Shoulder(_)) => SHIFT.contains(&dof.slot()),
            (Group::Arm(_), Self::UpperArm(_)) => dof.slot() <= SWING,
            (Group::Arm(_), Self::Forearm(_)) => dof.slot() <= ROLL,
            (Group::Arm(_), link) => matches!(link, Self::Twist(..)),
            (Group::Wrist(_), link) => !matches!(link, Self::Shoulder(_)),
            (Group::Digit(_, digit), Self::Phalanx(_, own, joint)) => digit == own && dof.slot() / 2 <= joint,
            (Group::Digit(..), _) => false,
        }
    }
}

pub struct Linkage<'a> {
    pub rig: &'a Rig,
    pub links: Vec<Link>,
    /// For each node, its place in `links`, if it moves at all.
    of_node: Vec<Option<usize>>,
    /// In each bone's own axes, so that a steady correction stays steady while the digit moves.
    hinges: BySide<Hinges>,
}

/// The axis that each joint of each digit curls about.
type Hinges = [[Vec3; 3]; 5];

fn hinges_at_idle(rig: &Rig, arm: &Arm) -> Hinges {
    let hand = arm.joints(&rig.idle);
    let hinge = |digit: Digit, joint: usize| match hand.digits[digit as usize] {
        Some(own) if digit == Digit::Thumb && joint < arm.thumb().map_or(0, |thumb| thumb.joints.len()) => {
            own.direction(joint).cross(hand.palm_normal() - hand.across())
        }
        _ => hand.across() * hand.side.sign(),
    };
    let hinges = Digit::ALL.map(|digit| [0, 1, 2].map(|joint| hinge(digit, joint)));
    turned(arm, hinges, |bone| rig.skeleton.turn(&rig.idle, bone).conjugate())
}

fn turned(arm: &Arm, mut hinges: Hinges, turn: impl Fn(NodeId) -> Quat) -> Hinges {
    for digit in &arm.digits {
        hinges[digit.digit as usize]
            .iter_mut()
            .zip(&digit.joints)
            .for_each(|(hinge, &bone)| *hinge = turn(bone) * *hinge);
    }
    hinges
}

impl<'a> Linkage<'a> {
    /// The props' place in `links`.
    pub const PROPS: usize = 0;

    pub fn new(rig: &'a Rig) -> Self {
        let mut heads = Vec::from_iter(rig.weapon_nodes().into_iter().map(|node| (node, Link::Props)));
        for arm in rig.arms.iter() {
            let side = arm.side;
            heads.extend(
                rig.sliding_bone(side).filter(|&bone| bone != arm.root()).map(|b| (b, Link::Shoulder(side))),
            );
            heads.extend(arm.upper.map(|bone| (bone, Link::UpperArm(side))));
            heads.extend(arm.above_wrist().map(|bone| (bone, Link::Forearm(side))));
            heads.extend(arm.twists.iter().map(|&bone| (bone, Link::Twist(side, bone))));
            heads.push((arm.hand, Link::Hand(side)));
            for digit in &arm.digits {
                heads.extend(
                    (0..).zip(&digit.joints).map(|(at, &bone)| (bone, Link::Phalanx(side, digit.digit, at))),
                );
            }
        }
        let mut links = vec![Link::Props];
        links.extend(heads.iter().map(|&(_, link)| link).filter(|&link| link != Link::Props));
        let of_node = |node: NodeId| {
            let is_head = |above| heads.iter().find(|&&(head, _)| head == above);
            let (_, link) = rig.skeleton.attachment(node).find_map(is_head)?;
            links.iter().position(|own| own == link)
        };
        Self {
            rig,
            of_node: rig.skeleton.ids().map(of_node).collect(),
            links,
            hinges: rig.arms.map(|arm| hinges_at_idle(rig, arm)),
        }
    }

    pub fn link_of(&self, node: NodeId) -> Option<usize> {
        self.of_node[node]
    }

    pub fn moves(&self, dof: Dof, node: NodeId) -> bool {
        self.of_node[node].is_some_and(|link| self.links[link].is_moved_by(dof))
    }

    /// Whether the rig has the bones for it.
    pub fn has(&self, dof: Dof) -> bool {
        let rig = self.rig;
        // A hand cannot move on a prop that is skinned to it, and a forearm that ends in digits has no wrist.
        let is_free = |arm: &Arm| {
            let carries = rig.weapon.iter().flat_map(|weapon| &weapon.carriers).any(|&node| node == arm.hand);
            arm.lower != Some(arm.hand) && !carries
        };
        match (dof.group(), dof.group().side().and_then(|side| rig.arms.get(side))) {
            (Group::Props, _) => {
                dof.is_shift()
                    && rig.weapon.is_some()
                    && rig.arms.iter().all(|arm| arm.lower != Some(arm.hand))
            }
            (_, None) => false,
            (Group::Arm(side), Some(arm)) => {
                arm.above_wrist().is_some()
                    && match dof.slot() {
                        SWING => arm.upper.is_some(),
                        ROLL => true,
                        TWIST => !arm.twists.is_empty(),
                        _ => rig.sliding_bone(side).is_some(),
                    }
            }
            (Group::Wrist(_), Some(arm)) => is_free(arm),
            (Group::Digit(_, digit), Some(arm)) => {
                arm.digits.iter().any(|own| own.digit == digit && dof.slot() / 2 < own.joints.len())
            }
        }
    }

    pub fn around<'b>(&'b self, pose: &'b Pose) -> Base<'b> {
        let poser = Poser::new(self.rig, pose);
        let arm = |arm: &Arm| BaseArm {
            joints: arm.joints(pose),
            axes: self.rig.skeleton.turn(pose, arm.hand),
            hinge: poser.hinge(arm),
            knuckles: turned(arm, self.hinges[arm.side], |bone| self.rig.skeleton.turn(pose, bone)),
            is_shown: self.rig.shows_arm(pose, arm.side),
        };
        Base { linkage: self, pose, arms: self.rig.arms.map(arm) }
    }
}

/// A pose that corrections are made to.
pub struct Base<'a> {
    pub linkage: &'a Linkage<'a>,
    pose: &'a Pose,
    arms: BySide<BaseArm>,
}

struct BaseArm {
    joints: Joints,
    axes: Quat,
    hinge: Vec3,
    knuckles: Hinges,
    is_shown: bool,
}

/// The motions of one arm's large parts.
#[derive(Clone, Copy, Default)]
struct Limbs {
    shoulder: Affine3A,
    upper: Affine3A,
    /// Before any roll.
    lower: Affine3A,
    hand: Affine3A,
    /// The roll that the hand has gained on the forearm, in degrees.
    gained: f32,
}

impl Base<'_> {
    /// A hand goes where it is asked to, even beyond the arm's reach, so that it depends on no arm.
    pub fn motions(&self, correction: &Correction) -> Vec<Affine3A> {
        self.motions_of(correction, false)
    }

    /// With each hand on its arm.
    pub fn corrected(&self, correction: &Correction) -> Pose {
        self.moved_by(&self.motions_of(correction, true))
    }

    pub fn moved_by(&self, motions: &[Affine3A]) -> Pose {
        let mut pose = self.pose.clone();
        for (matrix, link) in pose.nodes.iter_mut().zip(&self.linkage.of_node) {
            link.iter().for_each(|&link| *matrix = motions[link] * *matrix);
        }
        pose
    }

    /// Shoulder to wrist with the arm straight.
    pub fn reach(&self, side: Side) -> f32 {
        let Joints { shoulder, elbow, wrist, .. } = self.arms[side].joints;
        shoulder.distance(elbow) + elbow.distance(wrist)
    }

    /// For the far end of each bone of each digit: the cm that it goes along each axis, for a degree at each joint.
    pub fn digit_travel(&self) -> Vec<(Group, [Gradient; 3])> {
        let of_bone = |arm: &BaseArm, digit: &DigitJoints, bone: usize| {
            let group = Group::Digit(arm.joints.side, digit.digit);
            let of_dof = |dof: Dof| {
                let (joint, way) = (dof.slot() / 2, dof.slot() % 2);
                let lever = digit.points[bone + 1] - digit.points[joint];
                (dof, arm.axes_of(digit, joint)[way].cross(lever) * 1f32.to_radians())
            };
            let slopes = Vec::from_iter(group.dofs().take(2 * (bone + 1)).map(of_dof));
            (group, [0, 1, 2].map(|axis| slopes.iter().map(|&(dof, cm)| (dof, cm[axis])).collect()))
        };
        let digits = self.arms.iter().flat_map(|arm| arm.joints.digits().map(move |digit| (arm, digit)));
        digits.flat_map(|(arm, digit)| (0..digit.bones).map(move |bone| of_bone(arm, digit, bone))).collect()
    }

    fn motions_of(&self, correction: &Correction, keeps_length: bool) -> Vec<Affine3A> {
        let limbs = self.arms.map(|arm| arm.limbs(correction, keeps_length));
        let elbow_share = self.linkage.rig.limits.arm.forearm_elbow_share;
        let mut above = Affine3A::IDENTITY;
        let motion = |&link: &Link| {
            let Some(side) = link.side() else {
                return Affine3A::from_translation(correction.shift(Group::Props));
            };
            let (arm, limbs, own) = (&self.arms[side], &limbs[side], correction.of(Group::Arm(side)));
            let Joints { elbow, wrist, .. } = arm.joints;
            let rolled = |degrees: f32| {
                let axis = (wrist - elbow).normalize_or(Vec3::Y);
                limbs.lower * about(elbow, Quat::from_axis_angle(axis, (degrees + own[ROLL]).to_radians()))
            };
            match link {
                _ if !arm.is_shown => Affine3A::IDENTITY,
                Link::Props | Link::Shoulder(_) => limbs.shoulder,
                Link::UpperArm(_) => limbs.upper,
                Link::Forearm(_) if self.linkage.rig.arms[side].twists.is_empty() => rolled(limbs.gained),
                Link::Forearm(_) => rolled(limbs.gained * elbow_share),
                Link::Twist(_, bone) => {
                    let along = share_along(self.pose.at(bone), elbow, wrist);
                    rolled(limbs.gained * (elbow_share + (1.0 - elbow_share) * along) + own[TWIST] * along)
                }
                Link::Hand(_) => limbs.hand,
                Link::Phalanx(_, digit, joint) => {
                    let bend = arm.bend(digit, joint, correction.of(Group::Digit(side, digit)));
                    above = if joint == 0 { limbs.hand } else { above } * bend;
                    above
                }
            }
        };
        self.linkage.links.iter().map(motion).collect()
    }
}

impl BaseArm {
    fn limbs(&self, correction: &Correction, keeps_length: bool) -> Limbs {
        let (joints, side) = (&self.joints, self.joints.side);
        let (own, of_wrist) = (correction.of(Group::Arm(side)), correction.of(Group::Wrist(side)));
        let (slide, of_props) = (correction.shift(Group::Arm(side)), correction.shift(Group::Props));
        if own[..=SWING].iter().chain(of_wrist).all(|&value| value == 0.0) && of_props == Vec3::ZERO {
            return Limbs::default();
        }
        let [x, y, z] = [0, 1, 2].map(|axis| of_wrist[TURN.start + axis].to_radians());
        let turn = self.axes * Quat::from_euler(EulerRot::XYZ, x, y, z) * self.axes.conjugate();
        let shift = self.axes * correction.shift(Group::Wrist(side)) + of_props;
        let mut hand = Affine3A::from_translation(shift) * about(joints.wrist, turn);
        let target = hand.transform_point3(joints.wrist);
        let onto =
            |from: Vec3, to: Vec3, turn: Quat| Affine3A::from_rotation_translation(turn, to - turn * from);
        let (upper, lower) = if joints.shoulder == joints.elbow {
            // With no upper arm, the forearm follows the wrist and the slide aims it.
            let [from, to] =
                [Vec3::ZERO, slide].map(|by| (joints.elbow + by - joints.wrist).normalize_or(Vec3::NEG_Y));
            (Affine3A::IDENTITY, onto(joints.wrist, target, Quat::from_rotation_arc(from, to)))
        } else {
            let shoulder = joints.shoulder + slide;
            let [line, new_line] =
                [joints.wrist - joints.shoulder, target - shoulder].map(|way| way.normalize_or(Vec3::Y));
            let swung = Quat::from_axis_angle(new_line, own[SWING].to_radians())
                * Quat::from_rotation_arc(line, new_line);
            let bend = square_or_any(swung * line.cross(self.hinge), new_line);
            let (old_upper, old_lower) = (joints.elbow - joints.shoulder, joints.wrist - joints.elbow);
            let (upper_length, lower_length) = (old_upper.length(), old_lower.length());
            let reached =
                TwoBone { shoulder, target, pole: shoulder + bend * 100.0, upper_length, lower_length }
                    .solve();
            if keeps_length {
                hand.translation += glam::Vec3A::from(reached.wrist - target);
            }
            let aimed = |old: Vec3, new: Vec3| {
                frame_along(new, bend.cross(new_line)) * frame_along(old, self.hinge).conjugate()
            };
            (
                onto(joints.shoulder, shoulder, aimed(old_upper, reached.elbow - shoulder)),
                onto(joints.elbow, reached.elbow, aimed(old_lower, reached.wrist - reached.elbow)),
            )
        };
        let gained =
            twist_deg(rotation_of(lower.matrix3).conjugate() * turn, unit(joints.wrist - joints.elbow));
        Limbs { shoulder: Affine3A::from_translation(slide), upper, lower, hand, gained }
    }

    /// A positive curl closes the digit.
    fn bend(&self, digit: Digit, joint: usize, values: &[f32]) -> Affine3A {
        let (hand, [curl, sideways]) =
            (&self.joints, [0, 1].map(|slot| values[2 * joint + slot].to_radians()));
        let Some(own) = hand.digits[digit as usize].filter(|_| [curl, sideways] != [0.0; 2]) else {
            return Affine3A::IDENTITY;
        };
        let [hinge, across] = self.axes_of(&own, joint);
        about(own.points[joint], Quat::from_axis_angle(across, sideways) * Quat::from_axis_angle(hinge, curl))
    }

    /// What a joint curls about, and what it bends sideways about.
    fn axes_of(&self, digit: &DigitJoints, joint: usize) -> [Vec3; 2] {
        let along = digit.direction(joint).normalize_or(Vec3::Y);
        let hinge = square_or_any(self.knuckles[digit.digit as usize][joint], along);
        [hinge, hinge.cross(along)]
    }
}
