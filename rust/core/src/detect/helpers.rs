//! Twist bones and other helpers: which stretch of the arm each bone belongs to.

use super::names::Words;
use super::skin_weights::SkinWeights;
use crate::math::{distance_to_segment, least_by, share_along};
use crate::model::{Arms, Limb, NodeId, Scene, Segment};

/// For each node, the segment whose skin it carries, if any. Also fills in each arm's twist bones, unless they are stated.
pub fn assign_limbs(scene: &Scene, skin_weights: &SkinWeights, arms: &mut Arms) -> Vec<Option<Segment>> {
    let (skeleton, rest) = (&scene.skeleton, &scene.skeleton.neutral);
    let mut limbs: Vec<Option<Segment>> = vec![None; skeleton.nodes.len()];
    for arm in arms.iter() {
        arm.bones().for_each(|(limb, bone)| limbs[bone] = Some(Segment { side: arm.side, limb }));
        arm.twists
            .iter()
            .for_each(|&bone| limbs[bone] = Some(Segment { side: arm.side, limb: Limb::Forearm }));
    }
    let is_role: Vec<bool> = limbs.iter().map(Option::is_some).collect();
    let one_skin = skin_weights.joined_to(skeleton.ids().filter(|&node| is_role[node]));
    for bone in skeleton.top_down().into_iter().filter(|&node| skeleton.is_bone(node) && !is_role[node]) {
        let inherited = skeleton.above(bone).and_then(|parent| limbs[parent]);
        // A control rig keeps its deforming bones in a chain of their own, on top of the arm's.
        let alongside = || lies_along(scene, arms, bone).filter(|_| one_skin[bone]);
        limbs[bone] = match inherited {
            Some(segment) if segment.is_hand() => Some(segment),
            _ => alongside().or(inherited),
        };
    }
    for arm in arms.iter_mut() {
        let Some(lower) = arm.above_wrist() else { continue };
        let (elbow, wrist) = (rest.at(lower), rest.at(arm.hand));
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
            // A node that carries no skin may stand at a joint, as its parent.
            let is_stand_in = !skin_weights.weighted[bone]
                && skeleton.child_bones(bone).any(|child| {
                    skin_weights.weighted[child]
                        && rest.at(child).distance(rest.at(bone)) < 1e-3 * elbow.distance(wrist)
                });
            on_forearm
                && !is_stand_in
                && (named && (on_line || skeleton.nodes[bone].parent == Some(lower))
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
fn lies_along(scene: &Scene, arms: &Arms, bone: NodeId) -> Option<Segment> {
    let rest = &scene.skeleton.neutral;
    let stretches = arms.iter().flat_map(|arm| {
        let joints = arm.joints(rest);
        let palm = [joints.wrist, joints.outer_knuckles()[0]];
        [
            (Limb::Palm, Some(palm)),
            (Limb::Forearm, joints.axis(Limb::Forearm)),
            (Limb::UpperArm, joints.axis(Limb::UpperArm)),
        ]
        .into_iter()
        .filter_map(move |(limb, ends)| {
            let [from, to] = ends?;
            let off = distance_to_segment(rest.at(bone), from, from.lerp(to, 0.98)) / arm.reach(rest);
            Some((Segment { side: arm.side, limb }, off))
        })
    });
    let (segment, off) = least_by(stretches, |(_, off)| *off)?;
    // A twist bone may sit right at the wrist and still be the forearm's.
    let arm = &arms[segment.side];
    let twists_at_wrist = segment.limb == Limb::Palm
        && arm.above_wrist().is_some_and(|lower| scene.skeleton.is_under(bone, lower));
    (off < 0.03).then_some(if twists_at_wrist { Segment { limb: Limb::Forearm, ..segment } } else { segment })
}
