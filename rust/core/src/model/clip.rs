//! Poses over time.

use super::{Pose, Skeleton};
use crate::Result;
use crate::error::refuse;
use crate::math::PRINTED_S;
use std::borrow::Cow;

pub const MAX_FRAMES: usize = 100_000;
/// The most poses that one search may try.
pub const MAX_SAMPLES: usize = 1_000_000;

#[derive(Debug, Clone, PartialEq)]
pub struct ClipSample {
    pub seconds: f64,
    pub pose: Pose,
}

/// Where a clip lies in the scene, so that messages can number frames as the animator sees them.
#[derive(Debug, Clone, Copy)]
pub struct Timeline {
    pub first_frame: f64,
    pub fps: f64,
}

#[derive(Debug, Clone)]
pub struct Clip {
    pub name: String,
    pub fps: f64,
    pub timeline: Timeline,
    /// The first is at 0 s and the rest are 1/fps apart, but the last may come early, at the clip's true end.
    pub frames: Vec<ClipSample>,
    /// After each frame, the poses that blending it with the next would miss, in order.
    pub between: Vec<Vec<ClipSample>>,
}

impl Clip {
    pub fn new(name: String, fps: f64, timeline: Timeline, frames: Vec<ClipSample>) -> Result<Self> {
        if frames.is_empty() || frames.len() > MAX_FRAMES {
            refuse!("The clip '{name}' has {} frames; the limit is 1 to 100,000.", frames.len());
        }
        let in_order = frames[0].seconds == 0.0 && frames.is_sorted_by(|a, b| a.seconds < b.seconds);
        if !(in_order && fps.is_finite() && fps > 0.0) {
            refuse!("The clip '{name}' needs a frame rate above 0, and frames in order from 0 s.");
        }
        Ok(Self { name, fps, timeline, between: vec![Vec::new(); frames.len()], frames })
    }

    /// One pose, as a clip.
    pub fn still(pose: &Pose) -> Result<Self> {
        let (timeline, frame) =
            (Timeline { first_frame: 0.0, fps: 30.0 }, ClipSample { seconds: 0.0, pose: pose.clone() });
        Self::new("pose".into(), timeline.fps, timeline, vec![frame])
    }

    pub fn seconds(&self) -> f64 {
        self.frames.last().map_or(0.0, |frame| frame.seconds)
    }

    /// The times of the first and the last of some frames.
    pub fn seconds_of(&self, frames: &std::ops::Range<usize>) -> [f64; 2] {
        [frames.start, frames.end - 1].map(|frame| self.frames[frame].seconds)
    }

    pub fn printed_fps(&self) -> f64 {
        (self.fps * 1e4).round() / 1e4
    }

    pub fn scene_frame(&self, seconds: f64) -> f64 {
        self.timeline.first_frame + seconds * self.timeline.fps
    }

    /// The last frame at or before a time.
    pub fn frame_before(&self, seconds: f64) -> usize {
        self.frames.partition_point(|frame| frame.seconds <= seconds).saturating_sub(1)
    }

    /// The frames that lie in a span of time, or else the two round it.
    pub fn frames_during(&self, [from, to]: [f64; 2]) -> std::ops::Range<usize> {
        let (first, end) = (
            self.frames.partition_point(|frame| frame.seconds < from - PRINTED_S),
            self.frame_before(to + PRINTED_S) + 1,
        );
        if first < end { first..end } else { end - 1..(end + 1).min(self.frames.len()) }
    }

    /// A frame, the samples after it, and the next frame if there is one.
    pub fn step(&self, frame: usize) -> impl Iterator<Item = &ClipSample> + Clone {
        std::iter::once(&self.frames[frame]).chain(&self.between[frame]).chain(self.frames.get(frame + 1))
    }

    /// The frames and the samples between them, in order.
    pub fn samples(&self) -> impl Iterator<Item = &ClipSample> {
        self.frames.iter().zip(&self.between).flat_map(|(frame, after)| std::iter::once(frame).chain(after))
    }

    pub fn add_between(&mut self, sample: ClipSample) {
        let frame = self.frame_before(sample.seconds);
        let samples = &mut self.between[frame];
        samples.insert(samples.partition_point(|other| other.seconds < sample.seconds), sample);
    }

    /// The pose at any time. Outside the clip it is that of the nearer end.
    pub fn pose_at(&self, seconds: f64, skeleton: &Skeleton) -> Cow<'_, Pose> {
        let frame = self.frame_before(seconds);
        let before =
            self.step(frame).take_while(|sample| sample.seconds <= seconds).last().unwrap_or(&self.frames[0]);
        match self.step(frame).find(|sample| sample.seconds > seconds) {
            Some(after) if seconds > before.seconds => {
                let share = (seconds - before.seconds) / (after.seconds - before.seconds);
                Cow::Owned(before.pose.toward(&after.pose, share as f32, skeleton))
            }
            _ => Cow::Borrowed(&before.pose),
        }
    }
}
