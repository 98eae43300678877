//! Which of two arms is the left.

use super::names::Words;
use crate::body::Side;
use crate::math::unit;
use crate::rig::{Arm, DigitBones};
use crate::scene::{Pose, Scene};
use glam::Vec3;

/// A hand is left or right by its shape. Names decide only where that is unclear, as a mirrored rig keeps them.
pub fn tell_sides(scene: &Scene, arms: [&Arm; 2]) -> ([Side; 2], &'static str) {
    const CLEAR: f32 = 0.25;
    let skeleton = &scene.skeleton;
    let [first, second] = arms.map(|arm| right_handedness(scene, arm));
    let named = arms
        .map(|arm| [arm.hand, arm.lower, arm.upper].iter().find_map(|&b| Words::of(skeleton.name(b)).side()));
    let mirrored = arms.iter().all(|arm| skeleton.rest.nodes[arm.hand].matrix3.determinant() < 0.0);
    let by_name = named[0].or(named[1].map(Side::other)).filter(|_| named[0] != named[1]);
    let by_name = by_name.map(|side| if mirrored { side.other() } else { side });
    // Flat hands have no shape to go by. They are modelled palm down, with the thumbs forward.
    let [one, other] = arms.map(|arm| arm.joints(&skeleton.rest));
    let right = (one.across() + other.across()).cross(Vec3::Z);
    let stance = 0.1 * right.dot(unit(one.shoulder - other.shoulder));
    let by_shape = if first + stance > second { Side::Right } else { Side::Left };
    let shape_is_clear = first * second < 0.0 && first.abs().min(second.abs()) > CLEAR;
    let (side, reason) = match by_name {
        Some(side) if side == by_shape || !shape_is_clear => {
            (side, if mirrored { "name, swapped as the rig is mirrored" } else { "name" })
        }
        Some(_) => (by_shape, "the shape of the hands, which the names contradict"),
        None => (by_shape, "the shape of the hands"),
    };
    ([side, side.other()], reason)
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
        let (thumb, fingers) = (&arm.digits[0].joints, &arm.digits[1..]);
        let thumb_lift = unit(pose.at(thumb[thumb.len() - 1]) - joints.wrist).dot(unit(across.cross(along)));
        fingers.iter().map(curl).sum::<f32>() / fingers.len() as f32 + thumb_lift
    };
    let posed = scene.poses().map(in_pose).sum::<f32>() / scene.poses().count() as f32;
    posed + in_pose(&scene.skeleton.rest)
}
