//! Bones that belong together without being parented so, as in a control rig that was exported with its
//! deforming bones only.

use super::names::Words;
use super::skin_weights::SkinWeights;
use crate::math::{inverse_of, least_by, most_by, turn_between};
use crate::model::{Arms, Limb, NodeId, Scene, Segment, Skeleton};

/// Joins each loose bone to the one that it seems to continue, so that arms can be looked for in one tree.
pub fn join_loose_bones(scene: &mut Scene, skin_weights: &SkinWeights) {
    for bone in Vec::from_iter(scene.skeleton.bones()) {
        if let Some(above) = by_name(scene, skin_weights, bone)
            .or_else(|| by_skin(scene, skin_weights, bone))
            .or_else(|| by_motion(scene, skin_weights, bone))
        {
            scene.skeleton.join(bone, above);
        }
    }
}

/// Leaves only the joins that the arms need to move as arms. `limbs` has each node's segment.
pub fn keep_those_of(
    skeleton: &mut Skeleton,
    skin_weights: &SkinWeights,
    arms: &Arms,
    limbs: &[Option<Segment>],
) {
    let found = skeleton.clone();
    skeleton.undo_joins();
    let mut join = |bone: NodeId, above: NodeId| {
        if !skeleton.is_under(bone, above) {
            // The joint may hang from a palm bone, which is then the one to join.
            let own = skeleton.lineage(bone).take_while(|&top| !skeleton.is_under(above, top));
            let top = own
                .take_while(|&top| top == bone || skin_weights.weighted[top] && limbs[top].is_some())
                .last();
            skeleton.join(top.unwrap_or(bone), above);
        }
    };
    for arm in arms.iter() {
        let line: Vec<_> =
            [arm.clavicle, arm.upper, arm.above_wrist(), Some(arm.hand)].into_iter().flatten().collect();
        line.windows(2).for_each(|pair| join(pair[1], pair[0]));
        for digit in &arm.digits {
            std::iter::once(&arm.hand)
                .chain(&digit.joints)
                .zip(&digit.joints)
                .for_each(|(&a, &b)| join(b, a));
        }
        arm.twists.iter().zip(arm.lower.iter().cycle()).for_each(|(&twist, &lower)| join(twist, lower));
    }
    for bone in found.bones().filter(|&bone| found.is_joined(bone) && skin_weights.weighted[bone]) {
        let carrier = limbs[bone].and_then(|Segment { side, limb }| arms[side].bone_of(limb.min(Limb::Palm)));
        carrier.into_iter().for_each(|carrier| join(bone, carrier));
    }
}

/// Whether a bone's head keeps its place on another in every pose.
fn stays_on(scene: &Scene, skin_weights: &SkinWeights, bone: NodeId, above: NodeId) -> bool {
    const STRETCH: f32 = 0.2;
    // A bone that carries no skin may have no rest pose worth the name.
    let neutral =
        scene.played().next().filter(|_| !skin_weights.weighted[above]).unwrap_or(&scene.skeleton.neutral);
    let at_rest = neutral.nodes[above].inverse().transform_point3(neutral.at(bone));
    let stretch = scene.skeleton.child_bones(bone).map(|child| neutral.at(child).distance(neutral.at(bone)));
    let leeway = STRETCH * stretch.fold(neutral.at(bone).distance(neutral.at(above)), f32::max);
    let mut shown = scene.played().filter(|pose| inverse_of(&pose.nodes[above]).is_some());
    shown.all(|pose| {
        pose.nodes[above].transform_point3(at_rest).distance(pose.at(bone))
            <= leeway * pose.size(above) / neutral.size(above)
    })
}

fn is_possible(scene: &Scene, skin_weights: &SkinWeights, bone: NodeId, above: NodeId) -> bool {
    !scene.skeleton.is_under(above, bone) && stays_on(scene, skin_weights, bone, above)
}

/// What a name says that a bone is, from the shoulder down: upper arm, forearm, hand, palm, digit.
fn rank(words: &Words) -> Option<usize> {
    let ranks = [
        words.mention("upper_arm") && !words.mention("clavicle"),
        words.mention("forearm"),
        words.is_hand(),
        words.mention("palm"),
        words.digit().is_some() || words.mention("finger"),
    ];
    ranks.iter().rposition(|&fits| fits).filter(|_| !words.mention("control") && !words.mention("leg"))
}

/// A forearm, hand or digit with no such bone above it goes to the nearest that its name asks for.
fn by_name(scene: &Scene, skin_weights: &SkinWeights, bone: NodeId) -> Option<NodeId> {
    let skeleton = &scene.skeleton;
    let words = |bone: NodeId| Words::of(skeleton.name(bone));
    let (own, side) = (rank(&words(bone)).filter(|&own| own > 0)?, words(bone).side());
    let is_held = |above: NodeId| rank(&words(above)).is_some() || skin_weights.blends(bone, above);
    if skeleton.bones_above(bone).any(is_held) {
        return None;
    }
    let fits = |&other: &NodeId| {
        skeleton.nodes[other].owner == skeleton.nodes[bone].owner
            && words(other).side() == side
            && is_possible(scene, skin_weights, bone, other)
    };
    let of_rank = |wanted: usize| {
        let ranked = skeleton.bones().filter(|&other| rank(&words(other)) == Some(wanted)).filter(fits);
        let nearest = |&other: &NodeId| skeleton.neutral.at(other).distance(skeleton.neutral.at(bone));
        least_by(
            ranked.clone().filter(|&other| skin_weights.weighted[other] >= skin_weights.weighted[bone]),
            nearest,
        )
        .or(least_by(ranked, nearest))
    };
    // A later joint of a digit or a limb has the rank of the one before it, and only the skin can tell which is first.
    let before =
        by_skin(scene, skin_weights, bone).filter(|&other| rank(&words(other)) == Some(own) && own != 3);
    let before = before.filter(|&other| words(other).digit() == words(bone).digit());
    before.or_else(|| {
        (own.min(3).saturating_sub(if own > 2 { 2 } else { 1 })..own.min(3)).rev().find_map(of_rank)
    })
}

/// Skin bends round the head of the lower of two bones.
fn by_skin(scene: &Scene, skin_weights: &SkinWeights, bone: NodeId) -> Option<NodeId> {
    let skeleton = &scene.skeleton;
    let holder = skeleton.bones_above(bone).find(|&above| skin_weights.weighted[above]);
    if holder.is_some_and(|holder| stays_on(scene, skin_weights, bone, holder))
        || skeleton.bones_above(bone).any(|above| skin_weights.blends(bone, above))
    {
        return None;
    }
    let head = |bone: NodeId| skeleton.rest.at(bone);
    let above = skin_weights.partners[bone].iter().filter(|partner| {
        partner.seam.distance(head(bone)) < 0.8 * partner.seam.distance(head(partner.bone))
            && is_possible(scene, skin_weights, bone, partner.bone)
    });
    most_by(above, |partner| partner.sum).map(|partner| partner.bone)
}

/// An upper arm may have no skin, and then only the elbow that it swings about shows whose it is.
fn by_motion(scene: &Scene, skin_weights: &SkinWeights, bone: NodeId) -> Option<NodeId> {
    const SWING_DEG: f32 = 2.0;
    let (skeleton, first) = (&scene.skeleton, scene.played().next()?);
    let strays = |above: NodeId| {
        let own = inverse_of(&first.nodes[above])?.transform_point3(first.at(bone));
        let gaps = scene.played().map(|pose| pose.nodes[above].transform_point3(own).distance(pose.at(bone)));
        Some(gaps.fold(0.0, f32::max) / first.at(above).distance(first.at(bone)))
            .filter(|&share| share < 0.01)
    };
    if !skin_weights.bends(bone)
        || skeleton.bones_above(bone).any(|above| skin_weights.weighted[above] || strays(above).is_some())
    {
        return None;
    }
    let swings = |&other: &NodeId| {
        skeleton.nodes[other].owner == skeleton.nodes[bone].owner
            && !skin_weights.weighted[other]
            && skeleton.child_bones(other).next().is_none()
            && !skeleton.is_under(other, bone)
            && scene.played().any(|pose| turn_between(pose.axes(other), first.axes(other)) > SWING_DEG)
    };
    least_by(skeleton.bones().filter(swings).filter_map(|other| Some((other, strays(other)?))), |found| {
        found.1
    })
    .map(|found| found.0)
}
