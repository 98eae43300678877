//! Everything in the scene that could be an arm, by its digits, its names or its shape.

use super::arm_chain::ChainSearch;
use super::hands::{self, Hand};
use super::names::Words;
use super::skin_weights::SkinWeights;
use super::{digits, palms};
use crate::math::{distance_to_segment, least_by};
use crate::model::{Arm, NodeId, Scene, Side};

/// An arm that is known only by its shape is at most this odd.
const ODDEST_SHAPE: f32 = 2.1;
/// A bone that is this many palms from its digits may be a forearm.
const FAR_FROM_DIGITS: f32 = 1.8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Digits,
    Name,
    Shape,
}

#[derive(Clone)]
pub struct Candidate {
    /// Its side is not known yet.
    pub arm: Arm,
    pub oddness: f32,
    pub evidence: Evidence,
}

/// Weaker evidence is looked at only in an armature that has not two arms by stronger.
pub fn candidates(scene: &Scene, skin_weights: &SkinWeights) -> Vec<Candidate> {
    let skeleton = &scene.skeleton;
    let words = |bone: NodeId| Words::of(skeleton.name(bone));
    let mut fans = hands::find_hands(scene, skin_weights);
    fans.retain(|hand| hands::has_digits(scene, skin_weights, hand));
    let mut wrists: Vec<NodeId> = fans.iter().map(|hand| hand.bone).collect();
    let is_new = |&bone: &NodeId| {
        wrists.iter().all(|&own| !skeleton.is_under(bone, own) && !skeleton.is_under(own, bone))
    };
    let named: Vec<_> = skeleton
        .bones()
        .filter(|&bone| words(bone).is_hand() && skin_weights.weighted[bone])
        .filter(is_new)
        .collect();
    wrists.extend(
        named
            .iter()
            .filter(|&&bone| named.iter().all(|&other| other == bone || !skeleton.is_under(bone, other))),
    );
    let search = ChainSearch { skeleton, skin_weights, hands: &wrists };

    let by_digits = fans.iter().filter_map(|hand| candidate(scene, &search, hand, Evidence::Digits));
    let mut found: Vec<_> = by_digits.filter(|one| one.arm.digits.len() >= 3).collect();
    for evidence in [Evidence::Name, Evidence::Shape] {
        let is_open = |&bone: &NodeId| {
            let own = || {
                found.iter().filter(|one| skeleton.nodes[one.arm.hand].owner == skeleton.nodes[bone].owner)
            };
            own().count() < 2
                && own().all(|one| {
                    !skeleton.is_under(bone, one.arm.root()) && !skeleton.is_under(one.arm.hand, bone)
                })
        };
        let may_be = |&bone: &NodeId| match evidence {
            Evidence::Shape => skin_weights.weighted[bone],
            _ => {
                words(bone).is_hand()
                    || ["forearm", "upper_arm"].iter().any(|topic| words(bone).mention(topic))
            }
        };
        let all = skeleton.bones().filter(may_be).filter(is_open);
        let all = all.filter_map(|bone| {
            candidate(scene, &search, &hands::hand_at(scene, skin_weights, bone), evidence)
        });
        let judged = |one: Candidate| match found.iter().any(|other| are_twins(scene, &one.arm, &other.arm)) {
            true => Some(Candidate { oddness: one.oddness.min(0.0), ..one }),
            false => is_believable(scene, skin_weights, &one).then_some(one),
        };
        let all: Vec<_> = all.filter_map(judged).collect();
        let is_best_of_its_arm = |one: &&Candidate| {
            let rivals = all.iter().filter(|other| share_bones(scene, &one.arm, &other.arm));
            least_by(rivals, |other| other.oddness).is_some_and(|best| best.arm.hand == one.arm.hand)
        };
        let best: Vec<_> = all.iter().filter(is_best_of_its_arm).cloned().collect();
        found.extend(best);
    }
    found
}

/// The arm that ends in a bone which the set-up names.
pub fn arm_at(scene: &Scene, skin_weights: &SkinWeights, bone: NodeId) -> Option<Arm> {
    let search = ChainSearch { skeleton: &scene.skeleton, skin_weights, hands: &[bone] };
    candidate(scene, &search, &hands::hand_at(scene, skin_weights, bone), Evidence::Name).map(|one| one.arm)
}

/// Whole arms whose limbs are of one length.
fn are_twins(scene: &Scene, a: &Arm, b: &Arm) -> bool {
    let limbs = |arm: &Arm| {
        arm.chain()
            .map(|chain| chain.map(|bone| scene.skeleton.neutral.at(bone)))
            .map(|[a, b, c]| [a.distance(b), b.distance(c)])
    };
    limbs(a).zip(limbs(b)).is_some_and(|(a, b)| (0..2).all(|limb| (a[limb] / b[limb] - 1.0).abs() < 0.01))
}

pub fn share_bones(scene: &Scene, a: &Arm, b: &Arm) -> bool {
    let skeleton = &scene.skeleton;
    let has = |arm: &Arm, other: &Arm| arm.bones().any(|(_, bone)| other.bones().any(|(_, own)| own == bone));
    has(a, b) || skeleton.is_under(a.hand, b.hand) || skeleton.is_under(b.hand, a.hand)
}

/// The bone is read as a hand, and as a forearm with no wrist bone, and the less odd reading wins.
fn candidate(scene: &Scene, search: &ChainSearch, hand: &Hand, evidence: Evidence) -> Option<Candidate> {
    let (skeleton, skin_weights, bone) = (search.skeleton, search.skin_weights, hand.bone);
    let (head, words) = (skeleton.neutral.at(bone), Words::of(skeleton.name(bone)));
    if ["leg", "head", "neck"].iter().any(|topic| words.mention(topic)) {
        return None;
    }
    let bare = Arm::of_hand(Side::Right, bone, digits::name_digits(skeleton, hand, head));
    let palm = palms::palm_length(scene, skin_weights, &bare);
    // Toes fan out as fingers do, but are short for their foot.
    let usual_palm = palms::knuckles_and_palm(scene, bare.fingers()).and_then(|(_, palm)| palm);
    let in_usual_palms = palm.zip(usual_palm).map(|(palm, usual)| palm / usual);
    let as_hand = palm.map(|palm| {
        let chain = search.above_hand(bone, palm);
        let stubbiness = in_usual_palms.map_or(0.0, |palms| (palms / 1.5).ln().max(0.0));
        let names =
            f32::from(words.mention("hand")) - f32::from(words.mention("forearm") && !words.mention("hand"));
        (
            Arm { upper: chain.upper, lower: chain.lower, ..bare.clone() },
            chain.oddness + 2.0 * stubbiness - names,
        )
    });
    let may_be_forearm = !words.is_hand() && in_usual_palms.is_none_or(|palms| palms > FAR_FROM_DIGITS);
    let as_forearm =
        palms::implied_wrist(scene, skin_weights, &bare).filter(|_| may_be_forearm).map(|wrist| {
            let chain = search.above_forearm(bone, head.distance(wrist));
            let digits = digits::name_digits(skeleton, hand, wrist);
            (Arm { upper: chain.upper, lower: chain.lower, digits, ..bare.clone() }, chain.oddness)
        });
    let (mut arm, oddness) =
        least_by(as_hand.into_iter().chain(as_forearm), |(_, oddness)| oddness.min(1e3))?;
    palms::complete(scene, skin_weights, &mut arm);
    Some(Candidate { arm, oddness: oddness.min(1e3), evidence })
}

/// A gun may have a bone that is named for the hand on it, and any three bones in a row make a chain.
fn is_believable(
    scene: &Scene,
    skin_weights: &SkinWeights,
    Candidate { arm, oddness, evidence }: &Candidate,
) -> bool {
    let skeleton = &scene.skeleton;
    let words = |bone: NodeId| Words::of(skeleton.name(bone));
    if words(arm.hand).mention("control")
        || words(arm.hand).mention("twist") && !skin_weights.weighted[arm.hand]
    {
        return false;
    }
    let is_named_forearm = arm.lower.is_some_and(|lower| words(lower).mention("forearm"));
    if *evidence == Evidence::Name {
        let is_drawn = arm.bones().any(|(_, bone)| skin_weights.weighted[bone]);
        let is_wristless = arm.lower == Some(arm.hand);
        return match words(arm.hand).is_hand() {
            true => is_named_forearm || is_drawn && skin_weights.weighted[arm.hand],
            false => is_wristless && is_named_forearm || is_drawn && is_limb_shaped(scene, skin_weights, arm),
        };
    }
    *oddness < ODDEST_SHAPE && arm.root() != arm.hand && is_limb_shaped(scene, skin_weights, arm)
}

/// The forearm's skin lies round its line, about as thick as a forearm is.
fn is_limb_shaped(scene: &Scene, skin_weights: &SkinWeights, arm: &Arm) -> bool {
    const RADIUS_SHARE: std::ops::Range<f32> = 0.06..0.45;
    let (joints, Some(lower)) = (arm.joints(&scene.skeleton.neutral), arm.lower) else { return false };
    let end = if lower == arm.hand { joints.middle_knuckle() } else { joints.wrist };
    let skin = skin_weights.skin_of(scene, lower);
    let radius = skin.iter().map(|&point| distance_to_segment(point, joints.elbow, end)).sum::<f32>()
        / skin.len() as f32;
    RADIUS_SHARE.contains(&(radius / joints.elbow.distance(joints.wrist)))
}
