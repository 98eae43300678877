//! The elbow and shoulder above a hand, as far as there are any.

use super::names::Words;
use super::skin_weights::SkinWeights;
use crate::math::{distance_to_segment, least_by};
use crate::model::{NodeId, Skeleton};
use glam::Vec3;

pub const FOREARM_IN_PALMS: f32 = 2.6;
/// The oddness of an arm that lacks a limb. A bone that is odder than this as the limb is not taken for it.
const MISSING_LIMB: f32 = 1.0;
const STIFF: f32 = 0.5;
const MOST_ABOVE: usize = 12;

#[derive(Clone, Copy)]
pub struct ArmChain {
    pub upper: Option<NodeId>,
    pub lower: Option<NodeId>,
    /// How unlike a human arm it is. Names that fit take it below 0.
    pub oddness: f32,
}

pub struct ChainSearch<'a> {
    pub skeleton: &'a Skeleton,
    pub skin_weights: &'a SkinWeights,
    /// A bone above two of these is the trunk's.
    pub hands: &'a [NodeId],
}

impl ChainSearch<'_> {
    /// The likeliest arm for a hand. `palm_length` runs from wrist to knuckles.
    ///
    /// A hand may hang from an IK control instead of its forearm. Then shared skin or a name leads to the forearm.
    pub fn above_hand(&self, hand: NodeId, palm_length: f32) -> ArmChain {
        const DETACHED: f32 = 0.6;
        let (skeleton, side) = (self.skeleton, self.words(hand).side());
        let is_named = |bone: NodeId| {
            let words = self.words(bone);
            words.mention("forearm") && !words.mention("control") && words.side() == side
        };
        let detached = skeleton.bones().filter(|&bone| {
            skeleton.nodes[bone].owner == skeleton.nodes[hand].owner
                && self.at(bone).distance(self.at(hand)) < 5.0 * palm_length
                && (self.skin_weights.blends(hand, bone) || is_named(bone))
                && !skeleton.is_under(bone, hand)
                && !skeleton.is_under(hand, bone)
        });
        let own = self.line_from(skeleton.bones_above(hand).next(), hand);
        if let Some(collapsed) = self.collapsed(&own, hand, palm_length) {
            return collapsed;
        }
        let lines = detached.map(|first| (self.line_from(Some(first), hand), DETACHED));
        let chains = [(own, 0.0)].into_iter().chain(lines).flat_map(|(above, penalty)| {
            let elbows = (0..above.len()).map(|elbow| {
                let (lower, forearm) = (above[elbow], self.at(above[elbow]).distance(self.at(hand)));
                let oddness = (forearm / palm_length / FOREARM_IN_PALMS).ln().abs()
                    + self.limb_oddness(lower, &above[..elbow], self.at(hand))
                    - self.named(lower, "forearm");
                let upper = self.above_elbow(&above[elbow..], forearm);
                // The halves of a forearm are like an arm in all but that they never bend.
                let is_straight = |upper: NodeId| {
                    distance_to_segment(self.at(lower), self.at(upper), self.at(hand)) < 0.02 * forearm
                };
                let stiffness = STIFF * f32::from(upper.upper.is_none_or(is_straight));
                ArmChain { oddness: upper.oddness + oddness + penalty + stiffness, ..upper }
            });
            elbows.collect::<Vec<_>>()
        });
        let alone = ArmChain { upper: None, lower: None, oddness: 2.0 * MISSING_LIMB + STIFF };
        least_by(chains.chain([alone]), |chain| chain.oddness.min(f32::MAX)).unwrap_or(alone)
    }

    /// The same for a forearm that has no hand bone under it.
    pub fn above_forearm(&self, lower: NodeId, length: f32) -> ArmChain {
        let above = self.line_from(self.skeleton.bones_above(lower).next(), lower);
        let chain = self.above_elbow(&[&[lower], above.as_slice()].concat(), length);
        ArmChain { oddness: chain.oddness + MISSING_LIMB + STIFF - self.named(lower, "forearm"), ..chain }
    }

    /// `line` starts at the elbow.
    fn above_elbow(&self, line: &[NodeId], forearm: f32) -> ArmChain {
        let (lower, elbow) = (Some(line[0]), self.at(line[0]));
        let uppers = (1..line.len()).map(|shoulder| {
            let upper = line[shoulder];
            let names = 0.5 * self.named(upper, "upper_arm")
                - self.named(upper, "forearm")
                - 0.25 * self.named(upper, "clavicle");
            let oddness = (self.at(upper).distance(elbow) / forearm).ln().abs()
                + self.limb_oddness(upper, &line[1..shoulder], elbow)
                - names;
            ArmChain { upper: Some(upper), lower, oddness }
        });
        let none = ArmChain { upper: None, lower, oddness: MISSING_LIMB };
        least_by(uppers.chain([none]), |chain| chain.oddness.min(f32::MAX)).unwrap_or(none)
    }

    /// What speaks against a limb from this bone to `end`, with these bones on the way.
    fn limb_oddness(&self, bone: NodeId, between: &[NodeId], end: Vec3) -> f32 {
        let (skeleton, start) = (self.skeleton, self.at(bone));
        // Only twist bones stand between two joints, and they lie on the line.
        let off_line = |&other: &NodeId| {
            0.02 + 6.0 * distance_to_segment(self.at(other), start, end) / start.distance(end)
        };
        let is_trunk = self.hands.iter().filter(|&&hand| skeleton.is_under(hand, bone)).count() > 1;
        let is_bare = !self.skin_weights.weighted[bone]
            && !skeleton.child_bones(bone).any(|child| {
                self.skin_weights.weighted[child]
                    && self.at(child).distance(start) < 0.9 * start.distance(end)
            });
        let is_limb = ["upper_arm", "forearm"].iter().any(|topic| self.words(bone).mention(topic));
        let is_bare = is_bare && !is_limb && self.hands.iter().any(|&hand| self.skin_weights.weighted[hand]);
        let is_root = !is_limb && self.words(bone).mention("root");
        let is_on_joint = |above: NodeId| {
            self.skin_weights.weighted[above] && self.at(above).distance(start) < 0.01 * start.distance(end)
        };
        let is_helper = skeleton.bones_above(bone).next().is_some_and(is_on_joint);
        between.iter().map(off_line).sum::<f32>()
            + 0.5 * f32::from(is_helper && !is_limb)
            + 1.5 * self.named(bone, "twist")
            + 3.0 * f32::from(is_trunk || is_root)
            + f32::from(is_bare) * if skeleton.bones_above(bone).next().is_some() { 0.4 } else { 0.8 }
    }

    /// A bone and those above it, without any that carry no skin and only stand at the joint of one that does.
    fn line_from(&self, first: Option<NodeId>, mut below: NodeId) -> Vec<NodeId> {
        let skeleton = self.skeleton;
        let all: Vec<_> = first
            .into_iter()
            .flat_map(|first| skeleton.lineage(first))
            .take_while(|&node| skeleton.is_bone(node))
            .collect();
        let span = all.iter().map(|&bone| self.at(bone).distance(self.at(below))).fold(0.0, f32::max);
        let is_own_joint = |&bone: &NodeId| {
            let stands_in = self.skin_weights.weighted[below]
                && !self.skin_weights.weighted[bone]
                && self.at(bone).distance(self.at(below)) < 1e-3 * span;
            below = if stands_in { below } else { bone };
            !stands_in
        };
        all.into_iter().filter(is_own_joint).take(MOST_ABOVE).collect()
    }

    /// The arm that the names give, if a limb of it has no length. It is to be refused, not read some other way.
    fn collapsed(&self, above: &[NodeId], hand: NodeId, palm_length: f32) -> Option<ArmChain> {
        let is = |bone: NodeId, topic: &str, not: &str| {
            self.words(bone).mention(topic) && !self.words(bone).mention(not)
        };
        let elbow = above.iter().rposition(|&bone| is(bone, "forearm", "twist"))?;
        let (upper, lower) =
            (*above[elbow + 1..].iter().rfind(|&&bone| is(bone, "upper_arm", "clavicle"))?, above[elbow]);
        let meets_elbow = |bone: NodeId| self.at(bone).distance(self.at(lower)) < 1e-3 * palm_length;
        (meets_elbow(upper) || meets_elbow(hand)).then_some(ArmChain {
            upper: Some(upper),
            lower: Some(lower),
            oddness: 0.0,
        })
    }

    fn at(&self, bone: NodeId) -> Vec3 {
        self.skeleton.neutral.at(bone)
    }

    fn words(&self, bone: NodeId) -> Words {
        Words::of(self.skeleton.name(bone))
    }

    fn named(&self, bone: NodeId, topic: &str) -> f32 {
        f32::from(self.words(bone).mention(topic))
    }
}
