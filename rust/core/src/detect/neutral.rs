//! A rest pose that joints can be found in, and measured from.
//!
//! Some exporters write no bind matrix for a bone that carries no skin, which leaves it at the origin at rest.
//! And an arm may be built on the other side, to be mirrored by a scale of -1.

use super::skin_weights::SkinWeights;
use crate::math::{inverse_of, most_by, unit};
use crate::model::{NodeId, Pose, Scene};
use glam::{Affine3A, Mat3, Vec3};

pub fn pose(scene: &Scene, skin_weights: &SkinWeights) -> Pose {
    mirrored(scene, mended(scene, skin_weights))
}

/// The rest pose, with each unbound bone put where the scene's pose has it against its neighbour.
fn mended(scene: &Scene, skin_weights: &SkinWeights) -> Pose {
    let skeleton = &scene.skeleton;
    let bones = || skeleton.ids().filter(|&node| skeleton.is_bone(node));
    let (mut rest, mut is_placed) = (skeleton.rest.clone(), skin_weights.weighted.clone());
    for bone in bones().rev() {
        let children: Vec<_> = skeleton.child_bones(bone).filter(|&child| is_placed[child]).collect();
        if !is_placed[bone] && !children.is_empty() {
            place(bone, &children, &scene.pose, &mut rest);
            is_placed[bone] = true;
        }
    }
    for bone in bones() {
        let parent = skeleton.bones_above(bone).next().filter(|&parent| is_placed[parent]);
        if let Some(parent) = parent.filter(|_| !is_placed[bone]) {
            place(bone, &[parent], &scene.pose, &mut rest);
            is_placed[bone] = true;
        }
    }
    rest
}

/// Moves a bone unless it is about as far from some neighbour at rest as it is when posed.
fn place(bone: NodeId, neighbours: &[NodeId], pose: &Pose, rest: &mut Pose) {
    const STRETCH: f32 = 1.3;
    let beside = |other: NodeId| Some(rest.nodes[other] * inverse_of(&pose.nodes[other])? * pose.nodes[bone]);
    let agrees = |&other: &NodeId| {
        beside(other).is_none_or(|matrix| {
            let [posed, bound] =
                [matrix.translation.into(), rest.at(bone)].map(|at| rest.at(other).distance(at));
            posed <= bound * STRETCH && bound <= posed * STRETCH
        })
    };
    let moved = beside(neighbours[0]).filter(|matrix| inverse_of(matrix).is_some());
    if let Some(matrix) = moved.filter(|_| !neighbours.iter().any(agrees)) {
        rest.nodes[bone] = matrix;
    }
}

/// Reflects each bone that is drawn mirrored, in the plane that turns it least against its parent.
fn mirrored(scene: &Scene, rest: Pose) -> Pose {
    let (skeleton, mut neutral) = (&scene.skeleton, rest.clone());
    let mut reflections = vec![Affine3A::IDENTITY; rest.nodes.len()];
    for bone in skeleton.bones() {
        let Some(parent) = skeleton.nodes[bone].parent else { continue };
        reflections[bone] = reflections[parent];
        let unflipped = reflections[bone] * rest.nodes[bone];
        let shown = scene.poses().map(|pose| (pose.nodes[bone], pose.nodes[parent]));
        let mut locals = shown.filter_map(|(own, above)| Some(inverse_of(&above)? * own));
        let local = locals.find(|local| inverse_of(local).is_some());
        let basis = local.map(|local| unflipped.inverse() * neutral.nodes[parent] * local);
        if let Some(basis) = basis.filter(|basis| basis.matrix3.determinant() < 0.0) {
            let flipped = most_by(Vec3::AXES, |&axis| -unit(basis.transform_vector3(axis)).dot(axis));
            let flip = Mat3::from_diagonal(Vec3::ONE - 2.0 * flipped.unwrap_or(Vec3::X));
            reflections[bone] = unflipped * Affine3A::from_mat3(flip) * rest.nodes[bone].inverse();
        }
        neutral.nodes[bone] = reflections[bone] * rest.nodes[bone];
    }
    neutral
}
