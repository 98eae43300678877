//! The hips, spine, neck and legs of a skeleton that has them.

use super::figure::{named, on_axis, upright};
use super::names::Words;
use crate::math::{least_by, unit};
use crate::model::{NodeId, Pair, Side, Skeleton};
use glam::{Quat, Vec3};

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
        let chest = skeleton.common_ancestor(shoulders[Side::Left], shoulders[Side::Right])?;
        let [left, right] = Side::BOTH.map(|side| leg(skeleton, side));
        let legs = Pair([left?, right?]);
        let hips = skeleton.common_ancestor(legs[Side::Left][0], legs[Side::Right][0])?;
        let up_to = |end: NodeId, start: NodeId| {
            let mut bones: Vec<_> =
                skeleton.lineage(end).take_while(|&bone| !skeleton.is_under(start, bone)).collect();
            bones.reverse();
            bones
        };
        let head = named(skeleton, "head", None).filter(|&head| skeleton.is_under(head, chest));
        let middle = |pair: [NodeId; 2]| skeleton.neutral.at(pair[0]).midpoint(skeleton.neutral.at(pair[1]));
        let felt = unit(middle(shoulders.0) - middle(legs.0.each_ref().map(|leg| leg[2])));
        let up = on_axis(felt, 0.95).normalize_or(Vec3::Z);
        skeleton.is_bone(hips).then(|| Self {
            hips: skeleton
                .common_ancestor(hips, chest)
                .filter(|&fork| skeleton.is_bone(fork))
                .unwrap_or(hips),
            spine: up_to(chest, hips),
            neck: head.map(|head| up_to(head, chest)).unwrap_or_default(),
            legs,
            facing: upright(&skeleton.neutral, shoulders, up),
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
    let (foot, at) = (named(skeleton, "foot", Some(side))?, |bone: NodeId| skeleton.neutral.at(bone));
    let words = |bone: NodeId| Words::of(skeleton.name(bone));
    let above: Vec<_> = skeleton.bones_above(foot).collect();
    let top = above.iter().take_while(|&&bone| words(bone).mention("leg")).count().max(2) - 1;
    let thigh = *above.get(top)?;
    let off_middle = |&&bone: &&NodeId| (at(bone).distance(at(thigh)) - at(bone).distance(at(foot))).abs();
    let calf = *least_by(&above[..top], off_middle)?;
    let toes: Vec<_> = skeleton.child_bones(foot).collect();
    Some([thigh, calf, foot].into_iter().chain(toes.first().copied().filter(|_| toes.len() == 1)).collect())
}
