//! When a hand is on its hold and when it is away, and how a change fades from the one to the other.

use crate::contacts::{LEAVES_CM, LEAVES_DEG, Placement, STILL_CM, STILL_DEG};
use crate::math::{most_by, printed_seconds, runs, smoothstep};
use crate::model::{Clip, NodeId, Pose, Rig, Side};
use std::ops::Range;

/// A hand this near its place at idle is in the idle hold.
const IDLE_CM: f32 = 3.0;
const IDLE_DEG: f32 = 25.0;
const MOST_CANDIDATES: usize = 64;

pub struct Holding<'a> {
    /// A pose in which the hand has its usual hold.
    pub usual: &'a Pose,
    /// For each frame, whether the hand is on that hold or only slips from it.
    pub is_on: Vec<bool>,
}

impl<'a> Holding<'a> {
    /// A stated span to `keep` is widened by `blend_s`, so that all of it stays as it is.
    pub fn find(
        rig: &'a Rig,
        clip: &'a Clip,
        side: Side,
        on: Option<NodeId>,
        keep: Option<[f64; 2]>,
        blend_s: f64,
    ) -> Self {
        let placement = |pose: &Pose| Placement::of(&rig.posed(pose), side, on.unwrap_or(rig.armature()));
        let placements: Vec<Placement> = clip.frames.iter().map(|frame| placement(&frame.pose)).collect();
        let within = |of: &Placement, cm: f32, degrees: f32| -> Vec<bool> {
            placements
                .iter()
                .map(|other| other.drift_from(of))
                .map(|drift| drift.cm <= cm && drift.degrees <= degrees)
                .collect()
        };
        let company = |&frame: &usize| {
            within(&placements[frame], STILL_CM, STILL_DEG).iter().filter(|&&near| near).count() as f32
        };
        let near_idle = within(&placement(&rig.idle), IDLE_CM, IDLE_DEG);
        let mut candidates: Vec<usize> = (0..placements.len()).collect();
        if near_idle.contains(&true) {
            candidates.retain(|&frame| near_idle[frame]);
        }
        let stride = candidates.len().div_ceil(MOST_CANDIDATES);
        let usual = most_by(candidates.into_iter().step_by(stride), company).unwrap_or(0);
        let is_on = if let Some([from, to]) = keep {
            let is_outside = |seconds: f64| seconds < from - blend_s - 1e-6 || seconds > to + blend_s + 1e-6;
            clip.frames.iter().map(|frame| is_outside(frame.seconds)).collect()
        } else {
            let (mut is_on, is_near) = (
                within(&placements[usual], STILL_CM, STILL_DEG),
                within(&placements[usual], LEAVES_CM, LEAVES_DEG),
            );
            for away in runs(is_on.iter().map(|&on| !on)) {
                if is_near[away.clone()].iter().all(|&near| near) {
                    is_on[away].fill(true);
                }
            }
            is_on
        };
        Self { usual: &clip.frames[usual].pose, is_on }
    }

    pub fn kept_seconds(&self, clip: &Clip) -> Vec<[f64; 2]> {
        let seconds = |run: Range<usize>| {
            [run.start, run.end - 1].map(|frame| printed_seconds(clip.frames[frame].seconds))
        };
        runs(self.is_on.iter().map(|&on| !on)).into_iter().map(seconds).collect()
    }
}

/// For each frame, the anchored frames whose change it takes, and what share of each.
///
/// An anchored frame has its own. Beside it the change fades over `blend_s`, or into the next anchor's.
pub fn fades(clip: &Clip, is_anchored: &[bool], blend_s: f64) -> Vec<Vec<(usize, f32)>> {
    let mut shares: Vec<_> = (0..is_anchored.len()).map(|frame| vec![(frame, 1.0)]).collect();
    let at = |frame: usize| clip.frames[frame].seconds;
    for gap in runs(is_anchored.iter().map(|&anchored| !anchored)) {
        let edges = [gap.start.checked_sub(1), Some(gap.end).filter(|&end| end < is_anchored.len())];
        let length = edges[0].zip(edges[1]).map_or(blend_s, |(from, to)| blend_s.min(at(to) - at(from)));
        for frame in gap {
            let share =
                |edge: usize| (edge, smoothstep(1.0 - ((at(frame) - at(edge)).abs() / length) as f32));
            shares[frame] =
                edges.into_iter().flatten().map(share).filter(|(_, share)| *share > 0.0).collect();
        }
    }
    shares
}
