//! Fewer keys, for a player that joins them with straight lines.

use super::Retarget;
use poselab_core::bake::Samples;
use std::ops::{Add, Mul};

impl Retarget {
    /// Keeps the keys that the tolerance needs, and puts the others on the lines between them.
    pub fn thin(&mut self, degrees: f64) {
        // A bone's miss is the sum of its own and those of the mapped bones above it.
        let depth =
            |bone| self.figure.skeleton.lineage(bone).filter(|&above| self.track_of(above).is_some()).count();
        let deepest = self.tracks.iter().map(|track| depth(track.link.bone)).max().unwrap_or(1);
        let times = &self.times;
        let kept = |values: Vec<f32>, tolerance: f64| {
            Samples { times, values: &values, tolerance }.reduce_straight()
        };
        let shifts = self.shifts.iter().flat_map(|shift| shift.as_vec2().to_array()).collect();
        self.kept_shifts = kept(shifts, 0.5 * self.origin_tolerance(degrees));
        join(&mut self.shifts, &self.kept_shifts, times);
        for track in &mut self.tracks {
            let tolerance = (degrees - 0.005) / deepest as f64;
            track.kept = kept(track.keys.iter().map(|&key| key as f32).collect(), tolerance);
            join(&mut track.keys, &track.kept, times);
        }
    }
}

fn join<T: Copy + Add<Output = T> + Mul<f64, Output = T>>(values: &mut [T], kept: &[usize], times: &[f64]) {
    for (&from, &to) in kept.iter().zip(&kept[1..]) {
        for key in from + 1..to {
            let share = (times[key] - times[from]) / (times[to] - times[from]);
            values[key] = values[from] * (1.0 - share) + values[to] * share;
        }
    }
}
