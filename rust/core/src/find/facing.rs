//! Which way is up, and which way the player faces.

use super::names::Words;
use super::sorting::Sorted;
use super::{Guesses, barrel};
use crate::Result;
use crate::body::{Pair, Side};
use crate::error::refuse;
use crate::math::{angle, least_by, most_by, square_to, unit};
use crate::rig::Arm;
use crate::scene::{Pose, Scene};
use crate::setup::Setup;
use glam::{Affine3A, Mat3, Vec3};

/// A weapon held this far off an axis is still taken to be held by someone who faces along the axis.
const CANT_DEG: f32 = 20.0;

/// The turn that takes the world into lab space: X right, Y forward, Z up.
pub fn find(
    scene: &Scene,
    idle: &Pose,
    arms: &Pair<Arm>,
    sorted: &Sorted,
    barrel: Option<Vec3>,
    setup: &Setup,
    guessed: &mut Guesses,
) -> Result<Affine3A> {
    let skeleton = &scene.skeleton;
    let armature = idle.nodes[skeleton.nodes[arms[Side::Right].hand].owner];
    let signed = |axes: [Vec3; 3]| axes.into_iter().flat_map(|axis| [axis, -axis]);
    let axes =
        || signed(Vec3::AXES).chain(signed(Vec3::AXES.map(|axis| unit(armature.transform_vector3(axis)))));
    let symmetric = [&skeleton.rest, idle].into_iter().find(|pose| {
        is_symmetric(pose, arms) && left_to_right(pose, arms).dot(left_to_right(idle, arms)) > 0.0
    });
    let shoulders = left_to_right(symmetric.unwrap_or(idle), arms);
    let barrel = barrel.filter(|_| is_held(idle, arms, sorted));

    let up = setup.up.map(|up| up.0).unwrap_or_else(|| {
        let felt = match barrel {
            Some(barrel) => up_from_weapon(idle, arms, sorted, barrel),
            None => up_from_body(scene, idle, arms, shoulders),
        };
        // Blender's importers stand nearly everything upright, so it takes clear evidence to say otherwise.
        let upright = felt.z > 0.35 || felt == Vec3::ZERO;
        let up = if upright {
            Vec3::Z
        } else {
            most_by(axes(), |axis| (axis.dot(felt) * 1e3).round()).unwrap_or(Vec3::Z)
        };
        guessed.note("up", axis_name(up));
        up
    });
    let forward = setup.forward.map(|forward| forward.0).unwrap_or_else(|| {
        let aimed = barrel.filter(|barrel| barrel.dot(up).abs() < 0.9).map(|barrel| square_to(barrel, up));
        let square = unit(up.cross(shoulders));
        let (felt, reason, leeway) = match (aimed, symmetric) {
            (Some(aimed), _) => (aimed, "the weapon", CANT_DEG),
            (None, Some(_)) => (square, "the shoulders", CANT_DEG),
            // A shooter's shoulders stand at an angle, so they only hint at an axis.
            (None, None) => (unit(square + square_to(outstretched(idle, arms), up)), "the arms", 46.0),
        };
        let level = axes().filter(|axis| axis.dot(up).abs() < 1e-3);
        let nearest =
            least_by(level, |axis| angle(*axis, felt).round()).filter(|axis| angle(*axis, felt) <= leeway);
        let square = symmetric.map(|_| square).filter(|square| angle(*square, felt) <= CANT_DEG);
        let forward = nearest.or(square).unwrap_or(felt).normalize_or(up.any_orthonormal_vector());
        guessed.note("forward", format!("{}, from {reason}", axis_name(forward)));
        forward
    });
    let Some(right) = forward.cross(up).try_normalize().filter(|_| forward.dot(up).abs() < 0.999) else {
        refuse!("The rig's 'forward' ({}) and 'up' ({}) are on one line.", axis_name(forward), axis_name(up));
    };
    Ok(Affine3A::from_mat3(Mat3::from_cols(right, up.cross(right), up).transpose()))
}

/// A weapon that lies apart from the hands says nothing of where the player faces.
fn is_held(idle: &Pose, arms: &Pair<Arm>, sorted: &Sorted) -> bool {
    const HELD_CM: f32 = 25.0;
    let palms = arms.0.each_ref().map(|arm| arm.joints(idle).palm_centre());
    let mut points =
        sorted.weapon.values().flatten().flatten().map(|&vertex| sorted.idle_points[vertex as usize]);
    points.any(|point| palms.iter().any(|palm| palm.distance(point) < HELD_CM))
}

fn left_to_right(pose: &Pose, arms: &Pair<Arm>) -> Vec3 {
    let [left, right] = arms.0.each_ref().map(|arm| pose.at(arm.upper) + pose.at(arm.lower));
    unit(right - left)
}

fn outstretched(pose: &Pose, arms: &Pair<Arm>) -> Vec3 {
    arms.0.iter().map(|arm| pose.at(arm.hand) - pose.at(arm.upper)).sum()
}

/// Whether the arms mirror each other, so that the shoulders are square to the way they face.
fn is_symmetric(pose: &Pose, arms: &Pair<Arm>) -> bool {
    let [left, right] =
        arms.0.each_ref().map(|arm| [arm.upper, arm.lower, arm.hand].map(|bone| pose.at(bone)));
    (1..3).all(|joint| angle(right[joint] - left[joint], right[0] - left[0]) < 1.0)
}

/// The barrel runs above the hands, and the firing hand's index finger is above its others.
fn up_from_weapon(idle: &Pose, arms: &Pair<Arm>, sorted: &Sorted, barrel: Vec3) -> Vec3 {
    let joints = Side::BOTH.map(|side| arms[side].joints(idle));
    let Some(firing) = least_by(&joints, |joints| joints.palm_centre().dot(barrel)) else {
        return Vec3::ZERO;
    };
    let body = sorted.weapon[0].iter().flatten().map(|&vertex| sorted.idle_points[vertex as usize]);
    let muzzle = barrel::end_of(&body.collect::<Vec<_>>(), barrel, firing.across());
    let above_elbows = muzzle - joints[0].elbow.midpoint(joints[1].elbow);
    unit(
        [firing.across(), muzzle - firing.palm_centre(), above_elbows]
            .map(|cue| square_to(cue, barrel))
            .iter()
            .sum(),
    )
}

/// Elbows hang, the head and the shoulders stand over the root, and the hands are not behind the back.
fn up_from_body(scene: &Scene, idle: &Pose, arms: &Pair<Arm>, shoulders: Vec3) -> Vec3 {
    let skeleton = &scene.skeleton;
    let joints = Side::BOTH.map(|side| arms[side].joints(idle));
    let (chest, reach) = (joints[0].shoulder.midpoint(joints[1].shoulder), arms[Side::Right].reach(idle));
    let head =
        skeleton.ids().find(|&node| skeleton.is_bone(node) && Words::of(skeleton.name(node)).mention("head"));
    let root = skeleton.bones_above(arms[Side::Right].upper).last();
    let of_arms = joints.iter().map(|j| {
        let ahead = (j.wrist - j.shoulder) / reach + j.across() * 0.3;
        (j.shoulder - j.elbow) / reach + shoulders.cross(ahead) * 0.7
    });
    let spine =
        head.map(|head| idle.at(head) - chest).into_iter().chain(root.map(|root| chest - idle.at(root)));
    square_to(of_arms.chain(spine.map(|cue| (cue / reach).clamp_length_max(1.0))).sum(), shoulders)
}

fn axis_name(direction: Vec3) -> String {
    let axis = direction.abs().max_position();
    if direction[axis].abs() > 0.9999 {
        format!("{}{}", if direction[axis] < 0.0 { '-' } else { '+' }, ["X", "Y", "Z"][axis])
    } else {
        format!("{direction:.3}")
    }
}
