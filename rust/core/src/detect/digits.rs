//! Which chain under a hand is which digit, and which of its bones are joints.

use super::hands::{Chain, Hand};
use super::names::Words;
use crate::math::{least_by, mean, most_by, path_length, square_to, unit};
use crate::model::{Digit, DigitBones, NodeId, Skeleton};
use glam::Vec3;

/// A thumb starts nearer the wrist than this share of the way to the nearest knuckle.
const THUMB_REACH: f32 = 0.85;

/// Each digit with its one to three joints, from the thumb outward.
pub fn name_digits(skeleton: &Skeleton, hand: &Hand, wrist: Vec3) -> Vec<DigitBones> {
    let mut chains = own_bones(skeleton, hand);
    while let Some(odd) = oddest(skeleton, &chains).filter(|_| chains.len() > 5) {
        chains.remove(odd);
    }
    let digits = named_in_order(skeleton, &chains, wrist).unwrap_or_default();
    digits.into_iter().map(|(digit, joints)| DigitBones::new(digit, joints)).collect()
}

fn named_in_order(skeleton: &Skeleton, chains: &[Chain], wrist: Vec3) -> Option<Vec<(Digit, Vec<NodeId>)>> {
    let at = |bone: NodeId| skeleton.neutral.at(bone);
    let named: Vec<_> = chains.iter().map(|chain| named_digit(skeleton, chain)).collect();
    let knuckles: Vec<_> = chains.iter().map(|chain| at(finger_joints(skeleton, wrist, chain)[0])).collect();
    let others = |thumb: usize| (0..chains.len()).filter(move |&chain| chain != thumb);

    // Without the thumb, the knuckles stand close together; and the thumb starts nearest the wrist.
    let by_shape = least_by(0..chains.len(), |&thumb| {
        let spans = others(thumb).flat_map(|a| others(thumb).map(move |b| (a, b)));
        let spread = spans.map(|(a, b)| knuckles[a].distance(knuckles[b])).fold(0.0, f32::max);
        spread + wrist.distance(knuckles[thumb])
    })?;
    let stands_apart = |&thumb: &usize| {
        let nearest = others(thumb).map(|other| wrist.distance(knuckles[other])).reduce(f32::min);
        let is_near_wrist =
            nearest.is_some_and(|nearest| wrist.distance(knuckles[thumb]) < THUMB_REACH * nearest);
        chains.len() == 5 || named[thumb].is_none() && is_near_wrist
    };
    let thumb =
        named.iter().position(|&digit| digit == Some(Digit::Thumb)).or(Some(by_shape).filter(stands_apart));

    let thumb_joints = thumb.map(|thumb| thumb_joints(skeleton, wrist, &chains[thumb]));
    let mut digits = Vec::from_iter(thumb_joints.clone().map(|joints| (Digit::Thumb, joints)));
    let mut fingers: Vec<usize> = (0..chains.len()).filter(|&chain| Some(chain) != thumb).collect();
    let Some(centre) = mean(fingers.iter().map(|&finger| knuckles[finger])) else { return Some(digits) };
    let outermost =
        most_by(fingers.iter().map(|&finger| knuckles[finger]), |knuckle| knuckle.distance(centre))?;
    let across = square_to(outermost - centre, unit(centre - wrist));
    // With no thumb, the little finger's knuckle is the one nearest the wrist.
    let inner = thumb_joints.and_then(|joints| mean(joints.iter().take(2).map(|&joint| at(joint))));
    let inner = inner.or(most_by(knuckles.iter().copied(), |knuckle| knuckle.distance(wrist)))?;
    let from_thumb = across * -across.dot(inner - centre).signum();
    fingers.sort_by(|&a, &b| knuckles[a].dot(from_thumb).total_cmp(&knuckles[b].dot(from_thumb)));

    let by_name: Option<Vec<Digit>> = fingers.iter().map(|&finger| named[finger]).collect();
    let distinct =
        |names: &Vec<Digit>| Digit::ALL.iter().all(|d| names.iter().filter(|name| *name == d).count() < 2);
    let labels = by_name.filter(|names| distinct(names) && !names.contains(&Digit::Thumb));
    let labels = labels.unwrap_or_else(|| Digit::ALL[1..].to_vec());
    let shortest = least_by(&fingers, |&&finger| chains[finger].bones.len() as f32).copied()?;
    let joints = |&finger: &usize| {
        // A finger with a bone more than its neighbour, well short of the knuckles, starts with a palm bone.
        let bones = &chains[finger].bones;
        let reach = |bone: NodeId| wrist.distance(at(bone)) / wrist.distance(knuckles[shortest]);
        let is_longer = bones.len() > chains[shortest].bones.len();
        if is_longer && reach(bones[0]) < 0.75 && reach(bones[1]) < 1.15 && reach(bones[1]) > 0.75 {
            return bones[1..].iter().copied().take(3).collect();
        }
        finger_joints(skeleton, wrist, &chains[finger])
    };
    digits.extend(labels.into_iter().zip(fingers.iter().map(joints)));
    digits.sort_by_key(|(digit, _)| *digit);
    Some(digits)
}

/// The chains without palm bones that several share, or that fan out from one point.
fn own_bones(skeleton: &Skeleton, hand: &Hand) -> Vec<Chain> {
    let at = |bone: NodeId| skeleton.neutral.at(bone);
    let trim = |(index, chain): (usize, &Chain)| {
        let tolerance = 0.01 * at(hand.bone).distance(at(chain.bones[chain.bones.len() - 1]));
        let others = hand.chains.iter().enumerate().filter(|(other, _)| *other != index);
        let is_shared = |&bone: &NodeId| {
            others
                .clone()
                .flat_map(|(_, other)| &other.bones)
                .any(|&other| at(other).distance(at(bone)) <= tolerance)
        };
        let mut bones: Vec<_> = chain.bones.iter().copied().skip_while(is_shared).collect();
        bones.dedup_by(|next, kept| at(*next).distance(at(*kept)) <= tolerance);
        // An unweighted bone with a tip after it is a joint that the skin happens not to use.
        if bones.len() == 2 && chain.beyond.len() >= 2 && bones[0] == chain.bones[0] {
            bones.push(chain.beyond[0]);
        }
        (bones.len() >= chain.bones.len().min(2)).then(|| Chain { bones, beyond: chain.beyond.clone() })
    };
    hand.chains.iter().enumerate().filter_map(trim).collect()
}

fn named_digit(skeleton: &Skeleton, chain: &Chain) -> Option<Digit> {
    chain.bones.iter().take(2).find_map(|&bone| Words::of(skeleton.name(bone)).digit())
}

/// The chain least like a digit: one with no digit's name, and furthest from the usual length.
fn oddest(skeleton: &Skeleton, chains: &[Chain]) -> Option<usize> {
    let length = |chain: &Chain| path_length(chain.bones.iter().map(|&bone| skeleton.neutral.at(bone)));
    let mut lengths: Vec<f32> = chains.iter().map(length).collect();
    lengths.sort_by(f32::total_cmp);
    let usual = *lengths.get(lengths.len() / 2)?;
    most_by(0..chains.len(), |&chain| {
        (length(&chains[chain]) / usual).ln().abs()
            + if named_digit(skeleton, &chains[chain]).is_some() { 0.0 } else { 9.0 }
    })
}

fn finger_joints(skeleton: &Skeleton, wrist: Vec3, chain: &Chain) -> Vec<NodeId> {
    let [first, second, _, ..] = chain.bones[..] else { return chain.bones.clone() };
    let [first, second] = [first, second].map(|bone| skeleton.neutral.at(bone));
    // A knuckle is about twice as far from the wrist as its bone is long; a palm bone starts much nearer.
    let palm_ratio = [0.8, 1.4, 1.6][(chain.bones.len() - 3).min(2)];
    let named_palm = Words::of(skeleton.name(chain.bones[0])).mention("palm");
    let has_palm_bone = named_palm || wrist.distance(first) < palm_ratio * first.distance(second);
    chain.bones.iter().copied().skip(usize::from(has_palm_bone)).take(3).collect()
}

fn thumb_joints(skeleton: &Skeleton, wrist: Vec3, chain: &Chain) -> Vec<NodeId> {
    let [first, second, _, _, ..] = chain.bones[..] else { return chain.bones.clone() };
    let [first, second] = [first, second].map(|bone| skeleton.neutral.at(bone));
    let starts_at_wrist = wrist.distance(first) < 0.25 * first.distance(second);
    let named_palm = Words::of(skeleton.name(chain.bones[0])).mention("palm");
    let has_palm_bone = starts_at_wrist || named_palm;
    chain.bones.iter().copied().skip(usize::from(has_palm_bone)).take(3).collect()
}
