//! What a mended clip does between its frames.
//!
//! Bones that go straight from key to key let a hand stray from the weapon, by millimetres in a fast move.
//! There, and only there, the clip gets keys between its frames.

use super::edit::{Edit, with_locals};
use crate::checks::hold::Placement;
use crate::math::most_by;
use crate::measure::timeline::differs;
use crate::model::{Clip, ClipSample, NodeId, Pose, Rig, Side};
use rayon::prelude::*;

/// How far a hand may stray between keys while it keeps still on something, in cm and degrees.
const HELD: (f32, f32) = (0.05, 0.5);
const FREE: (f32, f32) = (0.4, 4.0);

fn straight(rig: &Rig, from: &ClipSample, to: &ClipSample, seconds: f64) -> Pose {
    let share = (seconds - from.seconds) / (to.seconds - from.seconds);
    from.pose.toward(&to.pose, share as f32, &rig.skeleton)
}

/// The source's step after `frame`, with these nodes going straight from key to key as `clip` has them.
pub fn straightened(
    rig: &Rig,
    source: &Clip,
    clip: &Clip,
    frame: usize,
    nodes: &[NodeId],
) -> Vec<ClipSample> {
    let straightened = |sample: &ClipSample| {
        let straight = straight(rig, &clip.frames[frame], &clip.frames[frame + 1], sample.seconds);
        ClipSample { seconds: sample.seconds, pose: with_locals(rig, &sample.pose, &straight, nodes).pose }
    };
    source.between[frame].iter().map(straightened).collect()
}

/// The source's step after `frame`, with the edits of its two ends blended along it.
pub fn edited(rig: &Rig, source: &Clip, clip: &Clip, frame: usize, edits: &[Edit]) -> Vec<ClipSample> {
    let Some([from, to]) = clip.frames.get(frame..frame + 2) else { return Vec::new() };
    let at = |seconds: f64| {
        let share = (seconds - from.seconds) / (to.seconds - from.seconds);
        let edit = edits[frame].toward(&edits[frame + 1], share as f32);
        ClipSample { seconds, pose: edit.applied(rig, &source.pose_at(seconds, &rig.skeleton)).pose }
    };
    let mut times: Vec<f64> = source.between[frame].iter().map(|sample| sample.seconds).collect();
    let middle = at(from.seconds.midpoint(to.seconds));
    let straight = straight(rig, from, to, middle.seconds);
    if times.is_empty() && differs(rig, &middle.pose, &straight, 4.0 * HELD.0, 4.0 * HELD.1) {
        times = [0.25, 0.5, 0.75].map(|share| from.seconds + share * (to.seconds - from.seconds)).to_vec();
    } else if times.is_empty() && differs(rig, &middle.pose, &straight, HELD.0, HELD.1) {
        return vec![middle];
    }
    times.into_iter().map(at).collect()
}

/// The samples to key: every frame, and what lies between where the hands would stray without it.
pub fn keyed(rig: &Rig, clip: &Clip, placed: &[NodeId]) -> Vec<ClipSample> {
    let of_frame = |frame: usize| {
        let mut kept = vec![clip.frames[frame].clone()];
        if !clip.between[frame].is_empty() {
            let step: Vec<&ClipSample> = clip.step(frame).collect();
            let leeway = Side::BOTH.map(|side| {
                if rig.arms.get(side).is_some() && is_held(rig, side, &step) { HELD } else { FREE }
            });
            keep_needed(rig, &step, placed, leeway, &mut kept);
        }
        kept
    };
    (0..clip.frames.len()).into_par_iter().flat_map_iter(of_frame).collect()
}

fn is_held(rig: &Rig, side: Side, step: &[&ClipSample]) -> bool {
    super::holding::kept_on(rig, side, [&step[0].pose, &step[step.len() - 1].pose]).is_some()
}

fn keep_needed(
    rig: &Rig,
    step: &[&ClipSample],
    placed: &[NodeId],
    leeway: [(f32, f32); 2],
    kept: &mut Vec<ClipSample>,
) {
    let (last, against) = (step.len() - 1, rig.gun.unwrap_or(rig.armature()));
    let stray = |index: usize| {
        let ClipSample { seconds, pose } = step[index];
        let played = with_locals(rig, pose, &straight(rig, step[0], step[last], *seconds), placed).pose;
        let of_hand = |side: Side| {
            let [meant, played] = [pose, &played].map(|pose| Placement::of(&rig.posed(pose), side, against));
            let ((cm, degrees), most) = (played.drift_from(&meant), leeway[side as usize]);
            (cm / most.0).max(degrees / most.1)
        };
        (index, rig.sides().filter(|&side| rig.shows_arm(pose, side)).map(of_hand).fold(0.0, f32::max))
    };
    if let Some((worst, _)) = most_by((1..last).map(stray), |stray| stray.1).filter(|stray| stray.1 > 1.0) {
        keep_needed(rig, &step[..=worst], placed, leeway, kept);
        kept.push(step[worst].clone());
        keep_needed(rig, &step[worst..], placed, leeway, kept);
    }
}
