//! What carries the body on each frame, as the picture shows it. Distances are in leg lengths.

use crate::numbers::{Span, lasts, percentile, runs};
use glam::DVec2;

const LOWER_BY: f64 = 0.02;
const LOWER_FOR_S: f64 = 0.1;
const AIRBORNE: f64 = 0.05;
const FLOOR_WITHIN_S: f64 = 1.0;
/// In a frame.
const RELEASED_AT: f64 = 0.03;
const SETTLED_AT: f64 = 0.01;

/// The right side is 0, and the left 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Footing {
    Planted(usize),
    Stepping(usize),
    Jumping,
}

#[derive(Debug, Clone, Copy)]
pub struct Phase {
    pub footing: Footing,
    pub frames: Span,
}

/// `paths` has each side's hip and ankle, with y up.
pub fn footing(paths: [[&[DVec2]; 2]; 2], lengths: [f64; 2], times: &[f64]) -> Vec<Phase> {
    let (ankles, frames) = (paths.map(|[_, ankle]| ankle), times.len());
    let sides = supporting_sides(ankles, lengths, times);
    let speed =
        |side: usize, frame: usize| ankles[side][frame].distance(ankles[side][frame - 1]) / lengths[side];
    let mid_hip =
        Vec::from_iter(paths[0][0].iter().zip(paths[1][0]).map(|(right, left)| right.midpoint(*left)));
    let is_up = |path: &[DVec2], frame: usize| {
        let from = times.partition_point(|&time| time < times[frame] - FLOOR_WITHIN_S);
        let to = times.partition_point(|&time| time <= times[frame] + FLOOR_WITHIN_S);
        path[frame].y - percentile(path[from..to].iter().map(|at| at.y), 0.05)
            > AIRBORNE * lengths[0].midpoint(lengths[1])
    };
    let flights =
        runs(frames, 0, |frame| [ankles[0], ankles[1], &mid_hip].into_iter().all(|path| is_up(path, frame)));
    let mut footings = Vec::from_iter(sides.iter().map(|&side| Footing::Planted(side)));
    for [first, last] in flights.into_iter().filter(|[first, last]| last > first) {
        footings[first..=last].fill(Footing::Jumping);
    }
    for (frame, &side) in sides.iter().enumerate().skip(1) {
        // A foot that is coming down to take over makes no step.
        let is_released = match footings[frame - 1] {
            Footing::Planted(before) if before == side => speed(side, frame) > RELEASED_AT,
            Footing::Stepping(before) if before == side => {
                (frame..frames.min(frame + 2)).any(|frame| speed(side, frame) >= SETTLED_AT)
            }
            _ => false,
        };
        if is_released && footings[frame] != Footing::Jumping {
            footings[frame] = Footing::Stepping(side);
        }
    }
    let phase = |next: &mut usize, run: &[Footing]| {
        *next += run.len();
        Some(Phase { footing: run[0], frames: [*next - run.len(), *next - 1] })
    };
    footings.chunk_by(PartialEq::eq).scan(0, phase).collect()
}

/// An ankle that is clearly lower for long enough takes over, from where it passed the other.
fn supporting_sides(ankles: [&[DVec2]; 2], lengths: [f64; 2], times: &[f64]) -> Vec<usize> {
    let depth =
        |side: usize, frame: usize| (ankles[1 - side][frame].y - ankles[side][frame].y) / lengths[side];
    let mut takeovers = Vec::new();
    for side in 0..2 {
        for span in runs(times.len(), 0, |frame| depth(side, frame) > LOWER_BY) {
            if lasts(times, span, LOWER_FOR_S) {
                let passed = (0..span[0]).rev().find(|&frame| depth(side, frame) <= 1e-9);
                takeovers.push((passed.map_or(0, |frame| frame + 1), side));
            }
        }
    }
    takeovers.sort_unstable();
    let mut sides = vec![usize::from(depth(1, 0) > 0.0); times.len()];
    for (frame, side) in takeovers {
        sides[if frame == 1 { 0 } else { frame }..].fill(side);
    }
    sides
}
