//! Moving a hand while the props stay.

use super::{Poser, about};
use crate::math::{rotation_of, shortest, unit};
use crate::model::{NodeId, Pose, Posed, Side};
use glam::{Affine3A, Quat, Vec3};

/// A hand's move in its own axes, so that it means the same in any pose.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct HandOffset {
    shift: Vec3,
    /// In radians, about the wrist.
    turn: Vec3,
}

impl HandOffset {
    pub fn of(posed: &Posed, side: Side, motion: Affine3A) -> Self {
        let (wrist, undo) = (posed.joints[side].wrist, axes_of(posed, side).conjugate());
        Self {
            shift: undo * (motion.transform_point3(wrist) - wrist),
            turn: undo * shortest(rotation_of(motion.matrix3)),
        }
    }

    pub fn motion(&self, posed: &Posed, side: Side) -> Affine3A {
        let axes = axes_of(posed, side);
        Affine3A::from_translation(axes * self.shift)
            * about(posed.joints[side].wrist, Quat::from_scaled_axis(axes * self.turn))
    }

    pub fn toward(&self, other: &Self, share: f32) -> Self {
        Self { shift: self.shift.lerp(other.shift, share), turn: self.turn.lerp(other.turn, share) }
    }

    pub fn plus(&self, other: &Self, share: f32) -> Self {
        Self { shift: self.shift + other.shift * share, turn: self.turn + other.turn * share }
    }

    /// About how far it takes the palm.
    pub fn cm(&self) -> f32 {
        self.shift.length() + 3.0 * self.turn.length()
    }
}

fn axes_of(posed: &Posed, side: Side) -> Quat {
    posed.rig.skeleton.turn(posed.pose, posed.rig.arms[side].hand)
}

impl Poser<'_> {
    /// Moves a hand rigidly. An arm that is too short slides its shoulder, and uses up that much slack.
    pub fn move_hand(&mut self, side: Side, motion: impl FnOnce(&Posed) -> Affine3A) {
        const BENT: f32 = 0.998;
        let (rig, arm) = (self.rig, &self.rig.arms[side]);
        let posed = rig.posed(&self.pose);
        let (motion, hand) = (motion(&posed), posed.joints[side]);
        if !posed.shown.0[side] || HandOffset::of(&posed, side, motion).cm() < 0.002 {
            return;
        }
        drop(posed);
        let (target, line) =
            (motion * self.pose.nodes[arm.hand], motion.transform_point3(hand.wrist) - hand.shoulder);
        let short = line.length() - (BENT * arm.reach(&self.pose)).max(hand.wrist.distance(hand.shoulder));
        let slide_cm = short.min(self.slack_cm[side]);
        if let Some(bone) = rig.sliding_bone(side).filter(|_| arm.upper.is_some() && slide_cm > 0.0) {
            self.carry_alone(bone, Affine3A::from_translation(unit(line) * slide_cm));
            self.slack_cm[side] -= slide_cm;
        }
        self.place_arm_alone(side, target, None);
    }

    /// Goes a share of the way to another pose. Hands and props go straight, so that holds are kept.
    pub fn blend(&mut self, other: &Pose, share: f32) {
        let (rig, from) = (self.rig, self.pose.clone());
        let straight = |node: NodeId| {
            let turn =
                rotation_of(other.nodes[node].matrix3) * rotation_of(from.nodes[node].matrix3).conjugate();
            let turned = about(from.at(node), Quat::from_scaled_axis(shortest(turn) * share));
            Affine3A::from_translation((other.at(node) - from.at(node)) * share) * turned * from.nodes[node]
        };
        self.pose = Pose { nodes: from.toward(other, share, &rig.skeleton).nodes, ..from.clone() };
        rig.weapon_nodes().into_iter().for_each(|node| self.place(node, straight(node)));
        for arm in rig.arms.iter() {
            self.move_hand(arm.side, |posed| straight(arm.hand) * posed.pose.nodes[arm.hand].inverse());
        }
    }
}
