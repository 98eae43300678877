//! Where everything is at one instant.

use super::{Node, NodeId, Skeleton};
use crate::Result;
use crate::error::refuse;
use crate::math::{inverse_of, rotation_of};
use glam::{Affine3A, Mat3A, Mat4, Quat, Vec3};
use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pose {
    /// One matrix for each node, all in one space.
    pub nodes: Vec<Affine3A>,
    /// For each mesh that more than bones deform: the vertices which, once skinned, are what is drawn.
    pub shapes: Vec<Option<Arc<[Vec3]>>>,
    /// The meshes that their visibility keys hide.
    pub hidden: Vec<usize>,
    /// Each camera whose lens is animated, with its horizontal field of view.
    pub zooms: Vec<(NodeId, f32)>,
    /// Which of the rig's idles it is measured from.
    pub stance: usize,
}

/// What is scaled under this share of its size is hidden.
pub const HIDDEN_SCALE: f32 = 0.05;

impl Pose {
    /// From 4 by 4 matrices, column by column, as Blender hands them over.
    pub fn from_columns(values: &[f32]) -> Self {
        let nodes = values.chunks_exact(16).map(|matrix| Affine3A::from_mat4(Mat4::from_cols_slice(matrix)));
        Self { nodes: nodes.collect(), ..Self::default() }
    }

    pub fn to_columns(&self) -> Vec<f32> {
        self.nodes.iter().flat_map(|&matrix| Mat4::from(matrix).to_cols_array()).collect()
    }

    pub fn validate(&self, nodes: &[Node]) -> Result<()> {
        if self.nodes.len() != nodes.len() {
            refuse!("A pose has {} matrices for {} bones and objects.", self.nodes.len(), nodes.len());
        }
        match self.nodes.iter().position(|matrix| !matrix.is_finite()) {
            Some(node) => refuse!(
                "'{}' has a transform that is not a number (NaN). Reset or re-key it.",
                nodes[node].name
            ),
            None => Ok(()),
        }
    }

    /// A bone's head, or an object's origin.
    pub fn at(&self, node: NodeId) -> Vec3 {
        self.nodes[node].translation.into()
    }

    /// A node's transform against its parent.
    pub fn local(&self, skeleton: &Skeleton, node: NodeId) -> Affine3A {
        let undo = skeleton.nodes[node].parent.and_then(|parent| inverse_of(&self.nodes[parent]));
        undo.unwrap_or_default() * self.nodes[node]
    }

    /// The rotation of a node's own axes.
    pub fn axes(&self, node: NodeId) -> Quat {
        rotation_of(self.nodes[node].matrix3)
    }

    /// The length of a node's middle axis. Scaling two axes away hides a thing as well as three.
    pub fn size(&self, node: NodeId) -> f32 {
        size_of(&self.nodes[node])
    }

    pub fn transform(&mut self, by: Affine3A) {
        self.nodes.iter_mut().for_each(|matrix| *matrix = by * *matrix);
        for shape in self.shapes.iter_mut().flatten() {
            *shape = shape.iter().map(|&point| by.transform_point3(point)).collect();
        }
    }

    /// The pose `share` of the way to `next`, with each node turning against its parent as in an engine.
    pub fn toward(&self, next: &Self, share: f32, skeleton: &Skeleton) -> Self {
        let mut nodes: Vec<Affine3A> = Vec::with_capacity(self.nodes.len());
        for (id, node) in skeleton.nodes.iter().enumerate() {
            let (from, to) = (self.nodes[id], next.nodes[id]);
            let against_parent = |parent: NodeId| {
                let (start, end) =
                    (inverse_of(&self.nodes[parent])? * from, inverse_of(&next.nodes[parent])? * to);
                Some(nodes[parent] * blend(start, end, share))
            };
            let blended = node.parent.filter(|_| from != to).and_then(against_parent);
            nodes.push(blended.unwrap_or_else(|| blend(from, to, share)));
        }
        let shapes = self.shapes.iter().zip(&next.shapes).map(|(from, to)| {
            Some(
                from.as_ref()?
                    .iter()
                    .zip(to.as_ref()?.iter())
                    .map(|(from, to)| from.lerp(*to, share))
                    .collect(),
            )
        });
        let zoom = |(&(camera, from), &(_, to)): (&(NodeId, f32), &(NodeId, f32))| {
            (camera, from + (to - from) * share)
        };
        Self {
            nodes,
            shapes: shapes.collect(),
            hidden: [self.hidden.as_slice(), &next.hidden].concat(),
            zooms: self.zooms.iter().zip(&next.zooms).map(zoom).collect(),
            stance: self.stance,
        }
    }
}

fn size_of(matrix: &Affine3A) -> f32 {
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.length_squared());
    x.min(y).max(x.max(y).min(z)).sqrt()
}

/// Turns along the shortest arc. Scale and shear are blended apart from the turn, so both ends are exact.
fn blend(from: Affine3A, to: Affine3A, share: f32) -> Affine3A {
    let translation = from.translation.lerp(to.translation, share);
    if from.matrix3.abs_diff_eq(to.matrix3, 1e-6 * from.matrix3.y_axis.length()) {
        return Affine3A { matrix3: from.matrix3, translation };
    }
    // What is switched on or off by its scale does not grow on the way.
    let sizes = [size_of(&from), size_of(&to)];
    if (0.0..1.0).contains(&share) && sizes[0].min(sizes[1]) < HIDDEN_SCALE * sizes[0].max(sizes[1]) {
        return Affine3A {
            matrix3: if sizes[0] < sizes[1] { from.matrix3 } else { to.matrix3 },
            translation,
        };
    }
    let (start, end) = (rotation_of(from.matrix3), rotation_of(to.matrix3));
    let stretch = Mat3A::from_quat(start.conjugate()) * from.matrix3 * (1.0 - share)
        + Mat3A::from_quat(end.conjugate()) * to.matrix3 * share;
    Affine3A { matrix3: Mat3A::from_quat(start.slerp(end, share).normalize()) * stretch, translation }
}
