//! The geometry crate's vector helpers, with those for series and for printed numbers.

pub use poselab_geometry::math::*;

use glam::Vec3;
use std::ops::Range;

/// The stretches that are true.
pub fn runs(flags: impl IntoIterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in flags.into_iter().enumerate().filter(|(_, flag)| *flag) {
        match runs.last_mut() {
            Some(last) if last.end == index => last.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

/// A number as replies give it: rounded, and never a negative zero.
pub fn round(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale + 0.0
}

pub fn rounded(value: f32, decimals: i32) -> f64 {
    round(value.into(), decimals)
}

pub fn rounded_vec(vector: Vec3, decimals: i32) -> [f64; 3] {
    vector.to_array().map(|value| rounded(value, decimals))
}

/// A value as rules compare it, so that what a reply prints is what was judged.
pub fn as_printed(value: f32, decimals: i32) -> f32 {
    rounded(value, decimals) as f32
}

/// Replies print seconds to three places, and what is printed must still select its own frame.
pub const PRINTED_S: f64 = 6e-4;

pub fn printed_seconds(seconds: f64) -> f64 {
    round(seconds, 3)
}

/// Of keys in order of time: the one before a moment, the one after, and the share of the way between them.
/// The first and last are held.
pub fn keys_around<T>(keys: &[(f64, T)], seconds: f64) -> (&T, &T, f32) {
    let next = keys.partition_point(|key| key.0 <= seconds);
    let (from, to) = (&keys[next.saturating_sub(1)], &keys[next.min(keys.len() - 1)]);
    (&from.1, &to.1, if to.0 > from.0 { ((seconds - from.0) / (to.0 - from.0)) as f32 } else { 0.0 })
}
