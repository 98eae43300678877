//! Where a hand is on a prop.

use crate::math::{least_by, rotation_of, turn_between};
use crate::model::{NodeId, Pose, Posed, Rig, Side};
use glam::{Affine3A, Quat, Vec3};

/// A hand that has moved no further than this on a prop has kept its place.
pub const STILL_CM: f32 = 0.5;
pub const STILL_DEG: f32 = 10.0;

/// A hand as it would lie if what it holds were at idle.
#[derive(Debug, Clone, Copy)]
pub struct Placement {
    pub wrist: Vec3,
    /// The middle knuckle.
    pub knuckle: Vec3,
    pub turn: Quat,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Drift {
    /// Of the wrist.
    pub cm: f32,
    pub degrees: f32,
    /// Of the knuckles, which lie by the contact. A hand that only rocks on its grip keeps this small.
    pub knuckle_cm: f32,
}

impl Drift {
    /// Of a hand on a node, from one pose to another.
    pub fn between(poses: [&Posed; 2], side: Side, against: NodeId) -> Self {
        let [from, to] = poses.map(|posed| Placement::of(posed, side, against));
        to.drift_from(&from)
    }

    /// Up to 1, the hand has kept its place.
    pub fn size(&self) -> f32 {
        (self.cm / STILL_CM).max(self.degrees / STILL_DEG)
    }
}

impl Placement {
    pub fn of(posed: &Posed, side: Side, against: NodeId) -> Self {
        let (undo, joints) = (posed.carried(Some(against)).inverse(), &posed.joints[side]);
        Self {
            wrist: undo.transform_point3(joints.wrist),
            knuckle: undo.transform_point3(joints.middle_knuckle()),
            turn: rotation_of(undo.matrix3) * posed.rig.skeleton.turn(posed.pose, posed.rig.arms[side].hand),
        }
    }

    pub fn drift_from(&self, other: &Self) -> Drift {
        Drift {
            cm: self.wrist.distance(other.wrist),
            degrees: turn_between(self.turn, other.turn),
            knuckle_cm: self.knuckle.distance(other.knuckle),
        }
    }

    pub fn toward(&self, other: &Self, share: f32) -> Self {
        let (wrist, knuckle) = (self.wrist.lerp(other.wrist, share), self.knuckle.lerp(other.knuckle, share));
        Self { wrist, knuckle, turn: self.turn.slerp(other.turn, share) }
    }

    /// The rigid motion, in lab space, that brings a hand to this placement.
    pub fn motion_from(&self, posed: &Posed, side: Side, against: NodeId) -> Affine3A {
        let frame =
            |at: &Self| posed.carried(Some(against)) * Affine3A::from_rotation_translation(at.turn, at.wrist);
        frame(self) * frame(&Self::of(posed, side, against)).inverse()
    }
}

/// The node of the weapon or of a part on which a hand has the same place in both poses.
pub fn kept_on(rig: &Rig, side: Side, poses: [&Pose; 2]) -> Option<NodeId> {
    let (weapon, posed) = (rig.weapon.as_ref()?, poses.map(|pose| rig.posed(pose)));
    let is_kept = |&node: &NodeId| Drift::between(posed.each_ref(), side, node).size() <= 1.0;
    let mut nodes = [weapon.node].into_iter().chain(weapon.parts.iter().map(|part| part.nodes[0]));
    nodes.find(is_kept).filter(|_| posed.iter().all(|posed| posed.shown.0[side]))
}

/// The node that a hand keeps to best, from the first of these poses on. Of those that differ only by rounding, the
/// first counts.
pub fn kept_to_best(nodes: &[NodeId], side: Side, poses: &[Posed]) -> Option<NodeId> {
    let travel = |&node: &NodeId| {
        let first = Placement::of(&poses[0], side, node);
        poses
            .iter()
            .map(|posed| Placement::of(posed, side, node).drift_from(&first).size())
            .sum::<f32>()
            .round()
    };
    least_by(nodes.iter().copied(), travel)
}

/// A hand's place on a prop, and the shape of its fingers.
#[derive(Debug, Clone)]
pub struct GripPose {
    pub side: Side,
    pub node: NodeId,
    pub placement: Placement,
    tips: Vec<Vec3>,
}

impl GripPose {
    const SAME_CM: f32 = 1.0;

    pub fn of(posed: &Posed, side: Side, node: NodeId) -> Self {
        Self { side, node, placement: Placement::of(posed, side, node), tips: posed.tips_on_hand(side) }
    }

    fn tip_travels(&self, other: &Self) -> impl Iterator<Item = f32> {
        self.tips.iter().zip(&other.tips).map(|(own, other)| own.distance(*other))
    }

    /// The mean travel of the fingertips against the hand. No digit counts for more than the next, as one alone works
    /// a trigger or a catch, and does not let go.
    pub fn reshaped_cm(&self, other: &Self) -> f32 {
        let mut travels = Vec::from_iter(self.tip_travels(other));
        travels.sort_by(f32::total_cmp);
        if let [_, .., second, furthest] = &mut travels[..] {
            *furthest = *second;
        }
        travels.iter().sum::<f32>() / travels.len().max(1) as f32
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.side, self.node) == (other.side, other.node)
            && self.placement.drift_from(&other.placement).size() <= Self::SAME_CM / STILL_CM
            && self.tip_travels(other).sum::<f32>() <= Self::SAME_CM * self.tips.len() as f32
    }

    pub fn is_in(&self, rig: &Rig, pose: &Pose) -> bool {
        self.is_same(&Self::of(&rig.posed(pose), self.side, self.node))
    }

    /// The same in every clip that has this grip, whichever others are looked at. A part has one grip besides idle.
    pub fn id(&self, rig: &Rig) -> String {
        const CELL_CM: f32 = 4.0;
        let place = match rig.stances.iter().position(|stance| self.is_in(rig, &stance.idle)) {
            Some(0) => "idle".to_string(),
            Some(stance) => format!("idle{}", stance + 1),
            None if Some(self.node) != rig.weapon.as_ref().map(|weapon| weapon.node) => "held".to_string(),
            None => {
                let cell = ((self.placement.knuckle - rig.idle.at(self.node)) / CELL_CM).round().as_ivec3();
                format!("{},{},{}", cell.x, cell.y, cell.z)
            }
        };
        format!("hand_{}:{}:{place}", self.side, rig.skeleton.name(self.node))
    }
}
