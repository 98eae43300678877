//! Moving the weapon or an arm without the other, whichever hangs from which.

use super::Poser;
use crate::detect::{Trunk, uppers};
use crate::model::{NodeId, Pose, Rig, Side, Sides};
use glam::Affine3A;

/// A palm this near the weapon's outline is on it, or on the hand that is.
const AT_WEAPON_CM: f32 = 9.0;
/// The left hand is the firing one only if it is this far behind the right.
const BEHIND_CM: f32 = 5.0;

impl Rig {
    pub fn is_at_weapon(&self, pose: &Pose, side: Side) -> bool {
        let palm = self.arms[side].joints(pose).palm_centre();
        self.weapon.iter().flat_map(|weapon| weapon.outlines()).any(|(node, _, bounds)| {
            bounds.distance(self.moved_since_idle(pose, node).inverse().transform_point3(palm)) < AT_WEAPON_CM
        })
    }

    /// The rearmost hand that is on the weapon.
    pub fn firing_side(&self, pose: &Pose) -> Option<Side> {
        let posed = self.posed(pose);
        let ahead = |&side: &Side| {
            posed.joints[side].palm_centre().dot(posed.barrel()) - BEHIND_CM * side.sign() / 2.0
        };
        crate::math::least_by(posed.sides().filter(|&side| self.is_at_weapon(pose, side)), ahead)
    }

    /// The bone that a mend slides a shoulder with. A clavicle goes along, so that the skin round it keeps its shape.
    pub fn sliding_bone(&self, side: Side) -> Option<NodeId> {
        let carries = |bone: NodeId, side: Side| {
            self.arms.get(side).is_some_and(|arm| self.skeleton.is_under(arm.root(), bone))
        };
        let is_own = |&bone: &NodeId| self.skin.floats && carries(bone, side) && !carries(bone, side.other());
        let arm = self.arms.get(side).filter(|arm| arm.lower.is_some())?;
        Some(arm.clavicle.filter(is_own).unwrap_or(arm.root()))
            .filter(|&bone| !self.skeleton.nodes[bone].connected)
    }

    /// The bone to shift for a shoulder to slide. One on a whole body, or on connected bones, has none.
    pub fn sliding_shoulder(&self, side: Side) -> Option<NodeId> {
        let arm = &self.arms[side];
        let free =
            arm.clavicle.into_iter().chain([arm.root()]).find(|&bone| !self.skeleton.nodes[bone].connected);
        free.filter(|_| uppers(&self.arms).and_then(|uppers| Trunk::find(&self.skeleton, uppers)).is_none())
    }
}

impl Poser<'_> {
    pub fn move_weapon_alone(&mut self, motion: Affine3A) {
        let hands = Vec::from_iter(self.rig.arms.iter().map(|arm| (arm.hand, self.pose.nodes[arm.hand])));
        self.move_gun(motion, Sides::NONE);
        for (hand, matrix) in hands {
            if self.pose.nodes[hand] != matrix {
                self.place(hand, matrix);
            }
        }
    }

    /// Puts the weapon where the firing hand has it in `hold`.
    pub fn keep_weapon_in_hand(&mut self, hold: &Pose) {
        let rig = self.rig;
        if let (Some(side), Some(gun)) = (rig.firing_side(hold), rig.gun) {
            let since = |pose: &Pose, node| rig.moved_since_idle(pose, node);
            let hand = rig.arms[side].hand;
            let wanted = since(&self.pose, hand) * since(hold, hand).inverse() * since(hold, gun);
            self.move_weapon_alone(wanted * since(&self.pose, gun).inverse());
        }
    }
}
