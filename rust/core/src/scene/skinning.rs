//! Vertices in a pose, as Blender's Armature modifier places them.

use super::{Meshes, Pose, Skeleton};
use crate::math::{inverse_of, rotation_of};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use std::sync::Arc;

/// A node's motion as a rigid dual quaternion, after a stretch about the node's head.
#[derive(Debug, Clone, Copy)]
struct Screw {
    real: Quat,
    dual: Quat,
    stretch: Affine3A,
}

pub struct Skinner<'a> {
    meshes: &'a Meshes,
    pose: &'a Pose,
    motions: Vec<Affine3A>,
    /// Empty unless a mesh has Preserve Volume.
    screws: Vec<Screw>,
}

impl<'a> Skinner<'a> {
    pub fn new(skeleton: &Skeleton, meshes: &'a Meshes, pose: &'a Pose) -> Self {
        let motions: Vec<_> = skeleton.ids().map(|node| skeleton.motion(pose, node)).collect();
        let screw = |node: usize| {
            let turn = rotation_of(pose.nodes[node].matrix3)
                * rotation_of(skeleton.rest.nodes[node].matrix3).conjugate();
            let rigid =
                Affine3A::from_rotation_translation(turn, pose.at(node) - turn * skeleton.rest.at(node));
            let dual = Quat::from_vec4(rigid.translation.extend(0.0)) * turn * 0.5;
            Screw { real: turn, dual, stretch: rigid.inverse() * motions[node] }
        };
        let needs_screws = meshes.list.iter().any(|mesh| mesh.info.preserve_volume);
        let screws = skeleton.ids().filter(|_| needs_screws).map(screw).collect();
        Self { meshes, pose, motions, screws }
    }

    #[inline]
    pub fn place(&self, vertex: u32) -> Vec3 {
        let mesh = self.meshes.mesh_of(vertex);
        let rest = match self.pose.shapes.get(mesh) {
            Some(Some(shape)) => shape[vertex as usize - self.meshes.list[mesh].vertices.start],
            _ => self.meshes.rest[vertex as usize],
        };
        self.blend(vertex).transform_point3a(rest.into()).into()
    }

    pub fn place_all(&self) -> Vec<Vec3> {
        self.meshes.vertex_ids().map(|vertex| self.place(vertex)).collect()
    }

    /// The rest shape that skinning takes to a mesh's `drawn` vertices.
    pub fn shape_behind(&self, mesh: usize, drawn: impl Iterator<Item = Vec3>) -> Arc<[Vec3]> {
        let behind = |(vertex, drawn): (usize, Vec3)| {
            inverse_of(&self.blend(vertex as u32))
                .map_or(self.meshes.rest[vertex], |undo| undo.transform_point3(drawn))
        };
        self.meshes.list[mesh].vertices.clone().zip(drawn).map(behind).collect()
    }

    #[inline]
    fn blend(&self, vertex: u32) -> Affine3A {
        match self.meshes.weights(vertex) {
            [(node, _)] => self.motions[*node as usize],
            weights
                if self.screws.is_empty()
                    || !self.meshes.list[self.meshes.mesh_of(vertex)].info.preserve_volume =>
            {
                weighted_sum(weights, |node| self.motions[node])
            }
            weights => self.blend_screws(weights),
        }
    }

    fn blend_screws(&self, weights: &[(u32, f32)]) -> Affine3A {
        let zero = Quat::from_xyzw(0.0, 0.0, 0.0, 0.0);
        let (real, dual) = weights.iter().fold((zero, zero), |(real, dual), &(node, weight)| {
            let screw = &self.screws[node as usize];
            let weight = if screw.real.dot(real) < 0.0 { -weight } else { weight };
            (real + screw.real * weight, dual + screw.dual * weight)
        });
        let shift = (dual * real.conjugate()).xyz() * (2.0 / real.length_squared());
        Affine3A::from_rotation_translation(real.normalize(), shift)
            * weighted_sum(weights, |node| self.screws[node].stretch)
    }
}

#[inline]
fn weighted_sum(weights: &[(u32, f32)], matrix: impl Fn(usize) -> Affine3A) -> Affine3A {
    let zero = Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::ZERO };
    weights.iter().fold(zero, |sum, &(node, weight)| {
        let Affine3A { matrix3, translation } = matrix(node as usize);
        Affine3A {
            matrix3: sum.matrix3 + matrix3 * weight,
            translation: sum.translation + translation * weight,
        }
    })
}
