//! A weapon that does not go with the hands, as the game attaches it later, and the bones that it could ride.

use super::held::Chooser;
use crate::detect::Words;
use crate::detect::sorting::{GRIPPED_CM, Unsorted};
use crate::geometry::TriangleTree;
use crate::model::{Arm, Arms, NodeId, Pieces, Pose, Skeleton};

const STILL_CM: f32 = 0.2;
/// A hand that goes further than this from a weapon that stands still does not hold it throughout.
const STRAYS_CM: f32 = 2.0;

/// Whether it stands still in every clip, while no hand stays on it.
pub fn follows_nothing(chooser: &Chooser, prop: &Pieces) -> bool {
    let Unsorted { scene, idle, arms, .. } = *chooser.rig;
    let strays =
        |arm: &Arm| scene.played().any(|pose| arm.wrist_in(pose).distance(arm.wrist_in(idle)) > STRAYS_CM);
    let holding = holders(chooser, prop, idle);
    chooser.travel(prop.keys()[0], &prop[0], None) < STILL_CM
        && arms.iter().any(strays)
        && holding.into_iter().all(strays)
}

/// Whether no hand is on it in any pose.
pub fn is_in_no_hand(chooser: &Chooser, prop: &Pieces) -> bool {
    chooser.rig.scene.played().chain([chooser.rig.idle]).all(|pose| holders(chooser, prop, pose).is_empty())
}

fn holders<'a>(chooser: &Chooser<'a>, prop: &Pieces, pose: &Pose) -> Vec<&'a Arm> {
    let (Unsorted { idle, arms, points, .. }, node) = (*chooser.rig, prop.keys()[0]);
    let Some(undo) = crate::math::inverse_of(&pose.nodes[node]).map(|undo| idle.nodes[node] * undo) else {
        return Vec::new();
    };
    let palm = |arm: &Arm| undo.transform_point3(arm.joints(pose).palm_centre());
    let is_near = |arm: &Arm| {
        prop.values().any(|triangles| {
            chooser.bounds(triangles).distance(palm(arm)) < GRIPPED_CM
                && TriangleTree::new(points, triangles).nearest(palm(arm), GRIPPED_CM).is_some()
        })
    };
    arms.iter().filter(|arm| is_near(arm)).collect()
}

/// The bones that a weapon could ride, the likeliest first: sockets near the hands, then the hands.
pub fn sockets(skeleton: &Skeleton, arms: &Arms, idle: &Pose, own: &Pieces) -> Vec<NodeId> {
    const NEAR_HAND_CM: f32 = 25.0;
    let gap = |bone: NodeId| {
        // Most weapons are the right hand's.
        arms.iter()
            .map(|arm| arm.joints(idle).palm_centre().distance(idle.at(bone)) - arm.side.sign())
            .fold(f32::MAX, f32::min)
    };
    let is_socket = |&bone: &NodeId| {
        Words::of(skeleton.name(bone)).mention("socket")
            && gap(bone) < NEAR_HAND_CM
            && arms.iter().any(|arm| skeleton.nodes[arm.hand].owner == skeleton.nodes[bone].owner)
            && own.keys().all(|&node| !skeleton.hangs_from(bone, node))
    };
    let mut sockets: Vec<NodeId> = skeleton.bones().filter(is_socket).collect();
    sockets.sort_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    sockets.into_iter().take(3).chain(arms.iter().rev().map(|arm| arm.hand)).collect()
}
