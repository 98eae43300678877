//! Taking the estimator's errors and shake out of a sequence.

mod filters;
mod holds;
mod repairs;

use super::numbers::round;
use super::points::{ANKLES, FACE, HIPS, MID_HIP, NECK, Point};
use super::sequence::{MIN_SCORE, Sequence, State};
use super::{Refusal, refusal};
use filters::{Path, Windows};
use serde::Deserialize;
use serde_json::{Value, json};

pub const SPEC: &str = "rig-pose-clean/1";

const SPIKE_TRUNKS: f64 = 0.2;
const SPIKE_WINDOW: usize = 5;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    #[serde(rename = "loop")]
    pub looped: bool,
    /// The smoothing windows, in frames.
    pub legs: usize,
    pub rest: usize,
    pub hold: bool,
    pub hold_speed: f64,
    pub hold_reach: f64,
    pub hips_inferred: bool,
    /// The longest gap to fill, in frames.
    pub fill_gaps: usize,
    pub fix_swaps: bool,
    pub fix_limbs: bool,
    /// In pixels, for footage that never shows the hips.
    pub trunk: Option<f64>,
}

/// The cleaned sequence, and a line for each thing done to it.
pub fn clean(raw: &Sequence, options: &Options) -> Result<(Sequence, Vec<String>), Vec<Refusal>> {
    let trunk = admit(raw, options)?;
    let mut sequence = raw.clone();
    let repairs = repairs::repair(&mut sequence, trunk, options);
    let windows = Windows { frames: raw.frames(), looped: options.looped };
    let untested = |frame: usize| !options.looped && (frame < 2 || frame + 2 >= raw.frames());

    let (mut paths, mut spikes) = (paths_of(&sequence), repairs.replaced);
    for (point, path) in Point::joints().zip(&mut paths) {
        for (frame, median) in windows.medians(path, SPIKE_WINDOW).into_iter().enumerate() {
            let apart = path[frame].zip(median).map_or(0.0, |(at, median)| at.distance(median));
            if apart > SPIKE_TRUNKS * trunk && !untested(frame) {
                path[frame] = median;
                spikes.push((frame, point));
            }
        }
        for (frame, median) in windows.medians(path, 3).into_iter().enumerate() {
            let joint = sequence.joint(frame, point);
            if joint.state == State::Occluded || joint.trusted(MIN_SCORE).is_none() {
                path[frame] = median;
            }
        }
    }
    let floor = lowest_ankle(&paths);
    for (point, path) in Point::joints().zip(&mut paths) {
        *path = windows.smoothed(path, if point.is_of_leg() { options.legs } else { options.rest });
    }
    if options.looped {
        let shift = floor.zip(lowest_ankle(&paths)).map_or(0.0, |(before, after)| before - after);
        paths.iter_mut().flatten().flatten().for_each(|at| at.y += shift);
        sequence.extras.top.insert("travel".into(), "in-place".into());
    }
    let mut holder = holds::Holder::new(&raw.times, trunk, options);
    if options.hold {
        holder.hold(&mut paths, &FACE);
        Point::joints()
            .filter(|point| !FACE.contains(point))
            .for_each(|point| holder.hold(&mut paths, &[point]));
    }
    store(&paths, &mut sequence, options.hips_inferred);

    spikes.sort_unstable();
    spikes.dedup();
    let [before, after] = [raw, &sequence].map(|each| filters::jitter(&paths_of(each)).map(|j| round(j, 4)));
    let mut record = json!({
        "spec": SPEC,
        "params": {"loop": options.looped, "legs": options.legs, "rest": options.rest, "hold": "off"},
        "spikes": {
            "found": Value::from_iter(spikes.iter().map(|(frame, joint)| json!({"frame": frame, "joint": joint}))),
            "untested": Value::from_iter((0..raw.frames()).filter(|&frame| untested(frame))),
        },
        "jitter": {"before": before, "after": after},
    });
    if options.hips_inferred {
        record["params"]["hipsInferred"] = true.into();
    }
    let mut lines = repairs.lines;
    lines.push(format!("SPIKES {} replaced", spikes.len()));
    if options.hold {
        lines.push(holder.record_in(&mut record));
    }
    if let Some((before, after)) = before.zip(after).filter(|&(before, _)| before > 0.0) {
        lines.push(format!("JITTER {before:.3} to {after:.3} px ({:+.0}%)", 100.0 * (after / before - 1.0)));
    }
    sequence.cleaned = Some(record);
    Ok((sequence, lines))
}

/// The trunk's length, if the sequence can be cleaned with these options.
fn admit(raw: &Sequence, options: &Options) -> Result<f64, Vec<Refusal>> {
    const MAX_WINDOW: usize = 999;
    let mut refusals = Vec::new();
    for (name, window) in [("legs", options.legs), ("rest", options.rest)] {
        if window % 2 == 0 || window == 3 || window > MAX_WINDOW {
            refusals.push(refusal!(
                "CLEAN_WINDOW",
                "'{name}' is {window}. A window is 1, for no smoothing, or an odd number from 5 to {MAX_WINDOW}."
            ));
        }
    }
    let (frames, widest) = (raw.frames(), options.legs.max(options.rest).max(SPIKE_WINDOW));
    if options.looped && frames < widest {
        refusals.push(refusal!(
            "CLEAN_LOOP",
            "A loop of {frames} frames is shorter than the window of {widest}. Use a longer clip or smaller windows."
        ));
    }
    let trunk = options.trunk.or_else(|| raw.median_length([NECK, MID_HIP], f64::MIN)).filter(|&t| t > 0.0);
    if trunk.is_none() {
        refusals.push(refusal!(
            "CLEAN_TRUNK",
            "No frame has the neck and both hips, so the trunk cannot be measured. Give its length in pixels as \
             'trunk' (--trunk)."
        ));
    }
    trunk.filter(|_| refusals.is_empty()).ok_or(refusals)
}

fn paths_of(sequence: &Sequence) -> Vec<Path> {
    Point::joints().map(|point| sequence.bodies.iter().map(|body| body[point.0].at).collect()).collect()
}

/// Positions are rounded as a file has them, so that saving and reading changes no result.
fn store(paths: &[Path], sequence: &mut Sequence, hips_inferred: bool) {
    for (frame, body) in sequence.bodies.iter_mut().enumerate() {
        for (point, joint) in Point::joints().zip(body) {
            joint.at = paths[point.0][frame].map(|at| at.map(|value| round(value, 2)));
            if hips_inferred && HIPS.contains(&point) && joint.state == State::Observed {
                joint.state = State::Inferred;
            }
        }
    }
}

fn lowest_ankle(paths: &[Path]) -> Option<f64> {
    ANKLES.iter().flat_map(|ankle| paths[ankle.0].iter().flatten()).map(|at| at.y).reduce(f64::max)
}
