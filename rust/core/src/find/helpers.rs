//! Twist bones and other helpers: which stretch of the arm each bone belongs to.

use super::flesh::Flesh;
use super::names::Words;
use crate::body::{Limb, Pair, Segment};
use crate::math::{distance_to_segment, least_by, share_along};
use crate::rig::Arm;
use crate::scene::{NodeId, Scene};

/// For each node, the segment whose skin it carries, if any. Also fills in each arm's twist bones, unless they are stated.
pub fn assign_limbs(scene: &Scene, flesh: &Flesh, arms: &mut Pair<Arm>) -> Vec<Option<Segment>> {
    let (skeleton, rest) = (&scene.skeleton, &scene.skeleton.rest);
    let mut limbs: Vec<Option<Segment>> = vec![None; skeleton.nodes.len()];
    for arm in &arms.0 {
        arm.bones().for_each(|(limb, bone)| limbs[bone] = Some(Segment { side: arm.side, limb }));
        arm.twists
            .iter()
            .for_each(|&bone| limbs[bone] = Some(Segment { side: arm.side, limb: Limb::Forearm }));
    }
    let is_role: Vec<bool> = limbs.iter().map(Option::is_some).collect();
    let one_skin = flesh.joined_to(skeleton.ids().filter(|&node| is_role[node]));
    for bone in skeleton.ids().filter(|&node| skeleton.is_bone(node) && !is_role[node]) {
        let inherited = skeleton.nodes[bone].parent.and_then(|parent| limbs[parent]);
        // A control rig keeps its deforming bones in a chain of their own, on top of the arm's.
        let alongside = || lies_along(scene, arms, bone).filter(|_| one_skin[bone]);
        limbs[bone] = match inherited {
            Some(segment) if segment.is_hand() => Some(segment),
            _ => alongside().or(inherited),
        };
    }
    for arm in &mut arms.0 {
        let (elbow, wrist) = (rest.at(arm.lower), rest.at(arm.hand));
        let is_twist = |&bone: &NodeId| {
            let on_forearm =
                limbs[bone] == Some(Segment { side: arm.side, limb: Limb::Forearm }) && !is_role[bone];
            let on_line = distance_to_segment(rest.at(bone), elbow, wrist) < 0.08 * elbow.distance(wrist);
            let is_leaf = super::fingertips::is_exported_tail(skeleton, bone);
            let named =
                Words::of(skeleton.name(bone)).mention("twist") && skeleton.nodes[bone].deforms && !is_leaf;
            // A bone on the elbow is a corrective, unless it starts a chain down the forearm.
            let is_past = |bone: NodeId| share_along(rest.at(bone), elbow, wrist) > 0.15;
            let is_past_elbow = is_past(bone) || skeleton.child_bones(bone).any(is_past);
            let carries_hand = skeleton.is_under(arm.hand, bone);
            on_forearm
                && (named && (on_line || skeleton.nodes[bone].parent == Some(arm.lower))
                    || on_line && is_past_elbow && (one_skin[bone] || carries_hand))
        };
        if arm.twists.is_empty() {
            arm.twists = skeleton.ids().filter(is_twist).collect();
        }
        let along = |bone: NodeId| share_along(rest.at(bone), elbow, wrist);
        arm.twists.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
    }
    limbs
}

/// The stretch of an arm whose line a bone starts on. At a joint, it is the stretch that starts there.
fn lies_along(scene: &Scene, arms: &Pair<Arm>, bone: NodeId) -> Option<Segment> {
    let rest = &scene.skeleton.rest;
    let stretches = arms.0.iter().flat_map(|arm| {
        let ends = [
            (Limb::Palm, arm.hand, arm.digits[1].joints[0]),
            (Limb::Forearm, arm.lower, arm.hand),
            (Limb::UpperArm, arm.upper, arm.lower),
        ];
        ends.map(|(limb, from, to)| {
            let (from, to) = (rest.at(from), rest.at(to));
            let off = distance_to_segment(rest.at(bone), from, from.lerp(to, 0.98)) / arm.reach(rest);
            (Segment { side: arm.side, limb }, off)
        })
    });
    let (segment, off) = least_by(stretches, |(_, off)| *off)?;
    // A twist bone may sit right at the wrist and still be the forearm's.
    let arm = &arms[segment.side];
    let twists_at_wrist = segment.limb == Limb::Palm && scene.skeleton.is_under(bone, arm.lower);
    (off < 0.03).then_some(if twists_at_wrist { Segment { limb: Limb::Forearm, ..segment } } else { segment })
}
