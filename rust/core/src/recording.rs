//! A clip from key poses.

use crate::Result;
use crate::error::refuse;
use crate::math::{keys_around, smoothstep};
use crate::model::{Channels, MAX_FRAMES, RotationMode};

/// Every frame's channels, blended between keys that are in order of time and held past both ends.
pub fn between_keys(
    keys: &[(f64, Vec<Channels>)],
    modes: &[RotationMode],
    fps: f64,
    ease: bool,
) -> Result<Vec<Channels>> {
    let Some((seconds, _)) = keys.last() else { refuse!("There are no keys to blend.") };
    let last = (seconds * fps).round();
    if last >= MAX_FRAMES as f64 {
        refuse!("A key at {seconds} s makes {} frames at {fps} fps; the limit is 100,000.", last + 1.0);
    }
    let (mut latest, mut frames) = (keys[0].1.clone(), Vec::new());
    for frame in 0..=last as u32 {
        // The last key is shown in full, even if it lies a little past the last frame.
        let now = if frame == last as u32 { *seconds } else { f64::from(frame) / fps };
        let (from, to, share) = keys_around(keys, now);
        let share = if ease { smoothstep(share) } else { share };
        for (((own, mode), from), to) in latest.iter_mut().zip(modes).zip(from).zip(to) {
            let turn = mode.read(from.rotation).slerp(mode.read(to.rotation), share).normalize();
            *own = Channels {
                location: from.location.lerp(to.location, share),
                rotation: mode.write(turn, own.rotation),
                scale: from.scale.lerp(to.scale, share),
            };
        }
        frames.extend(&latest);
    }
    Ok(frames)
}
