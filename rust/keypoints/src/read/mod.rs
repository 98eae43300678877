//! From an estimator's files, or an array, to one person's sequence.

mod estimators;
mod layouts;
mod native;
mod people;

use super::sequence::{Body, Extras, Sequence};
use crate::numbers::median;
use estimators::LANDMARKS;
use glam::DVec2;
use layouts::{Layout, LayoutChoice};
use poselab_core::model::MAX_FRAMES;
use poselab_core::{Result, refuse};
use serde::Deserialize;
use serde_json::Value;

/// No picture is this large, and squares of such numbers are still exact enough.
const MAX_COORDINATE: f64 = 1e9;

/// What the user says where a file does not.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub source: String,
    pub fps: Option<f64>,
    pub size: Option<[f64; 2]>,
    pub layout: Option<LayoutChoice>,
    pub person: Option<String>,
}

#[derive(Debug, Clone, Default)]
struct Detection {
    id: Option<String>,
    body: Body,
}

enum Clock {
    Seconds(Vec<f64>),
    /// Each frame's number in the video.
    Numbers(Vec<u64>),
}

/// Everybody in a source.
struct Footage {
    clock: Clock,
    frames: Vec<Vec<Detection>>,
    size: Option<[f64; 2]>,
    /// Its estimator may give positions as shares of the picture.
    may_be_shares: bool,
    source: Option<String>,
    cleaned: Option<Value>,
    extras: Extras,
}

impl Footage {
    fn new(clock: Clock, frames: Vec<Vec<Detection>>) -> Self {
        Self {
            clock,
            frames,
            size: None,
            may_be_shares: false,
            source: None,
            cleaned: None,
            extras: Extras::default(),
        }
    }
}

/// Reads one file, or a folder's files, each with its name.
pub fn from_files(mut files: Vec<(String, Value)>, options: &Options) -> Result<Sequence> {
    let is_native = |file: &Value| file.get("spec").or(file.get("format")).is_some();
    let footage = match files.as_mut_slice() {
        [(name, file)] if is_native(file) => native::read(name, file.take(), options)?,
        _ => estimators::read(&files, options)?,
    };
    finish(footage, options)
}

/// Reads frames × joints × (x, y) or (x, y, score). NaN marks a missing joint.
pub fn from_array(values: &[f64], shape: &[usize], options: &Options) -> Result<Sequence> {
    /// Old AlphaPose models score up to 6.
    const SCORES: std::ops::RangeInclusive<f64> = -0.2..=20.0;
    let &[_, joints @ (1..), columns @ 2..=4] = shape else {
        refuse!("The array's shape is {shape:?}. Give frames × joints × 2 (x, y) or × 3 (x, y, score).");
    };
    let is_in_shares = || values.chunks_exact(columns).all(|row| row[0].is_nan() || row[0].abs() < 2.0);
    if joints == LANDMARKS && (columns == 4 || is_in_shares()) {
        // MediaPipe's third column is depth.
        let rows =
            values.chunks_exact(columns).flat_map(|row| [row[0], row[1], row.get(3).copied().unwrap_or(1.0)]);
        let (rows, layout) = (Vec::from_iter(rows), Layout::choose(options, joints, &["mediapipe33"], &[])?);
        return finish(Footage { may_be_shares: true, ..of_one_person(&rows, joints, 3, &layout) }, options);
    }
    if columns == 4 {
        refuse!(
            "The array's shape is {shape:?}. Only MediaPipe's 33 joints have 4 columns: give (x, y) or (x, y, score)."
        );
    }
    let scores = values.chunks_exact(columns).filter_map(|row| row.get(2));
    if let Some(odd) = scores.into_iter().find(|score| !score.is_nan() && !SCORES.contains(score)) {
        refuse!("The array's third column holds {odd}, which is no score. If it is depth, leave it out.");
    }
    finish(of_one_person(values, joints, columns, &Layout::choose(options, joints, &[], &[])?), options)
}

fn of_one_person(values: &[f64], joints: usize, columns: usize, layout: &Layout) -> Footage {
    let seen = |rows: &[f64]| vec![Detection { id: None, body: layout.body(rows, columns) }];
    let frames = Vec::from_iter(values.chunks_exact(joints * columns).map(seen));
    Footage::new(Clock::Numbers((0..frames.len() as u64).collect()), frames)
}

fn finish(mut footage: Footage, options: &Options) -> Result<Sequence> {
    let source = &options.source;
    if footage.frames.len() > MAX_FRAMES {
        refuse!("{source} has {} frames; the limit is 100,000. Split it.", footage.frames.len());
    }
    let size = footage.size.or(options.size);
    let lacking = [
        (matches!(footage.clock, Clock::Numbers(_)) && options.fps.is_none())
            .then_some("the frame rate as 'fps' (--fps 30)"),
        size.is_none().then_some("the picture's size as 'size' (--size 1920x1080)"),
    ];
    let lacking: Vec<_> = lacking.into_iter().flatten().collect();
    let Some(size) = size.filter(|_| lacking.is_empty()) else {
        refuse!("{source} does not say all that is needed. Give {}.", lacking.join(" and "));
    };
    if size.iter().any(|&side| side < 1.0 || side.fract() != 0.0 || side > MAX_COORDINATE) {
        refuse!("{source}: a picture's width and height are positive whole numbers, unlike {size:?}.");
    }
    let times = times_of(footage.clock, options)?;
    for detections in &mut footage.frames {
        detections.retain(|detection| detection.body.iter().any(|joint| joint.at.is_some()));
    }
    let places = footage.frames.iter().flatten().flat_map(|seen| seen.body).filter_map(|joint| joint.at);
    // A limb that is out of the picture may be placed well outside it.
    if footage.may_be_shares
        && median(places.map(|at| at.abs().max_element())).is_some_and(|usual| usual < 2.0)
    {
        for joint in footage.frames.iter_mut().flatten().flat_map(|seen| &mut seen.body) {
            joint.at = joint.at.map(|at| at * DVec2::from(size));
        }
    }
    let (person, bodies) = people::pick(footage.frames, &times, options)?;
    let extent = bodies.as_flattened().iter().filter_map(|joint| joint.at).map(|at| at.abs().max_element());
    match extent.fold(0.0, f64::max) {
        extent if extent > MAX_COORDINATE => {
            refuse!("{source} has a position of {extent:e}, which is no pixel.")
        }
        extent if extent < 2.0 && size[0] > 16.0 => refuse!(
            "{source}: all positions are under 2, so they are shares of the picture. Multiply x by its width \
             and y by its height."
        ),
        _ => {}
    }
    Ok(Sequence {
        size: size.map(|side| side as u32),
        source: footage.source.unwrap_or_else(|| source.clone()),
        person,
        times,
        bodies,
        cleaned: footage.cleaned,
        extras: footage.extras,
    })
}

fn times_of(clock: Clock, options: &Options) -> Result<Vec<f64>> {
    let source = &options.source;
    let times = match clock {
        Clock::Seconds(times) => times,
        Clock::Numbers(numbers) => {
            let Some(fps) = options.fps.filter(|fps| (0.01..=10_000.0).contains(fps)) else {
                refuse!("'fps' must be between 0.01 and 10,000.");
            };
            numbers.iter().map(|number| (number - numbers[0]) as f64 / fps).collect()
        }
    };
    if times.is_empty() {
        refuse!("{source} has no frames.");
    }
    let is_in_order =
        |frame: usize| if frame == 0 { times[0] >= 0.0 } else { times[frame] > times[frame - 1] };
    if let Some(frame) = (0..times.len()).find(|&frame| !is_in_order(frame)) {
        refuse!("{source}, frame {frame}: 't' is {}. Times start at 0 or later, and rise.", times[frame]);
    }
    Ok(times)
}
