//! Vertices in a pose, as Blender's Armature modifier places them.

use super::{Meshes, Pose, Skeleton};
use crate::math::inverse_of;
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use std::sync::Arc;

pub struct Skinner<'a> {
    meshes: &'a Meshes,
    pose: &'a Pose,
    motions: Vec<Affine3A>,
    /// The rotation in each motion. Empty unless a mesh has Preserve Volume.
    turns: Vec<Quat>,
}

impl<'a> Skinner<'a> {
    pub fn new(skeleton: &Skeleton, meshes: &'a Meshes, pose: &'a Pose) -> Self {
        let motions: Vec<_> = skeleton.ids().map(|node| skeleton.motion(pose, node)).collect();
        let turn = |node: usize| {
            heading_of(pose.nodes[node].matrix3) * heading_of(skeleton.rest.nodes[node].matrix3).conjugate()
        };
        let needs_turns = meshes.list.iter().any(|mesh| mesh.info.preserve_volume);
        let turns = skeleton.ids().filter(|_| needs_turns).map(turn).collect();
        Self { meshes, pose, motions, turns }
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

    pub fn place_each(&self, vertices: &[u32]) -> Vec<Vec3> {
        if !self.turns.is_empty() || self.pose.shapes.iter().any(Option::is_some) {
            return vertices.iter().map(|&vertex| self.place(vertex)).collect();
        }
        // With bones alone, no vertex has to look up its mesh.
        let place = |&vertex: &u32| {
            let motion = match self.meshes.weights(vertex) {
                [(node, _)] => self.motions[*node as usize],
                weights => weighted_sum(weights, |node| self.motions[node]),
            };
            Vec3::from(motion.transform_point3a(self.meshes.rest[vertex as usize].into()))
        };
        vertices.iter().map(place).collect()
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
                if self.turns.is_empty()
                    || !self.meshes.list[self.meshes.mesh_of(vertex)].info.preserve_volume =>
            {
                weighted_sum(weights, |node| self.motions[node])
            }
            weights => self.blend_dual_quaternions(weights, self.meshes.rest[vertex as usize]),
        }
    }

    /// Each bone's scale counts as a shift of the vertex, so that every motion is rigid where it is blended.
    fn blend_dual_quaternions(&self, weights: &[(u32, f32)], rest: Vec3) -> Affine3A {
        let zero = Quat::from_xyzw(0.0, 0.0, 0.0, 0.0);
        let (real, dual) = weights.iter().fold((zero, zero), |(real, dual), &(node, weight)| {
            let (turn, place) =
                (self.turns[node as usize], self.motions[node as usize].transform_point3(rest));
            let turn = turn * if turn.dot(real) < 0.0 { -weight } else { weight };
            (real + turn, dual + Quat::from_vec4(place.extend(0.0)) * turn)
        });
        let place = (dual * real.conjugate()).xyz() / real.length_squared();
        Affine3A::from_rotation_translation(real.normalize(), place) * Affine3A::from_translation(-rest)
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

/// A bone's rotation with its Y axis kept, which is how Blender parts rotation from shear.
fn heading_of(axes: Mat3A) -> Quat {
    let along = Vec3::from(axes.y_axis).normalize_or(Vec3::Y);
    let up = Vec3::from(axes.x_axis).cross(along).normalize_or(along.any_orthonormal_vector());
    Quat::from_rotation_axes(along.cross(up), along, up)
}
