//! A rest pose that joints can be found in.
//!
//! Some exporters write no bind matrix for a bone that carries no skin, which leaves it at the origin at rest.

use super::flesh::Flesh;
use crate::math::inverse_of;
use crate::scene::{NodeId, Pose, Scene};

/// The rest pose, with each such bone put where the scene's pose has it against its neighbour.
pub fn mended(scene: &Scene, flesh: &Flesh) -> Pose {
    let skeleton = &scene.skeleton;
    let bones = || skeleton.ids().filter(|&node| skeleton.is_bone(node));
    let (mut rest, mut is_placed) = (skeleton.rest.clone(), flesh.weighted.clone());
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
