//! The roles in a bare skeleton, such as a motion file's, which may have legs and no fingers.

use super::arm_chain::ChainSearch;
use super::names::Words;
use super::skin_weights::SkinWeights;
use super::{Setup, find_rig};
use crate::math::{path_length, square_or_any, square_to};
use crate::model::{Arm, Arms, Meshes, NodeId, Pair, Pose, Scene, Side, Skeleton};
use glam::{Affine3A, Quat, Vec3};

/// Shoulder centre to wrist, in lengths of a palm.
const SPAN_IN_PALMS: f32 = 7.5;

pub struct Figure {
    /// An arm that was found by its names alone has no digits.
    pub arms: Option<Arms>,
    /// The turn that makes a pair of first-person arms face forward in lab space.
    pub facing: Quat,
}

impl Figure {
    /// `from_world` has taken the skeleton and the pose out of Blender's world, where Z is likely up.
    pub fn of(skeleton: &Skeleton, pose: &Pose, from_world: Affine3A) -> Self {
        let bare = |meshes| {
            let mut scene = Scene {
                skeleton: skeleton.clone(),
                meshes,
                pose: pose.clone(),
                clips: Vec::new(),
                cm_per_unit: 100.0,
            };
            scene.transform(from_world.inverse());
            scene
        };
        let Ok(scene) = Meshes::new(Vec::new(), skeleton).map(bare) else {
            return Self { arms: None, facing: Quat::IDENTITY };
        };
        let has_digits = |arm: &Arm| arm.chain().is_some() && arm.palm.is_none();
        match find_rig(scene.clone(), &Setup::default()).ok().filter(|rig| rig.arms.iter().all(has_digits)) {
            Some(rig) => {
                let facing = crate::math::rotation_of((rig.from_world * from_world.inverse()).matrix3);
                Self { arms: Some(rig.arms), facing }
            }
            None => {
                let arms = named_arms(&scene);
                let upright =
                    arms.as_ref().and_then(uppers).map(|uppers| upright(&skeleton.neutral, uppers, Vec3::Z));
                Self { arms, facing: upright.unwrap_or_default() }
            }
        }
    }
}

pub fn uppers(arms: &Arms) -> Option<Pair<NodeId>> {
    let [left, right] = arms.both()?;
    Some(Pair([left.upper?, right.upper?]))
}

/// Rest poses lean a little, so an axis within this cosine says more exactly what is meant.
pub(super) fn on_axis(direction: Vec3, cosine: f32) -> Vec3 {
    let axis = direction.abs().max_position();
    if direction[axis].abs() > cosine { Vec3::AXES[axis] * direction[axis].signum() } else { direction }
}

/// The turn that takes a figure's right and up to those of lab space.
pub(super) fn upright(rest: &Pose, shoulders: Pair<NodeId>, up: Vec3) -> Quat {
    let across = square_to(rest.at(shoulders[Side::Right]) - rest.at(shoulders[Side::Left]), up);
    let right = square_or_any(on_axis(across, 0.995), up);
    Quat::from_rotation_axes(right, up.cross(right), up).normalize().conjugate()
}

/// The topmost bone on a side whose name has a word of the topic.
pub(super) fn named(skeleton: &Skeleton, topic: &str, side: Option<Side>) -> Option<NodeId> {
    let fits = |&bone: &NodeId| {
        let words = Words::of(skeleton.name(bone));
        words.mention(topic) && words.side() == side && !words.mention("control") && !words.mention("twist")
    };
    skeleton.ids().filter(|&node| skeleton.is_bone(node)).find(fits)
}

fn named_arms(scene: &Scene) -> Option<Arms> {
    let (skeleton, skin_weights) = (&scene.skeleton, SkinWeights::new(scene));
    let [left, right] = Side::BOTH.map(|side| named(skeleton, "hand", Some(side)));
    let fork = skeleton.common_ancestor(left?, right?)?;
    let arm = |side: Side, hand: NodeId| {
        let line: Vec<_> = skeleton.lineage(hand).take_while(|&bone| bone != fork).chain([fork]).collect();
        let span = path_length(line.iter().map(|&bone| skeleton.neutral.at(bone)));
        let search = ChainSearch { skeleton, skin_weights: &skin_weights, hands: &[left?, right?] };
        let chain = search.above_hand(hand, span / SPAN_IN_PALMS);
        let clavicle =
            skeleton.bones_above(chain.upper?).next().filter(|&bone| line.contains(&bone) && bone != fork);
        Some(Arm { clavicle, ..Arm::new(side, [chain.upper?, chain.lower?, hand], Vec::new()) })
    };
    Some(crate::model::BySide(Pair([Some(arm(Side::Left, left?)?), Some(arm(Side::Right, right?)?)])))
}
