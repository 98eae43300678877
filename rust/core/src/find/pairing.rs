//! Every arm in the scene, and the two that make the likeliest pair.

use super::flesh::Flesh;
use super::names::Words;
use super::{arm_chain, digits, hands};
use crate::body::Side;
use crate::math::{least_by, mean};
use crate::rig::{Arm, DigitBones};
use crate::scene::{NodeId, Scene, Skeleton};

pub struct Candidate {
    /// Its side is not known yet.
    pub arm: Arm,
    oddness: f32,
}

pub fn candidates(scene: &Scene, flesh: &Flesh) -> Vec<Candidate> {
    hands::find_hands(scene, flesh)
        .iter()
        .filter_map(|hand| candidate(&scene.skeleton, flesh, hand))
        .collect()
}

fn candidate(skeleton: &Skeleton, flesh: &Flesh, hand: &hands::Hand) -> Option<Candidate> {
    let at = |bone: NodeId| skeleton.rest.at(bone);
    let digits = digits::name_digits(skeleton, hand)?;
    let palm_length = at(hand.bone).distance(mean(digits[1..].iter().map(|(_, joints)| at(joints[0])))?);
    let chain = arm_chain::above_hand(skeleton, flesh, hand.bone, palm_length)?;
    // Toes fan out as fingers do, but are short for their foot.
    let first_bone =
        digits[1..].iter().map(|(_, joints)| at(joints[0]).distance(at(joints[1]))).fold(0.0, f32::max);
    let stubbiness = (0.3 * palm_length / first_bone).ln().max(0.0);
    let words = Words::of(skeleton.name(hand.bone));
    let skinned = digits.iter().any(|(_, joints)| flesh.weighted[joints[0]]);
    let oddness =
        chain.oddness + 2.0 * stubbiness - f32::from(words.mention("hand")) - 2.0 * f32::from(skinned);
    let digits = digits.into_iter().map(|(digit, joints)| DigitBones::new(digit, joints)).collect();
    let arm = Arm::new(Side::Right, [chain.upper, chain.lower, hand.bone], digits);
    (!words.mention("leg")).then_some(Candidate { arm, oddness: oddness.min(1e3) })
}

pub fn best_pair<'a>(
    skeleton: &Skeleton,
    candidates: &'a [Candidate],
    home: Option<NodeId>,
) -> Option<[&'a Arm; 2]> {
    let owner = |candidate: &Candidate| skeleton.nodes[candidate.arm.hand].owner;
    let is_alone =
        |one: &Candidate| candidates.iter().filter(|other| owner(other) == owner(one)).count() == 1;
    let pairs =
        candidates.iter().enumerate().flat_map(|(i, a)| candidates[i + 1..].iter().map(move |b| (a, b)));
    let possible = pairs.filter(|(a, b)| {
        let at_home = home.is_none_or(|home| owner(a) == home || owner(b) == home);
        at_home && a.arm.upper != b.arm.upper && (owner(a) == owner(b) || is_alone(a) && is_alone(b))
    });
    let unlike = |a: &Arm, b: &Arm| (a.reach(&skeleton.rest) / b.reach(&skeleton.rest)).ln().abs().min(1e3);
    // The armature with the most bones comes first, so a control rig wins over the template it was made from.
    let lateness = |one: &Candidate| if owner(one) == owner(&candidates[0]) { 0.0 } else { 0.5 };
    least_by(possible, |(a, b)| a.oddness + b.oddness + 3.0 * unlike(&a.arm, &b.arm) + lateness(a))
        .map(|(a, b)| [&a.arm, &b.arm])
}
