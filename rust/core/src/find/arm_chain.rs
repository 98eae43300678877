//! The elbow and shoulder above a hand.

use super::flesh::Flesh;
use super::names::Words;
use crate::math::{distance_to_segment, least_by};
use crate::scene::{NodeId, Skeleton};

pub struct ArmChain {
    pub upper: NodeId,
    pub lower: NodeId,
    /// How unlike a human arm it is. Names that fit take it below 0.
    pub oddness: f32,
}

/// The likeliest arm for a hand. `palm_length` runs from wrist to knuckles.
///
/// A hand may hang from an IK control instead of its forearm. Then shared skin or a name leads to the forearm.
pub fn above_hand(skeleton: &Skeleton, flesh: &Flesh, hand: NodeId, palm_length: f32) -> Option<ArmChain> {
    const DETACHED: f32 = 0.6;
    const MOST_ABOVE: usize = 12;
    let (rest, side) = (&skeleton.rest, Words::of(skeleton.name(hand)).side());
    let is_named = |&bone: &NodeId| {
        let words = Words::of(skeleton.name(bone));
        words.mention("forearm") && !words.mention("control") && words.side() == side
    };
    let near = skeleton.ids().filter(|&bone| {
        skeleton.is_bone(bone)
            && skeleton.nodes[bone].owner == skeleton.nodes[hand].owner
            && rest.at(bone).distance(rest.at(hand)) < 5.0 * palm_length
    });
    let leads = near.filter(|bone| flesh.partners[hand].contains(bone) || is_named(bone));
    let detached = leads.filter(|&bone| !skeleton.is_under(bone, hand) && !skeleton.is_under(hand, bone));
    let lines =
        skeleton.bones_above(hand).take(1).map(|bone| (bone, 0.0)).chain(detached.map(|b| (b, DETACHED)));
    let chains = lines.filter_map(|(first, penalty)| {
        let above: Vec<_> =
            std::iter::once(first).chain(skeleton.bones_above(first)).take(MOST_ABOVE).collect();
        let collapsed = (penalty == 0.0).then(|| collapsed(skeleton, &above, hand, palm_length)).flatten();
        let chain = collapsed.or_else(|| best_among(skeleton, &above, hand, palm_length))?;
        Some(ArmChain { oddness: chain.oddness + penalty, ..chain })
    });
    least_by(chains, |chain| chain.oddness.min(f32::MAX))
}

/// The arm that the names give, if a limb of it has no length. It is to be refused, not read some other way.
fn collapsed(skeleton: &Skeleton, above: &[NodeId], hand: NodeId, palm_length: f32) -> Option<ArmChain> {
    let words = |bone: NodeId| Words::of(skeleton.name(bone));
    let elbow =
        above.iter().rposition(|&bone| words(bone).mention("forearm") && !words(bone).mention("twist"))?;
    let is_upper = |&&bone: &&NodeId| words(bone).mention("upper_arm") && !words(bone).mention("clavicle");
    let (upper, lower) = (*above[elbow + 1..].iter().rfind(is_upper)?, above[elbow]);
    let meets_elbow =
        |bone: NodeId| skeleton.rest.at(bone).distance(skeleton.rest.at(lower)) < 1e-3 * palm_length;
    (meets_elbow(upper) || meets_elbow(hand)).then_some(ArmChain { upper, lower, oddness: 0.0 })
}

/// Picks two of a line of bones, nearest the hand first, by proportion and name.
fn best_among(skeleton: &Skeleton, above: &[NodeId], hand: NodeId, palm_length: f32) -> Option<ArmChain> {
    const FOREARM_IN_PALMS: f32 = 2.6;
    let at = |bone: NodeId| skeleton.rest.at(bone);
    let named = |bone: NodeId, topic: &str| f32::from(Words::of(skeleton.name(bone)).mention(topic));
    let fit = |elbow: usize, shoulder: usize| {
        let (lower, upper) = (above[elbow], above[shoulder]);
        let (forearm, upper_arm) = (at(lower).distance(at(hand)), at(upper).distance(at(lower)));
        let proportions =
            (upper_arm / forearm).ln().abs() + (forearm / palm_length / FOREARM_IN_PALMS).ln().abs();
        // Only twist bones stand between two joints, and they lie on the line.
        let off_line = |bones: &[NodeId], from: NodeId, to: NodeId| -> f32 {
            let length = at(from).distance(at(to));
            bones
                .iter()
                .map(|&bone| 0.02 + 6.0 * distance_to_segment(at(bone), at(from), at(to)) / length)
                .sum()
        };
        let detours =
            off_line(&above[..elbow], lower, hand) + off_line(&above[elbow + 1..shoulder], upper, lower);
        let names = named(lower, "forearm") + 0.5 * named(upper, "upper_arm")
            - named(upper, "forearm")
            - 0.25 * named(upper, "clavicle")
            - 1.5 * (named(lower, "twist") + named(upper, "twist"));
        ArmChain { upper, lower, oddness: proportions + detours - names }
    };
    let pairs =
        (0..above.len()).flat_map(|elbow| (elbow + 1..above.len()).map(move |shoulder| (elbow, shoulder)));
    // A limb of no length makes the oddness infinite. It is kept as a last resort, to be refused by name.
    least_by(pairs.map(|(elbow, shoulder)| fit(elbow, shoulder)), |chain| chain.oddness.min(f32::MAX))
}
