//! Changing a pose: moving the weapon, placing arms, and the corrections that the solver varies.

mod apart;
mod arm;
mod correction;
mod draft;
mod gun;
mod hand;
mod jacobian;
mod linkage;
mod offset;

pub use correction::{Correction, DOFS, Dof, GROUPS, Group, Groups, ROLL, SHIFT, SWING, TURN, TWIST, WIDTH};
pub use draft::Draft;
pub use gun::GunMove;
pub use hand::HandOffset;
pub use jacobian::{Gradient, Linearised};
pub use linkage::Linkage;
pub use offset::{Offset, moved_nodes, with_locals};

use crate::model::{NodeId, Pair, Pose, Rig};
use glam::{Affine3A, Quat, Vec3};

/// A pose being changed. What hangs from a node moves with it.
#[derive(Clone)]
pub struct Poser<'a> {
    pub rig: &'a Rig,
    pub pose: Pose,
    /// The nodes that were moved in their own right, which are the ones to write back.
    pub placed: Vec<NodeId>,
    /// How much further each shoulder may slide for its hand to reach a place.
    pub slack_cm: Pair<f32>,
}

impl<'a> Poser<'a> {
    pub fn new(rig: &'a Rig, pose: &Pose) -> Self {
        Self { rig, pose: pose.clone(), placed: Vec::new(), slack_cm: Pair::default() }
    }

    pub fn carry(&mut self, node: NodeId, motion: Affine3A) {
        for &other in self.rig.skeleton.carried_by(node) {
            self.pose.nodes[other] = motion * self.pose.nodes[other];
            if (other == node || self.rig.skeleton.is_joined(other)) && !self.placed.contains(&other) {
                self.placed.push(other);
            }
        }
    }

    /// Turns a node about its own head.
    pub fn turn(&mut self, node: NodeId, turn: Quat) {
        self.carry(node, about(self.pose.at(node), turn));
    }

    /// Turns and shifts a node onto a matrix that has its scale.
    pub fn place(&mut self, node: NodeId, matrix: Affine3A) {
        if let Some(undo) = crate::math::inverse_of(&self.pose.nodes[node]) {
            self.carry(node, matrix * undo);
        }
    }
}

/// A turn about a point.
pub fn about(point: Vec3, turn: Quat) -> Affine3A {
    Affine3A::from_rotation_translation(turn, point - turn * point)
}
