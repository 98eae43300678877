//! The elbow and shoulder above a hand.

use super::names::Words;
use crate::math::{distance_to_segment, least_by};
use crate::scene::{NodeId, Skeleton};

pub struct ArmChain {
    pub upper: NodeId,
    pub lower: NodeId,
    /// How unlike a human arm it is. Names that fit take it below 0.
    pub oddness: f32,
}

/// Picks two ancestors of the hand by proportion and name. `palm_length` runs from wrist to knuckles.
pub fn above_hand(skeleton: &Skeleton, hand: NodeId, palm_length: f32) -> Option<ArmChain> {
    const FOREARM_IN_PALMS: f32 = 2.6;
    let above: Vec<NodeId> = skeleton.bones_above(hand).take(12).collect();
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
