//! One arm's bones. It has a hand or a forearm's end, and whatever else the rig gives it.

use super::{BySide, Digit, DigitJoints, Joints, Limb, NodeId, Pose, Side, Skeleton};
use crate::Result;
use crate::error::refuse;
use crate::math::{twist_deg, unit};
use glam::{Quat, Vec3};

/// One or two.
pub type Arms = BySide<Arm>;

impl Arms {
    /// The right arm, or the only one.
    pub fn main(&self) -> &Arm {
        self.iter().next_back().expect("a rig has an arm")
    }
}

#[derive(Debug, Clone)]
pub struct DigitBones {
    pub digit: Digit,
    /// One to three.
    pub joints: Vec<NodeId>,
    /// In the last bone's own space.
    pub tip: Vec3,
}

impl DigitBones {
    pub fn new(digit: Digit, joints: Vec<NodeId>) -> Self {
        Self { digit, joints, tip: Vec3::ZERO }
    }

    pub fn last(&self) -> NodeId {
        self.joints[self.joints.len() - 1]
    }
}

/// What stands for the knuckles of a hand with fewer than two fingers. It is in the hand bone's own space.
#[derive(Debug, Clone, Copy)]
pub struct RigidPalm {
    /// The one nearest the thumb, and the one furthest from it.
    pub knuckles: [Vec3; 2],
    /// Without a thumb's bone, the two may be the wrong way round.
    pub has_thumb_side: bool,
}

#[derive(Debug, Clone)]
pub struct Arm {
    pub side: Side,
    pub clavicle: Option<NodeId>,
    pub upper: Option<NodeId>,
    pub lower: Option<NodeId>,
    /// The bone that carries the palm. With no wrist bone it is the forearm's.
    pub hand: NodeId,
    /// In that bone's own space.
    pub wrist: Vec3,
    /// The forearm's twist bones, from elbow to wrist.
    pub twists: Vec<NodeId>,
    /// Up to five, from the thumb outward.
    pub digits: Vec<DigitBones>,
    pub palm: Option<RigidPalm>,
}

impl Arm {
    /// From a grown person's shoulder to the wrist, in lengths of a forearm and of a palm.
    const REACH_IN_FOREARMS: f32 = 2.1;
    const REACH_IN_PALMS: f32 = 6.0;

    pub fn of_hand(side: Side, hand: NodeId, digits: Vec<DigitBones>) -> Self {
        let (wrist, twists) = (Vec3::ZERO, Vec::new());
        Self { side, clavicle: None, upper: None, lower: None, hand, wrist, twists, digits, palm: None }
    }

    pub fn new(side: Side, [upper, lower, hand]: [NodeId; 3], digits: Vec<DigitBones>) -> Self {
        Self { upper: Some(upper), lower: Some(lower), ..Self::of_hand(side, hand, digits) }
    }

    /// The topmost of upper arm, forearm and hand.
    pub fn root(&self) -> NodeId {
        self.upper.or(self.lower).unwrap_or(self.hand)
    }

    /// The forearm, if the wrist bends against it.
    pub fn above_wrist(&self) -> Option<NodeId> {
        self.lower.filter(|&lower| lower != self.hand)
    }

    /// Upper arm, forearm and hand, if each has a bone of its own.
    pub fn chain(&self) -> Option<[NodeId; 3]> {
        Some([self.upper?, self.above_wrist()?, self.hand])
    }

    pub fn thumb(&self) -> Option<&DigitBones> {
        self.digits.first().filter(|digit| digit.digit == Digit::Thumb)
    }

    pub fn fingers(&self) -> &[DigitBones] {
        &self.digits[usize::from(self.thumb().is_some())..]
    }

    /// Each segment, with the bone that moves it.
    pub fn bones(&self) -> impl Iterator<Item = (Limb, NodeId)> {
        let phalanges = self.digits.iter().flat_map(|digit| {
            (0..).zip(&digit.joints).map(|(joint, &bone)| (Limb::Phalanx(digit.digit, joint), bone))
        });
        [(Limb::UpperArm, self.upper), (Limb::Forearm, self.lower), (Limb::Palm, Some(self.hand))]
            .into_iter()
            .filter_map(|(limb, bone)| Some((limb, bone?)))
            .chain(phalanges)
    }

    pub fn bone_of(&self, limb: Limb) -> Option<NodeId> {
        self.bones().find(|(each, _)| *each == limb).map(|(_, bone)| bone)
    }

    /// Whether no bone of its digit lies beyond it.
    pub fn is_last_phalanx(&self, limb: Limb) -> bool {
        matches!(limb, Limb::Phalanx(digit, bone) if self.bone_of(Limb::Phalanx(digit, bone + 1)).is_none())
    }

    pub fn roles(&self) -> Vec<(String, NodeId)> {
        let side = self.side;
        let role = |limb: Limb| match limb {
            Limb::UpperArm => format!("upperarm_{side}"),
            Limb::Forearm => format!("lowerarm_{side}"),
            Limb::Palm => format!("hand_{side}"),
            Limb::Phalanx(digit, joint) => digit.role(joint.into(), side),
        };
        let limbs = self.bones().filter(|&(limb, bone)| limb != Limb::Palm || Some(bone) != self.lower);
        // Unreal counts twist bones from the wrist.
        let twists = (1..).zip(self.twists.iter().rev());
        let twists = twists.map(|(number, &bone)| (format!("lowerarm_twist_{number:02}_{side}"), bone));
        let clavicle = self.clavicle.map(|bone| (format!("clavicle_{side}"), bone));
        clavicle.into_iter().chain(limbs.map(|(limb, bone)| (role(limb), bone))).chain(twists).collect()
    }

    #[inline]
    pub fn wrist_in(&self, pose: &Pose) -> Vec3 {
        pose.nodes[self.hand].transform_point3(self.wrist)
    }

    /// Shoulder to wrist, with the arm straight. For part of an arm, that of a whole one of its size.
    pub fn reach(&self, pose: &Pose) -> f32 {
        let joints = self.joints(pose);
        let forearm = joints.elbow.distance(joints.wrist);
        match joints.top {
            Limb::UpperArm => joints.shoulder.distance(joints.elbow) + forearm,
            Limb::Forearm => Self::REACH_IN_FOREARMS * forearm,
            _ => Self::REACH_IN_PALMS * joints.wrist.distance(joints.middle_knuckle()),
        }
    }

    /// The hand's roll on the forearm. With no twist bones it is taken from a straight wrist, so that bending one
    /// that is bent at rest is no roll.
    pub fn hand_roll(&self, skeleton: &Skeleton, pose: &Pose) -> f32 {
        let (neutral, Some(lower)) = (&skeleton.neutral, self.above_wrist()) else { return 0.0 };
        let forearm = unit(neutral.at(self.hand) - neutral.at(lower));
        let hand = if self.twists.is_empty() {
            let middle = self.digits.get(self.digits.len() / 2).filter(|_| self.palm.is_none());
            let knuckle =
                middle.map_or_else(|| self.joints(neutral).middle_knuckle(), |d| neutral.at(d.joints[0]));
            unit(knuckle - neutral.at(self.hand))
        } else {
            forearm
        };
        let since_rest = skeleton.turn(pose, lower).conjugate() * skeleton.turn(pose, self.hand);
        twist_deg(since_rest * Quat::from_rotation_arc(forearm, hand), forearm)
    }

    /// Refuses a limb of no length, which has no direction to measure.
    pub fn validate(&self, skeleton: &Skeleton, pose: &Pose) -> Result<()> {
        let knuckles: Vec<_> = self.fingers().iter().map(|finger| finger.joints[0]).collect();
        let (first, last) =
            (knuckles.first().copied(), knuckles.last().copied().filter(|_| knuckles.len() > 1));
        let limbs = [
            [self.upper, self.lower],
            [self.above_wrist(), Some(self.hand)],
            [Some(self.hand), first],
            [first, last],
        ];
        let limbs = limbs.into_iter().filter_map(|[from, to]| Some([from?, to?]));
        let phalanges =
            self.digits.iter().flat_map(|digit| digit.joints.windows(2).map(|pair| [pair[0], pair[1]]));
        let shortest = 1e-4 * self.reach(pose);
        for [from, to] in limbs.chain(phalanges) {
            if pose.at(from).distance(pose.at(to)) <= shortest {
                refuse!(
                    "'{}' and '{}' start at the same point, so the limb between them has no length. Check for a \
                     scale of 0, or correct the rig's 'bones'.",
                    skeleton.name(from),
                    skeleton.name(to)
                );
            }
        }
        Ok(())
    }

    pub fn joints(&self, pose: &Pose) -> Joints {
        let mut digits = [None; 5];
        for digit in &self.digits {
            let mut points = [pose.nodes[digit.last()].transform_point3(digit.tip); 4];
            points.iter_mut().zip(&digit.joints).for_each(|(point, &bone)| *point = pose.at(bone));
            digits[digit.digit as usize] =
                Some(DigitJoints { digit: digit.digit, points, bones: digit.joints.len() });
        }
        let wrist = self.wrist_in(pose);
        let [first, last] = match self.palm {
            Some(palm) => palm.knuckles.map(|knuckle| pose.nodes[self.hand].transform_point3(knuckle)),
            None => [self.fingers().first(), self.fingers().last()]
                .map(|finger| finger.map_or(wrist, |finger| pose.at(finger.joints[0]))),
        };
        let middle = digits[Digit::Middle as usize].filter(|_| self.palm.is_none());
        let elbow = self.lower.map_or(wrist, |lower| pose.at(lower));
        Joints {
            side: self.side,
            shoulder: self.upper.map_or(elbow, |upper| pose.at(upper)),
            elbow,
            wrist,
            knuckles: [first, middle.map_or(first.midpoint(last), |middle| middle.points[0]), last],
            digits,
            top: self.bones().next().map_or(Limb::Palm, |(limb, _)| limb),
            has_wrist: self.above_wrist().is_some(),
            has_palm_side: self.palm.is_none_or(|palm| palm.has_thumb_side),
        }
    }
}
