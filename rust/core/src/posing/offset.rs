//! Differences between two poses, node by node.

use super::Poser;
use crate::math::{inverse_of, rotation_of, shortest};
use crate::model::{NodeId, Pose, Rig};
use glam::{Mat3A, Quat, Vec3, Vec3A};
use std::ops::{Add, Mul};

/// A difference between two transforms of a node under its parent.
#[derive(Debug, Clone, Copy, Default)]
pub struct Offset {
    shift: Vec3,
    /// In radians.
    turn: Vec3,
}

impl Offset {
    /// A rotation counts as the travel of a point this far from the joint.
    const LEVER_CM: f32 = 12.0;

    /// What takes a node from one pose to another.
    pub fn between(rig: &Rig, node: NodeId, from: &Pose, to: &Pose) -> Self {
        let [from, to] = [from, to].map(|pose| pose.local(&rig.skeleton, node));
        let turn = shortest(rotation_of(to.matrix3) * rotation_of(from.matrix3).conjugate());
        Self { shift: (to.translation - from.translation).into(), turn }
    }

    pub fn of_each(rig: &Rig, nodes: &[NodeId], from: &Pose, to: &Pose) -> Vec<(NodeId, Self)> {
        nodes.iter().map(|&node| (node, Self::between(rig, node, from, to))).collect()
    }

    pub fn cm(&self, rig: &Rig, node: NodeId) -> f32 {
        let unit = rig.skeleton.nodes[node].parent.map_or(1.0, |parent| rig.idle.size(parent));
        self.shift.length() * unit + self.turn.length() * Self::LEVER_CM
    }
}

impl Add for Offset {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { shift: self.shift + other.shift, turn: self.turn + other.turn }
    }
}

impl Mul<f32> for Offset {
    type Output = Self;

    fn mul(self, share: f32) -> Self {
        Self { shift: self.shift * share, turn: self.turn * share }
    }
}

impl Poser<'_> {
    /// Adds a share of an offset to each node's own transform.
    pub fn offset(&mut self, offsets: &[(NodeId, Offset)], share: f32) {
        const ROUNDING_CM: f32 = 5e-4;
        let (rig, before) = (self.rig, self.pose.clone());
        let mut offsets = Vec::from_iter(offsets.iter().map(|&(node, offset)| (node, offset * share)));
        offsets.retain(|(node, offset)| offset.cm(rig, *node) > ROUNDING_CM);
        offsets.sort_by_key(|&(node, _)| rig.skeleton.attachment(node).count());
        for (node, Offset { shift, turn }) in offsets {
            let mut local = before.local(&rig.skeleton, node);
            local.matrix3 = Mat3A::from_quat(Quat::from_scaled_axis(turn)) * local.matrix3;
            local.translation += Vec3A::from(shift);
            let parent = rig.skeleton.nodes[node].parent.map(|parent| self.pose.nodes[parent]);
            if parent.is_none_or(|parent| inverse_of(&parent).is_some()) {
                self.place(node, parent.unwrap_or_default() * local);
            }
        }
    }

    /// Takes another pose whole.
    pub fn assume(&mut self, pose: Pose) {
        let moved = Vec::from_iter(
            moved_nodes(self.rig, &self.pose, &pose).filter(|node| !self.placed.contains(node)),
        );
        self.placed.extend(moved);
        self.pose = pose;
    }
}

/// A pose in which these nodes sit on their parents as they do in another.
pub fn with_locals(rig: &Rig, pose: &Pose, other: &Pose, nodes: &[NodeId]) -> Pose {
    let mut poser = Poser::new(rig, pose);
    poser.offset(&Offset::of_each(rig, nodes, pose, other), 1.0);
    poser.pose
}

/// The nodes that have moved in their own right, and not just with what carries them.
pub fn moved_nodes<'a>(rig: &'a Rig, before: &'a Pose, after: &'a Pose) -> impl Iterator<Item = NodeId> + 'a {
    rig.skeleton.ids().filter(move |&node| {
        let own = &rig.skeleton.nodes[node];
        let carrier = own.follows.filter(|_| !rig.skeleton.is_bone(node)).or(own.parent);
        let carrier = carrier.filter(|&carrier| before.nodes[carrier] != after.nodes[carrier]);
        let motion =
            carrier.and_then(|carrier| Some(after.nodes[carrier] * inverse_of(&before.nodes[carrier])?));
        let (carried, now) = (motion.unwrap_or_default() * before.nodes[node], after.nodes[node]);
        inverse_of(&now).is_some()
            && (carried.translation.distance(now.translation) > 1e-3
                || !carried.matrix3.abs_diff_eq(now.matrix3, 3e-5 * now.matrix3.y_axis.length()))
    })
}
