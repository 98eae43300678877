//! Keys between frames.
//!
//! Bones that go straight from key to key let a hand stray from the weapon, by millimetres in a fast move.
//! There, and only there, the clip gets keys between its frames.

use crate::contacts::{Drift, Placement, kept_on};
use crate::math::most_by;
use crate::measure::timeline::differs;
use crate::model::{Clip, ClipSample, NodeId, Pose, Rig, Side};
use crate::posing::with_locals;
use rayon::prelude::*;

/// How far a hand may stray between keys while it keeps still on something, in cm and degrees.
const HELD: (f32, f32) = (0.05, 0.5);
const FREE: (f32, f32) = (0.4, 4.0);

fn straight(rig: &Rig, from: &ClipSample, to: &ClipSample, seconds: f64) -> Pose {
    let share = (seconds - from.seconds) / (to.seconds - from.seconds);
    from.pose.toward(&to.pose, share as f32, &rig.skeleton)
}

/// The samples to key: every frame, and what lies between where the hands would stray without it.
pub fn keyed(rig: &Rig, source: &Clip, clip: &Clip, placed: &[NodeId]) -> Vec<ClipSample> {
    let of_frame = |frame: usize| {
        let mut kept = vec![clip.frames[frame].clone()];
        let is_changed = |sample: &ClipSample| {
            differs(rig, &source.pose_at(sample.seconds, &rig.skeleton), &sample.pose, FREE.0, FREE.1)
        };
        let between = if placed.is_empty() { &[][..] } else { &clip.between[frame] };
        if between.iter().any(is_changed) && !clip.frames[frame..=frame + 1].iter().any(is_changed) {
            // A curve that is right on every key would be left as it is.
            kept.extend_from_slice(between);
        } else if !between.is_empty() {
            let step: Vec<&ClipSample> = clip.step(frame).collect();
            let leeway = Side::BOTH.map(|side| {
                if rig.arms.get(side).is_some()
                    && kept_on(rig, side, [&step[0].pose, &step[step.len() - 1].pose]).is_some()
                {
                    HELD
                } else {
                    FREE
                }
            });
            keep_needed(rig, &step, placed, leeway, &mut kept);
        }
        kept
    };
    (0..clip.frames.len()).into_par_iter().flat_map_iter(of_frame).collect()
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
        let played = with_locals(rig, pose, &straight(rig, step[0], step[last], *seconds), placed);
        let of_hand = |side: Side| {
            let [meant, played] = [pose, &played].map(|pose| Placement::of(&rig.posed(pose), side, against));
            let (Drift { cm, degrees, .. }, most) = (played.drift_from(&meant), leeway[side as usize]);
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
