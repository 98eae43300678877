//! Which way round the weapon an elbow goes: the cheapest path through frames and swings.

use crate::math::least_by;
use rayon::prelude::*;

const STEP_DEG: f32 = 10.0;

/// One swing for each frame. `cost` is that of a frame, `turning` that of changing by one degree, squared.
/// `ends` are the swings just before and after, where there are frames.
pub fn cheapest(
    frames: usize,
    most: f32,
    turning: f32,
    ends: [Option<f32>; 2],
    cost: impl Fn(usize, f32) -> f32 + Sync,
) -> Vec<f32> {
    let each_way = (most / STEP_DEG).ceil().max(1.0) as i16;
    let swings: Vec<f32> =
        (-each_way..=each_way).map(|step| most * f32::from(step) / f32::from(each_way)).collect();
    let turn = |from: Option<f32>, to: f32| from.map_or(0.0, |from| turning * (to - from).powi(2));
    let of_frame = |frame| swings.iter().map(|&swing| cost(frame, swing)).collect();
    let mut totals: Vec<Vec<f32>> = (0..frames).into_par_iter().map(of_frame).collect();
    let best = |totals: &[f32], next: Option<f32>| {
        let options = totals.iter().zip(&swings).map(|(total, &swing)| (total + turn(next, swing), swing));
        least_by(options, |option| option.0).unwrap_or_default()
    };
    for frame in 0..frames {
        for (state, &swing) in swings.iter().enumerate() {
            let before = frame.checked_sub(1).map(|before| best(&totals[before], Some(swing)).0);
            totals[frame][state] += before.unwrap_or(turn(ends[0], swing));
        }
    }
    let back = totals.iter().rev().scan(ends[1], |next, totals| {
        *next = Some(best(totals, *next).1);
        *next
    });
    let mut path: Vec<f32> = back.collect();
    path.reverse();
    path
}
