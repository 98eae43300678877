//! The one or two candidates that are the rig's arms.

use super::candidates::{Candidate, Evidence, share_bones};
use super::sides::rightness;
use super::skin_weights::SkinWeights;
use crate::math::least_by;
use crate::model::{NodeId, Scene};

/// Two arms of one body differ less than this in the logarithm of their length.
const TWIN: f32 = 0.2;
/// The oddness of an arm with no other beside it.
const ONE_ARM: f32 = 2.0;

/// Empty if there is no arm. With `home`, at least one is in that armature.
pub fn best<'a>(
    scene: &Scene,
    skin_weights: &SkinWeights,
    all: &'a [Candidate],
    home: Option<NodeId>,
) -> Vec<&'a Candidate> {
    let (skeleton, neutral) = (&scene.skeleton, &scene.skeleton.neutral);
    let owner = |one: &Candidate| skeleton.nodes[one.arm.hand].owner;
    let is_alone = |one: &Candidate| {
        all.iter().filter(|other| owner(other) == owner(one) && other.evidence <= one.evidence).count() == 1
    };
    let unlike =
        |a: &Candidate, b: &Candidate| (a.arm.reach(neutral) / b.arm.reach(neutral)).ln().abs().min(1e3);
    let is_drawn = |one: &Candidate| one.arm.bones().any(|(_, bone)| skin_weights.shown[bone]);
    let is_pair = |&[a, b]: &[&Candidate; 2]| {
        let are_opposite = || rightness(scene, &a.arm) * rightness(scene, &b.arm) <= 0.0;
        !share_bones(scene, &a.arm, &b.arm)
            && is_drawn(a) == is_drawn(b)
            && (owner(a) == owner(b) || is_alone(a) && is_alone(b) && are_opposite())
            && (a.evidence.max(b.evidence) < Evidence::Shape || unlike(a, b) < TWIN)
    };
    let pairs = all.iter().enumerate().flat_map(|(index, a)| all[index + 1..].iter().map(move |b| [a, b]));
    // One chain of rigid pieces with nothing to confirm it is as likely to be a weapon's.
    let singles = all.iter().filter(|one| one.evidence < Evidence::Shape || skin_weights.bends(one.arm.hand));
    let sets = pairs.filter(is_pair).map(Vec::from).chain(singles.map(|one| vec![one]));

    let highest = all.iter().map(|one| neutral.at(one.arm.root()).z).fold(f32::MIN, f32::max);
    let oddness = |one: &Candidate| {
        let has_skin = one.arm.bones().any(|(_, bone)| skin_weights.weighted[bone]);
        let first = scene.played().next().map(|pose| pose.at(one.arm.hand));
        let moves = scene.played().any(|pose| Some(pose.at(one.arm.hand)) != first);
        // Legs are shaped like arms, and start lower.
        let lowness = (highest - neutral.at(one.arm.root()).z) / one.arm.reach(neutral);
        let doubtfulness = [0.0, 1.0, 2.0 + lowness][one.evidence as usize];
        // The armature with the most bones comes first, so a control rig wins over the template it was made from.
        let lateness = if owner(one) == owner(&all[0]) { 0.0 } else { 0.25 };
        one.oddness + doubtfulness + lateness
            - 2.0 * f32::from(has_skin)
            - 3.0 * f32::from(is_drawn(one))
            - f32::from(moves)
    };
    let at_home = sets.filter(|set| home.is_none_or(|home| set.iter().any(|one| owner(one) == home)));
    let sets: Vec<_> = at_home.collect();
    let cost = |set: &&Vec<&Candidate>| match set[..] {
        [a, b] => {
            let apart = neutral.at(a.arm.root()).distance(neutral.at(b.arm.root())) / a.arm.reach(neutral);
            (oddness(a) + oddness(b) + 3.0 * unlike(a, b)) / 2.0
                + 0.1 * apart * f32::from(owner(a) != owner(b))
        }
        _ => oddness(set[0]) + ONE_ARM,
    };
    let Some(best) = least_by(&sets, cost) else { return Vec::new() };
    // However much better one arm is than its partner, it does not go alone.
    let has_it =
        |set: &&Vec<&Candidate>| set.len() == 2 && set.iter().any(|one| one.arm.hand == best[0].arm.hand);
    least_by(sets.iter().filter(has_it), cost).unwrap_or(best).clone()
}
