//! Bones and objects in one hierarchy.

use super::Pose;
use crate::error::refuse;
use crate::math::{inverse_of, rotation_of};
use crate::{Error, Result};
use glam::{Affine3A, Quat};
use serde::Deserialize;
use std::sync::OnceLock;

pub type NodeId = usize;

pub const MAX_BONES: usize = 2000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Bone,
    Object,
}

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Lens {
    /// Horizontal.
    pub fov_deg: f32,
    pub aspect: f32,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Node {
    pub name: String,
    pub kind: Kind,
    pub parent: Option<NodeId>,
    /// A bone's armature; an object itself.
    pub owner: NodeId,
    /// A bone that is set to deform meshes.
    #[serde(default)]
    pub deforms: bool,
    /// A bone that is fixed to its parent's tail, and so cannot slide.
    #[serde(default)]
    pub connected: bool,
    /// An object with keys, drivers or constraints of its own.
    #[serde(default)]
    pub animated: bool,
    /// What a constraint makes this node follow.
    #[serde(default)]
    pub follows: Option<NodeId>,
    /// Cameras have one. They look along their -Z, with +Y up.
    #[serde(default)]
    pub lens: Option<Lens>,
}

/// Parents come before their children.
///
/// A bone that stays on another without being its child can be joined to it. All that is asked here about what is
/// above or under a node then takes it for a child. Its own transform still counts from [`Node::parent`].
#[derive(Debug, Clone)]
pub struct Skeleton {
    pub nodes: Vec<Node>,
    /// Where bones are when they deform nothing, and where objects were when their meshes were read.
    pub rest: Pose,
    /// The rest pose as joints are measured from it: a bone that is drawn mirrored is mirrored here too.
    pub neutral: Pose,
    inverse_rest: Vec<Affine3A>,
    inverse_neutral: Vec<Affine3A>,
    above: Vec<Option<NodeId>>,
    children: Vec<Vec<NodeId>>,
    carried: Vec<OnceLock<Vec<NodeId>>>,
}

impl Skeleton {
    pub fn new(nodes: Vec<Node>, mut rest: Pose) -> Result<Self> {
        for (id, node) in nodes.iter().enumerate() {
            let linked =
                [node.follows, Some(node.owner)].into_iter().flatten().all(|other| other < nodes.len());
            if node.parent.is_some_and(|parent| parent >= id) || !linked {
                refuse!("'{}' is linked to a node that is missing or out of order.", node.name);
            }
        }
        rest.validate(&nodes)?;
        for matrix in rest.nodes.iter_mut().filter(|matrix| inverse_of(matrix).is_none()) {
            *matrix = Affine3A::IDENTITY;
        }
        let mut skeleton = Self {
            nodes,
            inverse_rest: inverses(&rest),
            inverse_neutral: inverses(&rest),
            neutral: rest.clone(),
            rest,
            above: Vec::new(),
            children: Vec::new(),
            carried: Vec::new(),
        };
        skeleton.undo_joins();
        Ok(skeleton)
    }

    pub fn transform(&mut self, by: Affine3A) {
        self.rest.transform(by);
        self.neutral.transform(by);
        (self.inverse_rest, self.inverse_neutral) = (inverses(&self.rest), inverses(&self.neutral));
    }

    pub fn set_neutral(&mut self, neutral: Pose) {
        (self.inverse_neutral, self.neutral) = (inverses(&neutral), neutral);
    }

    /// Does nothing if `above` hangs from `bone`.
    pub fn join(&mut self, bone: NodeId, above: NodeId) {
        if self.hangs_from(above, bone) {
            return;
        }
        if let Some(before) = self.above[bone].replace(above) {
            self.children[before].retain(|&child| child != bone);
        }
        self.children[above].push(bone);
        self.carried.fill(OnceLock::new());
    }

    pub fn undo_joins(&mut self) {
        self.above = self.nodes.iter().map(|node| node.parent).collect();
        self.carried = vec![OnceLock::new(); self.nodes.len()];
        self.children = vec![Vec::new(); self.nodes.len()];
        for (node, parent) in self.above.iter().enumerate() {
            parent.iter().for_each(|&parent| self.children[parent].push(node));
        }
    }

    /// Its parent, or what it is joined to.
    pub fn above(&self, node: NodeId) -> Option<NodeId> {
        self.above[node]
    }

    pub fn is_joined(&self, node: NodeId) -> bool {
        self.above[node] != self.nodes[node].parent
    }

    /// Every node, after what is above it.
    pub fn top_down(&self) -> Vec<NodeId> {
        let mut nodes: Vec<NodeId> = self.ids().collect();
        if self.ids().any(|node| self.is_joined(node)) {
            nodes.sort_by_cached_key(|&node| self.lineage(node).count());
        }
        nodes
    }

    pub fn bones(&self) -> impl DoubleEndedIterator<Item = NodeId> + Clone {
        self.ids().filter(|&node| self.is_bone(node))
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len()
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.nodes[node].name
    }

    pub fn is_bone(&self, node: NodeId) -> bool {
        self.nodes[node].kind == Kind::Bone
    }

    pub fn children(&self, node: NodeId) -> &[NodeId] {
        &self.children[node]
    }

    pub fn child_bones(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.children[node].iter().copied().filter(|&child| self.is_bone(child))
    }

    /// The node, then its parent, and so on to the root.
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.above[node])
    }

    /// The bones above a node in its own armature, nearest first.
    pub fn bones_above(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.lineage(node).skip(1).take_while(|&above| self.is_bone(above))
    }

    /// As [`Self::lineage`], but an object that a constraint attaches counts as its target's child.
    pub fn attachment(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let above =
            |&node: &NodeId| self.nodes[node].follows.filter(|_| !self.is_bone(node)).or(self.above[node]);
        std::iter::successors(Some(node), above).take(self.nodes.len())
    }

    pub fn is_under(&self, node: NodeId, ancestor: NodeId) -> bool {
        self.lineage(node).any(|above| above == ancestor)
    }

    /// As [`Self::is_under`], by [`Self::attachment`].
    pub fn hangs_from(&self, node: NodeId, carrier: NodeId) -> bool {
        self.attachment(node).any(|above| above == carrier)
    }

    /// The node, and all that hangs from it.
    pub fn carried_by(&self, node: NodeId) -> &[NodeId] {
        self.carried[node].get_or_init(|| self.ids().filter(|&other| self.hangs_from(other, node)).collect())
    }

    pub fn common_ancestor(&self, a: NodeId, b: NodeId) -> Option<NodeId> {
        self.lineage(a).find(|&above| self.is_under(b, above))
    }

    /// How a node has moved from rest.
    pub fn motion(&self, pose: &Pose, node: NodeId) -> Affine3A {
        pose.nodes[node] * self.inverse_rest[node]
    }

    /// How a node has turned from the neutral pose.
    pub fn turn(&self, pose: &Pose, node: NodeId) -> Quat {
        rotation_of(pose.nodes[node].matrix3 * self.inverse_neutral[node].matrix3)
    }

    /// A node by name: bones before objects, those of the armature `home` first, and the exact case first.
    pub fn find(&self, name: &str, home: Option<NodeId>) -> Option<NodeId> {
        let named = self.ids().filter(|&node| self.name(node).eq_ignore_ascii_case(name));
        named.min_by_key(|&node| {
            (self.name(node) != name, !self.is_bone(node), Some(self.nodes[node].owner) != home)
        })
    }

    pub fn require(&self, name: &str, home: Option<NodeId>) -> Result<NodeId> {
        self.find(name, home)
            .ok_or_else(|| Error::unknown("bone", name, self.ids().map(|node| self.name(node))))
    }
}

fn inverses(pose: &Pose) -> Vec<Affine3A> {
    pose.nodes.iter().map(Affine3A::inverse).collect()
}
