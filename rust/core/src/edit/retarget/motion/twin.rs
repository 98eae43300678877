//! Carrying motion from one copy of a skeleton to another, such as a clip's FBX file to the rig.

use super::similarity::fit_rests;
use crate::Result;
use crate::error::refuse;
use crate::math::{inverse_of, turn_between};
use crate::model::{NodeId, Pose, Skeleton};
use glam::{Affine3A, Quat, Vec3};

/// How one skeleton's motion is laid on another that has the same bones.
pub struct Transfer {
    /// For each node of the target: its twin in the source, and what takes the twin's matrix to its own.
    twins: Vec<Option<(NodeId, Affine3A)>>,
    placement: Affine3A,
    /// The furthest that a joint of the fitted source is from the target's, in the target's units.
    pub mismatch: f32,
}

impl Transfer {
    /// `pairs` holds a source bone and its twin in the target.
    pub fn new(source: &Skeleton, target: &Skeleton, pairs: &[(NodeId, NodeId)]) -> Result<Self> {
        if pairs.len() < 3
            || pairs.iter().any(|&(from, to)| from >= source.nodes.len() || to >= target.nodes.len())
        {
            refuse!("only {} of its bones have the name of a bone in the rig, and 3 are needed", pairs.len());
        }
        let same_axes = with_same_axes(source, target, pairs);
        let (placement, mismatch) =
            same_axes.unwrap_or_else(|| fit_rests(source, target, pairs.iter().copied()));
        let mut twins = vec![None; target.nodes.len()];
        for &(from, to) in pairs {
            let (fitted, own) = (placement * source.rest.nodes[from], target.rest.nodes[to]);
            let rescale = Affine3A::from_scale(Vec3::splat(own.y_axis.length() / fitted.y_axis.length()));
            twins[to] = Some((from, if same_axes.is_some() { rescale } else { fitted.inverse() * own }));
        }
        Ok(Self { twins, placement, mismatch })
    }

    /// Whether the two are one skeleton, given each limb's ends in the source and in the target.
    pub fn fits(
        &self,
        within: f32,
        source: &Skeleton,
        target: &Skeleton,
        limbs: &[[[NodeId; 2]; 2]],
    ) -> bool {
        let is_as_long = |[from, to]: &[[NodeId; 2]; 2]| {
            let fitted = self.placement.transform_vector3(source.rest.at(from[1]) - source.rest.at(from[0]));
            (fitted.length() - target.rest.at(to[0]).distance(target.rest.at(to[1]))).abs() <= within
        };
        self.mismatch <= within && limbs.iter().all(is_as_long)
    }

    /// The target's pose. A node with no twin keeps its place on its parent, as `present` has it.
    pub fn apply(&self, source: &Pose, target: &Skeleton, present: &Pose) -> Pose {
        let mut nodes: Vec<Affine3A> = Vec::with_capacity(self.twins.len());
        for (node, twin) in self.twins.iter().enumerate() {
            nodes.push(match (twin, target.nodes[node].parent) {
                (Some((from, adjust)), parent) => {
                    let mut matrix = self.placement * source.nodes[*from] * *adjust;
                    if let Some(parent) = parent.filter(|_| target.nodes[node].connected) {
                        let joint = target.rest.nodes[parent].inverse() * target.rest.nodes[node];
                        matrix.translation = (nodes[parent] * joint).translation;
                    }
                    matrix
                }
                (None, Some(parent)) => inverse_of(&present.nodes[parent])
                    .map_or(present.nodes[node], |undo| nodes[parent] * undo * present.nodes[node]),
                (None, None) => present.nodes[node],
            });
        }
        Pose { nodes, ..Pose::default() }
    }
}

/// The placement and mismatch, if each bone has its children where its twin has them, in its own axes.
///
/// That holds in any pose, which matters: an FBX file with no mesh stores whatever pose it was saved in as
/// its rest pose. Matrices can then be copied as they are.
fn with_same_axes(
    source: &Skeleton,
    target: &Skeleton,
    pairs: &[(NodeId, NodeId)],
) -> Option<(Affine3A, f32)> {
    let offset = |skeleton: &Skeleton, bone: NodeId, parent: NodeId| {
        skeleton.rest.axes(parent).conjugate() * (skeleton.rest.at(bone) - skeleton.rest.at(parent))
    };
    let offsets = pairs.iter().filter_map(|&(from, to)| {
        let parents = (source.nodes[from].parent?, target.nodes[to].parent?);
        // What hangs from the root, such as the gun bone, is placed freely and says nothing of the build.
        let is_inner = pairs.iter().any(|pair| Some(pair.1) == target.nodes[parents.1].parent);
        (is_inner && pairs.contains(&parents))
            .then(|| (offset(source, from, parents.0), offset(target, to, parents.1)))
    });
    let offsets: Vec<_> = offsets.filter(|(from, to)| from.length() > 1e-6 && to.length() > 1e-6).collect();
    let mut scales: Vec<f32> = offsets.iter().map(|(from, to)| to.length() / from.length()).collect();
    scales.sort_by(f32::total_cmp);
    let scale = *scales.get(scales.len() / 2)?;
    // Shoulders and parts slide, so a few may differ.
    let alike: Vec<_> =
        offsets.iter().filter(|(from, to)| (*from * scale).distance(*to) < 0.01 * to.length()).collect();
    if alike.len() * 4 < offsets.len() * 3 {
        return None;
    }
    let mismatch = alike.iter().map(|(from, to)| (*from * scale).distance(*to)).fold(0.0, f32::max);
    // In one rest pose, the bones show how the two files' spaces differ. Otherwise they are taken to be one.
    let turns: Vec<Quat> =
        pairs.iter().map(|&(from, to)| target.rest.axes(to) * source.rest.axes(from).conjugate()).collect();
    let same_rest = turns.iter().all(|&turn| turn_between(turn, turns[0]) < 0.1);
    let scale = if (scale - 1.0).abs() < 1e-3 { 1.0 } else { scale };
    Some((
        if same_rest {
            fit_rests(source, target, pairs.iter().copied()).0
        } else {
            Affine3A::from_scale(Vec3::splat(scale))
        },
        mismatch,
    ))
}
