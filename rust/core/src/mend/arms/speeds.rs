//! How fast a mend may make shoulder, elbow and wrist go.

use super::demands::JointMotion;
use crate::checks::pop::MAX_CM_PER_S;
use crate::mend::program::{Condition, Kind};
use crate::model::{Clip, NodeId, Rig, Side};

/// On any one step a joint may gain this much.
const GAIN_CM_PER_S: f32 = 70.0;

/// The most that an elbow's peak speed may become.
pub fn highest_peak(peak: f32, share_of_gain: f32) -> f32 {
    peak + share_of_gain * (0.1 * peak).max(30.0)
}

/// A node's speed on each step.
pub fn speeds(clip: &Clip, node: NodeId) -> Vec<f32> {
    let steps = clip.frames.windows(2);
    steps
        .map(|ends| {
            ends[0].pose.at(node).distance(ends[1].pose.at(node)) / (ends[1].seconds - ends[0].seconds) as f32
        })
        .collect()
}

/// For each step, the furthest that shoulder, elbow and wrist may travel.
pub struct Strides([Vec<f32>; 3]);

impl Strides {
    pub fn new(rig: &Rig, clip: &Clip, side: Side) -> Self {
        let arm = &rig.arms[side];
        Self([arm.root(), arm.lower.unwrap_or(arm.hand), arm.hand].map(|node| {
            let speeds = speeds(clip, node);
            let peak = speeds.iter().copied().fold(0.0, f32::max);
            let highest = if Some(node) == arm.above_wrist() { highest_peak(peak, 0.7) } else { f32::MAX };
            let stride = |(own, ends): (&f32, &[crate::model::ClipSample])| {
                let speed = (own + GAIN_CM_PER_S).min(highest).min(own.max(0.93 * MAX_CM_PER_S));
                speed * (ends[1].seconds - ends[0].seconds) as f32
            };
            speeds.iter().zip(clip.frames.windows(2)).map(stride).collect()
        }))
    }

    pub fn conditions(&self, step: usize, ends: [&[JointMotion; 3]; 2], values: &[f32]) -> Vec<Condition> {
        const PER_CM: f32 = 4.0;
        let of_joint = |joint: usize| {
            let (from, to) = (&ends[0][joint], &ends[1][joint]);
            let way = (to.at - from.at).try_normalize()? * PER_CM;
            let slopes = [(from, -way), (to, way)]
                .into_iter()
                .flat_map(|(end, way)| end.slopes.iter().map(move |&(index, slope)| (index, slope.dot(way))));
            let excess = PER_CM * (from.at.distance(to.at) - self.0[joint][step]);
            Some(Condition::new(Kind::FIRM, excess, slopes.collect(), values))
        };
        (0..3).filter_map(of_joint).collect()
    }
}
