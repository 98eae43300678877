//! How one version of a clip differs from another.

use crate::math::runs;
use crate::model::{Arm, Clip, ClipSample, Limb, NodeId, Rig, Segments, Side};
use rayon::prelude::*;
use std::ops::BitOr;

/// For each frame and the step after it, the segments that may lie otherwise on the props.
pub fn changed_segments(rig: &Rig, old: &Clip, new: &Clip) -> Vec<Segments> {
    let moved_by = Vec::from_iter(rig.skeleton.ids().map(|node| segments_moved_by(rig, node)));
    let moved = |sample: &ClipSample| {
        let old = old.pose_at(sample.seconds, &rig.skeleton);
        let nodes = old.nodes.iter().zip(&sample.pose.nodes).zip(&moved_by);
        let apart = nodes.filter(|((old, new), _)| {
            !(old.translation.abs_diff_eq(new.translation, 0.004)
                && old.matrix3.abs_diff_eq(new.matrix3, 1e-3 * new.y_axis.length()))
        });
        apart.fold(Segments::NONE, |all, (_, &own)| all | own)
    };
    let of_frame = |frame: usize| new.step(frame).map(moved).fold(Segments::NONE, BitOr::bitor);
    (0..new.frames.len()).into_par_iter().map(of_frame).collect()
}

/// Those whose skin a node can move against the props. The heel of the palm goes partly with the forearm.
fn segments_moved_by(rig: &Rig, node: NodeId) -> Segments {
    let is_under = |above: NodeId| rig.skeleton.hangs_from(node, above);
    let of_arm = |arm: &Arm| {
        let is_of_hand = is_under(arm.hand) || arm.digits.iter().any(|digit| digit.joints.contains(&node));
        let is_of_arm = is_under(arm.root()) || arm.roles().iter().any(|(_, own)| *own == node);
        (is_of_hand || is_of_arm)
            .then(|| Segments::of_side(arm.side).filter(|own| is_of_hand || own.limb <= Limb::Palm))
    };
    let is_of_prop = rig.weapon.as_ref().is_some_and(|weapon| weapon.carriers.contains(&node));
    rig.arms.iter().filter(|_| !is_of_prop).find_map(of_arm).unwrap_or(Segments::ALL)
}

/// For each changed frame, the unchanged ones just before and after its run. A first guess bridges these, so the
/// faults that they have are not its doing.
pub fn frames_round(is_changed: &[bool]) -> Vec<Vec<usize>> {
    let mut round = vec![Vec::new(); is_changed.len()];
    for run in runs(is_changed.iter().copied()) {
        let ends = [run.start.checked_sub(1), Some(run.end).filter(|&end| end < is_changed.len())];
        round[run].fill(ends.into_iter().flatten().collect());
    }
    round
}

/// The elbows whose top speed has grown by more than a tenth, and 30 cm/s, beyond what their hand's has. Each has a
/// speed to keep to, in cm a frame.
pub fn outpaced_elbows(rig: &Rig, old: &Clip, new: &Clip) -> impl Iterator<Item = (Side, NodeId, f32)> {
    let top_speeds = move |node: NodeId| {
        [old, new].map(|clip| {
            let steps =
                clip.frames.windows(2).map(|pair| pair[0].pose.at(node).distance(pair[1].pose.at(node)));
            steps.fold(0.0, f32::max)
        })
    };
    rig.arms.iter().filter_map(move |arm| {
        let ([before, after], hand) = (top_speeds(arm.lower?), top_speeds(arm.hand));
        let (led, gain) = (before + (hand[1] - hand[0]).max(0.0), (0.1 * before).max(30.0 / new.fps as f32));
        // A bound gives a little.
        (after > led + gain).then_some((arm.side, arm.lower?, led + gain / 2.0))
    })
}
