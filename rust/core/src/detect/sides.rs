//! Which side an arm is on.

use super::names::Words;
use crate::math::unit;
use crate::model::{Arm, DigitBones, Pose, Scene, Side};
use glam::Vec3;

/// A hand whose shape scores past this is clearly a left or a right one.
const CLEAR: f32 = 0.25;

pub struct Sided {
    /// Of the first arm. A second is on the other.
    pub side: Side,
    pub reason: &'static str,
    pub is_sure: bool,
}

/// A hand is left or right by its shape. Names decide only where that is unclear, as a mirrored rig keeps them.
pub fn tell_sides(scene: &Scene, arms: &[&Arm]) -> Sided {
    let skeleton = &scene.skeleton;
    let shapes: Vec<f32> =
        arms.iter().zip([1.0, -1.0]).map(|(arm, sign)| sign * right_handedness(scene, arm)).collect();
    let mirrored: Vec<bool> =
        arms.iter().map(|arm| skeleton.rest.nodes[arm.hand].matrix3.determinant() < 0.0).collect();
    let named: Vec<_> = arms.iter().map(|arm| named_side(scene, arm)).collect();
    let by_name = match named[..] {
        [Some(a), Some(b)] if a == b => (mirrored[0] != mirrored[1]).then(|| flipped_if(mirrored[0], a)),
        [a, b] => a.or(b.map(Side::other)).map(|side| flipped_if(mirrored[0] && mirrored[1], side)),
        _ => named[0].map(|side| flipped_if(mirrored[0], side)),
    };
    let shaped = || shapes.iter().zip(arms).filter(|(_, arm)| arm.palm.is_none()).map(|(shape, _)| *shape);
    let is_clear =
        shaped().count() > 0 && (shaped().all(|own| own > CLEAR) || shaped().all(|own| own < -CLEAR));
    let stance = if let [one, other] = arms { stance(scene, [one, other]) } else { 0.0 };
    let by_shape = if shapes.iter().sum::<f32>() + 0.1 * stance >= 0.0 { Side::Right } else { Side::Left };
    let (side, reason, is_sure) = match by_name {
        Some(side) if side == by_shape || !is_clear => {
            let is_swapped = mirrored.iter().all(|&own| own);
            (
                side,
                if is_swapped { "name, swapped as the rig is mirrored" } else { "name" },
                side == by_shape || stance * side.sign() > -0.5,
            )
        }
        Some(_) => (by_shape, "the shape of the hands, which the names contradict", arms.len() == 2),
        None if is_clear => (by_shape, "the shape of the hands", true),
        None => (by_shape, "the way that the arms stand", false),
    };
    Sided { side, reason, is_sure }
}

/// Above 0 for what seems to be a right arm, and 0 if nothing tells.
pub fn rightness(scene: &Scene, arm: &Arm) -> f32 {
    let is_mirrored = scene.skeleton.rest.nodes[arm.hand].matrix3.determinant() < 0.0;
    let named = named_side(scene, arm).map_or(0.0, |side| flipped_if(is_mirrored, side).sign());
    let shape = right_handedness(scene, arm);
    if shape.abs() > CLEAR { shape } else { named }
}

fn flipped_if(is_mirrored: bool, side: Side) -> Side {
    if is_mirrored { side.other() } else { side }
}

fn named_side(scene: &Scene, arm: &Arm) -> Option<Side> {
    [Some(arm.hand), arm.lower, arm.upper]
        .into_iter()
        .flatten()
        .find_map(|bone| Words::of(scene.skeleton.name(bone)).side())
}

/// Above 0 if the first arm stands on the right of an upright body. That faces where its hands reach; flat hands
/// that reach nowhere are modelled palm down, with the thumbs forward.
fn stance(scene: &Scene, arms: [&Arm; 2]) -> f32 {
    let in_pose = |pose: &Pose| {
        let [one, other] = arms.map(|arm| arm.joints(pose));
        let reach = (one.wrist + other.wrist - one.shoulder - other.shoulder)
            / arms[0].reach(pose).max(f32::MIN_POSITIVE);
        let thumbs = [one, other].map(|hand| hand.across() * f32::from(hand.has_palm_side));
        let ahead =
            reach + unit(one.hand_direction() + other.hand_direction()) * 0.2 + (thumbs[0] + thumbs[1]) * 0.5;
        ahead.cross(Vec3::Z).dot(unit(one.shoulder - other.shoulder))
    };
    scene.played().map(in_pose).sum::<f32>() / scene.played().count() as f32
}

/// Above 0 for a right hand: its fingers curl toward, and its thumb lies on, the side where a right palm is.
fn right_handedness(scene: &Scene, arm: &Arm) -> f32 {
    let in_pose = |pose: &Pose| {
        let joints = arm.joints(pose);
        let (along, across) = (joints.hand_direction(), joints.across());
        let curl = |digit: &DigitBones| -> f32 {
            let bones = digit.joints.windows(2).map(|pair| unit(pose.at(pair[1]) - pose.at(pair[0])));
            let directions: Vec<Vec3> = std::iter::once(along).chain(bones).collect();
            directions.windows(2).map(|pair| pair[0].cross(pair[1]).dot(across)).sum()
        };
        let thumb_lift =
            |thumb: &DigitBones| unit(pose.at(thumb.last()) - joints.wrist).dot(unit(across.cross(along)));
        let curls = arm.fingers().iter().map(curl).sum::<f32>() / arm.fingers().len().max(1) as f32;
        (curls + arm.thumb().map_or(0.0, thumb_lift)) * f32::from(joints.has_palm_side)
    };
    let posed = scene.poses().map(in_pose).sum::<f32>() / scene.poses().count() as f32;
    posed + in_pose(&scene.skeleton.neutral)
}
