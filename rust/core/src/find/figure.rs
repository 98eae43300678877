//! The roles in a bare skeleton, such as a motion file's, which may have legs and no fingers.

use super::flesh::Flesh;
use super::names::Words;
use super::{arm_chain, find_rig};
use crate::body::{Pair, Side};
use crate::math::{least_by, square_to, unit};
use crate::rig::Arm;
use crate::scene::{Meshes, NodeId, Pose, Scene, Skeleton};
use crate::setup::Setup;
use glam::{Affine3A, Quat, Vec3};

/// Shoulder centre to wrist, in lengths of a palm.
const SPAN_IN_PALMS: f32 = 7.5;

pub struct Figure {
    /// An arm that was found by its names alone has no digits.
    pub arms: Option<Pair<Arm>>,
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
        match find_rig(scene.clone(), &Setup::default()) {
            Ok(rig) => {
                let facing = crate::math::rotation_of((rig.from_world * from_world.inverse()).matrix3);
                Self { arms: Some(rig.arms), facing }
            }
            Err(_) => {
                let arms = named_arms(&scene);
                let upright = arms.as_ref().map(|arms| upright(&skeleton.rest, uppers(arms), Vec3::Z));
                Self { arms, facing: upright.unwrap_or_default() }
            }
        }
    }
}

pub fn uppers(arms: &Pair<Arm>) -> Pair<NodeId> {
    Pair::from_fn(|side| arms[side].upper)
}

/// Rest poses lean a little, so an axis within this cosine says more exactly what is meant.
fn on_axis(direction: Vec3, cosine: f32) -> Vec3 {
    let axis = direction.abs().max_position();
    if direction[axis].abs() > cosine { Vec3::AXES[axis] * direction[axis].signum() } else { direction }
}

/// The turn that takes a figure's right and up to those of lab space.
fn upright(rest: &Pose, shoulders: Pair<NodeId>, up: Vec3) -> Quat {
    let across = square_to(rest.at(shoulders[Side::Right]) - rest.at(shoulders[Side::Left]), up);
    let right = square_to(on_axis(across, 0.995), up).normalize_or(up.any_orthonormal_vector());
    Quat::from_rotation_axes(right, up.cross(right), up).normalize().conjugate()
}

/// The topmost bone on a side whose name has a word of the topic.
fn named(skeleton: &Skeleton, topic: &str, side: Option<Side>) -> Option<NodeId> {
    let fits = |&bone: &NodeId| {
        let words = Words::of(skeleton.name(bone));
        words.mention(topic) && words.side() == side && !words.mention("control") && !words.mention("twist")
    };
    skeleton.ids().filter(|&node| skeleton.is_bone(node)).find(fits)
}

fn named_arms(scene: &Scene) -> Option<Pair<Arm>> {
    let (skeleton, flesh) = (&scene.skeleton, Flesh::new(scene));
    let [left, right] = Side::BOTH.map(|side| named(skeleton, "hand", Some(side)));
    let fork = common_ancestor(skeleton, left?, right?)?;
    let arm = |side: Side, hand: NodeId| {
        let line: Vec<_> = skeleton.lineage(hand).take_while(|&bone| bone != fork).chain([fork]).collect();
        let span: f32 =
            line.windows(2).map(|pair| skeleton.rest.at(pair[0]).distance(skeleton.rest.at(pair[1]))).sum();
        let chain = arm_chain::above_hand(skeleton, &flesh, hand, span / SPAN_IN_PALMS)?;
        let clavicle =
            skeleton.bones_above(chain.upper).next().filter(|&bone| line.contains(&bone) && bone != fork);
        Some(Arm { clavicle, ..Arm::new(side, [chain.upper, chain.lower, hand], Vec::new()) })
    };
    Some(Pair([arm(Side::Left, left?)?, arm(Side::Right, right?)?]))
}

fn common_ancestor(skeleton: &Skeleton, a: NodeId, b: NodeId) -> Option<NodeId> {
    skeleton.lineage(a).find(|&above| skeleton.is_under(b, above))
}

/// All of a whole body but its arms.
pub struct Trunk {
    pub hips: NodeId,
    /// From above the hips to the bone that both arms hang from.
    pub spine: Vec<NodeId>,
    /// From above that to the head.
    pub neck: Vec<NodeId>,
    /// Thigh, calf, foot, and toes if they are one bone.
    pub legs: Pair<Vec<NodeId>>,
    /// The turn that stands the rest pose upright in lab space, facing forward.
    pub facing: Quat,
}

impl Trunk {
    pub fn find(skeleton: &Skeleton, shoulders: Pair<NodeId>) -> Option<Self> {
        let chest = common_ancestor(skeleton, shoulders[Side::Left], shoulders[Side::Right])?;
        let [left, right] = Side::BOTH.map(|side| leg(skeleton, side));
        let legs = Pair([left?, right?]);
        let hips = common_ancestor(skeleton, legs[Side::Left][0], legs[Side::Right][0])?;
        let up_to = |end: NodeId, start: NodeId| {
            let mut bones: Vec<_> =
                skeleton.lineage(end).take_while(|&bone| !skeleton.is_under(start, bone)).collect();
            bones.reverse();
            bones
        };
        let head = named(skeleton, "head", None).filter(|&head| skeleton.is_under(head, chest));
        let middle = |pair: [NodeId; 2]| skeleton.rest.at(pair[0]).midpoint(skeleton.rest.at(pair[1]));
        let felt = unit(middle(shoulders.0) - middle(legs.0.each_ref().map(|leg| leg[2])));
        let up = on_axis(felt, 0.95).normalize_or(Vec3::Z);
        skeleton.is_bone(hips).then(|| Self {
            hips: common_ancestor(skeleton, hips, chest)
                .filter(|&fork| skeleton.is_bone(fork))
                .unwrap_or(hips),
            spine: up_to(chest, hips),
            neck: head.map(|head| up_to(head, chest)).unwrap_or_default(),
            legs,
            facing: upright(&skeleton.rest, shoulders, up),
        })
    }

    pub fn chest(&self) -> NodeId {
        self.spine.last().copied().unwrap_or(self.hips)
    }

    pub fn bones(&self) -> impl Iterator<Item = NodeId> {
        std::iter::once(&self.hips)
            .chain(&self.spine)
            .chain(&self.neck)
            .chain(self.legs.0.iter().flatten())
            .copied()
    }
}

fn leg(skeleton: &Skeleton, side: Side) -> Option<Vec<NodeId>> {
    let (foot, at) = (named(skeleton, "foot", Some(side))?, |bone: NodeId| skeleton.rest.at(bone));
    let words = |bone: NodeId| Words::of(skeleton.name(bone));
    let above: Vec<_> = skeleton.bones_above(foot).collect();
    let top = above.iter().take_while(|&&bone| words(bone).mention("leg")).count().max(2) - 1;
    let thigh = *above.get(top)?;
    let off_middle = |&&bone: &&NodeId| (at(bone).distance(at(thigh)) - at(bone).distance(at(foot))).abs();
    let calf = *least_by(&above[..top], off_middle)?;
    let toes: Vec<_> = skeleton.child_bones(foot).collect();
    Some([thigh, calf, foot].into_iter().chain(toes.first().copied().filter(|_| toes.len() == 1)).collect())
}
