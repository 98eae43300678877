//! The wrist of an arm with no wrist bone, and the knuckles of a hand with no fingers to show them.

use super::arm_chain::FOREARM_IN_PALMS;
use super::skin_weights::{SkinWeights, furthest};
use crate::math::{mean, most_by, square_or_any, square_to, unit};
use crate::model::{Arm, DigitBones, NodeId, RigidPalm, Scene};
use glam::{Quat, Vec3};
use indexmap::IndexSet;

/// From wrist to knuckles, in lengths of a finger's first bone, and as a share of a half-closed hand.
const PALM_IN_PHALANGES: f32 = 2.2;
const PALM_SHARE: f32 = 0.6;
/// From elbow to wrist, as a share of the way to the end of the hand.
const FOREARM_SHARE: f32 = 0.62;
/// Across the knuckles, in lengths of the palm.
const BREADTH: f32 = 0.7;

/// The middle of the fingers' knuckles, and the length of a palm that suits their first bones.
pub fn knuckles_and_palm(scene: &Scene, fingers: &[DigitBones]) -> Option<(Vec3, Option<f32>)> {
    let at = |bone: NodeId| scene.skeleton.neutral.at(bone);
    let firsts =
        fingers.iter().filter_map(|finger| Some(at(finger.joints[0]).distance(at(*finger.joints.get(1)?))));
    Some((
        mean(fingers.iter().map(|finger| at(finger.joints[0])))?,
        firsts.reduce(f32::max).map(|first| PALM_IN_PHALANGES * first),
    ))
}

/// From the bone's head to the far end of its skin and of its digits', or with no skin, to its furthest child.
pub fn span(scene: &Scene, skin_weights: &SkinWeights, arm: &Arm) -> Option<Vec3> {
    let (neutral, skin) = (&scene.skeleton.neutral, hand_skin(scene, skin_weights, arm));
    let head = neutral.at(arm.hand);
    let length = furthest(&skin, head);
    let far_half = mean(skin.iter().copied().filter(|point| point.distance(head) > 0.5 * length));
    let children = scene.skeleton.child_bones(arm.hand).map(|child| neutral.at(child) - head);
    let span =
        far_half.map(|far| unit(far - head) * length).or_else(|| most_by(children, |span| span.length()));
    span.filter(|span| span.length() > 0.0)
}

fn hand_skin(scene: &Scene, skin_weights: &SkinWeights, arm: &Arm) -> Vec<Vec3> {
    let digits = arm.digits.iter().flat_map(|digit| digit.joints.iter().copied());
    let bending = scene
        .skeleton
        .carried_by(arm.hand)
        .iter()
        .copied()
        .filter(|&bone| skin_weights.blends(bone, arm.hand));
    IndexSet::<NodeId>::from_iter(digits.chain([arm.hand]).chain(bending))
        .into_iter()
        .flat_map(|bone| skin_weights.skin_of(scene, bone))
        .collect()
}

/// From wrist to knuckles, if the hand's bone starts at the wrist.
pub fn palm_length(scene: &Scene, skin_weights: &SkinWeights, arm: &Arm) -> Option<f32> {
    let neutral = &scene.skeleton.neutral;
    let by_knuckles =
        knuckles_and_palm(scene, arm.fingers()).map(|(middle, _)| middle.distance(neutral.at(arm.hand)));
    let by_forearm = || {
        let above = arm.above_wrist().or(scene.skeleton.bones_above(arm.hand).next())?;
        Some(neutral.at(above).distance(neutral.at(arm.hand)) / FOREARM_IN_PALMS)
    };
    by_knuckles.or_else(|| Some(PALM_SHARE * span(scene, skin_weights, arm)?.length())).or_else(by_forearm)
}

/// Where the wrist is in the neutral pose, if the hand's bone is the forearm's.
pub fn implied_wrist(scene: &Scene, skin_weights: &SkinWeights, arm: &Arm) -> Option<Vec3> {
    let neutral = &scene.skeleton.neutral;
    let elbow = neutral.at(arm.hand);
    if let Some((knuckles, palm)) = knuckles_and_palm(scene, arm.fingers()) {
        let length = elbow.distance(knuckles);
        let palm = palm.unwrap_or(length / (1.0 + FOREARM_IN_PALMS)).min(0.5 * length);
        return Some(knuckles.move_towards(elbow, palm));
    }
    let like_upper_arm = || Some(elbow - neutral.at(arm.upper?));
    Some(elbow + span(scene, skin_weights, arm).map(|span| FOREARM_SHARE * span).or_else(like_upper_arm)?)
}

/// Gives an arm what its bones do not show.
pub fn complete(scene: &Scene, skin_weights: &SkinWeights, arm: &mut Arm) {
    let neutral = &scene.skeleton.neutral;
    let to_hand = neutral.nodes[arm.hand].inverse();
    if arm.lower == Some(arm.hand) {
        arm.wrist =
            implied_wrist(scene, skin_weights, arm).map_or(Vec3::Y, |wrist| to_hand.transform_point3(wrist));
    }
    if arm.fingers().len() >= 2 {
        return;
    }
    let (wrist, skin) = (arm.wrist_in(neutral), hand_skin(scene, skin_weights, arm));
    let forearm = arm.lower.map(|lower| wrist - neutral.at(lower));
    let by_skin =
        span(scene, skin_weights, arm).map(|span| PALM_SHARE * (neutral.at(arm.hand) + span - wrist));
    let palm = match (arm.fingers().first(), by_skin, forearm) {
        (Some(finger), ..) => neutral.at(finger.joints[0]) - wrist,
        // A hand is modelled in line with its forearm, and its curled fingers would pull it off that line.
        (None, Some(skin), Some(forearm)) if unit(skin).dot(unit(forearm)) > 0.8 => {
            unit(forearm) * skin.length()
        }
        (None, Some(skin), _) => skin,
        (None, None, Some(forearm)) => forearm / FOREARM_IN_PALMS,
        (None, None, None) => neutral.nodes[arm.hand].transform_vector3(Vec3::Y),
    };
    let along = palm.normalize_or(Vec3::Y);
    let thumb = arm.thumb().and_then(|thumb| mean(thumb.joints.iter().map(|&joint| neutral.at(joint))));
    let thumbward = thumb.map(|thumb| square_to(thumb - wrist, along)).filter(|way| *way != Vec3::ZERO);
    let is_of_palm = |point: &&Vec3| (0.3..1.0).contains(&((**point - wrist).dot(along) / palm.length()));
    let across = broadest(&Vec::from_iter(skin.iter().filter(is_of_palm).copied()), along).or(thumbward);
    let across = square_or_any(across.unwrap_or(Vec3::Z), along);
    let half = across * across.dot(thumbward.unwrap_or(across)).signum() * 0.5 * BREADTH * palm.length();
    let knuckles =
        [wrist + palm + half, wrist + palm - half].map(|knuckle| to_hand.transform_point3(knuckle));
    arm.palm = Some(RigidPalm { knuckles, has_thumb_side: thumbward.is_some() });
}

/// A palm is flat, so it is broadest square to the way in which it is thinnest.
fn broadest(points: &[Vec3], along: Vec3) -> Option<Vec3> {
    let extent = |way: &Vec3| {
        let places = points.iter().map(|point| point.dot(*way));
        places.clone().fold(f32::MIN, f32::max) - places.fold(f32::MAX, f32::min)
    };
    let ways = (0..36u8).map(|step| {
        Quat::from_axis_angle(along, f32::from(5 * step).to_radians()) * along.any_orthonormal_vector()
    });
    most_by(ways, |way| -extent(way)).filter(|_| !points.is_empty()).map(|thinnest| thinnest.cross(along))
}
