//! rig-pose-compare/1: where a rig's motion, as seen, departs from the footage.

mod measures;

use super::map::Map;
use super::numbers::{Span, frames_text, lasts, round, runs, seconds, worst_frame};
use super::points::{ANKLES, HIPS, MID_HIP, NECK, Point, SHOULDERS, WRISTS};
use super::retarget::targets::NOTICED_S;
use super::sequence::{MIN_SCORE, Sequence};
use poselab_core::{Result, refuse};
use serde_json::{Value, json};

pub const SPEC: &str = "rig-pose-compare/1";

const TILT_DEG: f64 = 15.0;
const DIRECTION_DEG: f64 = 20.0;
/// The reference's at least, and the render's under.
const HAND_SCORES: [f64; 2] = [0.6, 0.4];
const RANGE_SHARE: f64 = 0.5;
/// The reference's under, and the render's over, in hip widths a frame.
const ANKLE_SPEEDS: [f64; 2] = [0.02, 0.05];

/// What is measured, on which points, and what would mend it.
#[derive(Clone, Copy)]
struct Measure<'a> {
    unit: &'static str,
    name: &'static str,
    points: &'a [Point],
    figure_unit: &'static str,
    bar: f64,
    fix: (&'static str, &'static str),
}

/// One frame's reading.
#[derive(Clone, Copy)]
struct Reading {
    figure: f64,
    sides: [f64; 2],
    /// Above 0 where the bar is broken; the more, the worse.
    excess: f64,
}

struct Comparison<'a> {
    /// The reference, then the render.
    sides: [&'a Sequence; 2],
    widths: [Option<f64>; 2],
    map: &'a Map,
    findings: Vec<Value>,
}

/// `is_detected` is false for a rig's own joints, which no estimator has scored.
pub fn compare(reference: &Sequence, render: &Sequence, map: &Map, is_detected: bool) -> Result<Value> {
    let (times, frames) = (&reference.times, reference.frames());
    if render.frames() != frames {
        refuse!(
            "The reference has {frames} frames and the render {}. Give the same frames of both.",
            render.frames()
        );
    }
    if let Some(frame) = (0..frames).find(|&frame| (times[frame] - render.times[frame]).abs() > 0.001) {
        let (own, other) = (times[frame], render.times[frame]);
        refuse!(
            "Frame {frame} is at {own:.4} s in the reference and {other:.4} s in the render. Use one frame rate."
        );
    }
    let sides = [reference, render];
    let lengths = |ends: [Point; 2]| sides.map(|side| side.median_length(ends, MIN_SCORE));
    // A pair of arms has no hips.
    let widths =
        [HIPS, SHOULDERS].map(lengths).into_iter().find(|both| !both.contains(&None)).unwrap_or_default();
    let mut comparison = Comparison { sides, widths, map, findings: Vec::new() };
    comparison.directions();
    WRISTS.into_iter().filter(|_| is_detected).for_each(|wrist| comparison.hand_score(wrist));
    comparison.ranges();
    ANKLES.into_iter().for_each(|ankle| comparison.ankle_speed(ankle));

    let both = |values: [Option<f64>; 2]| {
        let [reference, render] = values.map(|value| value.map(|value| round(value, 2)));
        json!({"reference": reference, "render": render})
    };
    let count = |unit: &str| comparison.findings.iter().filter(|finding| finding["unit"] == unit).count();
    let units = ["head", "arms", "legs", "hands", "body", "feet"].map(|unit| (unit, count(unit)));
    Ok(json!({
        "spec": SPEC,
        "inputs": {},
        "frames": frames,
        "duration": round(times[frames - 1] - times[0], 6),
        "hipWidth": both(widths),
        "torso": both(lengths([NECK, MID_HIP])),
        "rule": {"minSeconds": NOTICED_S, "mergeGap": 1},
        "bars": {
            "tilt": TILT_DEG, "direction": DIRECTION_DEG, "range": RANGE_SHARE,
            "handScore": both(HAND_SCORES.map(Some)), "ankleSpeed": both(ANKLE_SPEEDS.map(Some)),
        },
        "units": Value::from_iter(units),
        "cloth": null,
        "findings": comparison.findings,
    }))
}

/// A finding in words.
pub fn line(finding: &Value) -> String {
    let text = |key: &str| finding[key].as_str().unwrap_or_default();
    let span = [0, 1].map(|end| finding["frames"][end].as_u64().unwrap_or_default() as usize);
    let (worst, unit) = (&finding["worst"], text("figureUnit"));
    format!(
        "{}, {}: {} {} {unit} on frame {} (bar {})",
        text("subject"),
        frames_text(span),
        text("measure"),
        worst["figure"],
        worst["frame"],
        finding["bar"]
    )
}

impl Comparison<'_> {
    fn add_runs(
        &mut self,
        measure: Measure,
        readings: &[Option<Reading>],
        fix_on: impl Fn(usize) -> (&'static str, &'static str),
    ) {
        let excess = |frame: usize| readings[frame].map_or(0.0, |reading| reading.excess);
        for span in runs(readings.len(), 1, |frame| excess(frame) > 0.0) {
            let (frame, over) =
                (worst_frame(span, excess), (span[0]..=span[1]).filter(|&frame| excess(frame) > 0.0).count());
            if let Some(worst) = readings[frame].filter(|_| lasts(&self.sides[0].times, span, NOTICED_S)) {
                self.add(Measure { fix: fix_on(frame), ..measure }, span, over, frame, worst);
            }
        }
    }

    fn add(&mut self, measure: Measure, span: Span, over: usize, frame: usize, worst: Reading) {
        let times = &self.sides[0].times;
        let chain = self
            .map
            .chains
            .iter()
            .find(|chain| measure.points.iter().all(|point| chain.points.contains(point)));
        let names: Vec<_> = measure.points.iter().map(|point| point.name()).collect();
        let [figure, reference, render] =
            [worst.figure, worst.sides[0], worst.sides[1]].map(|value| round(value, 3));
        self.findings.push(json!({
            "unit": measure.unit,
            "measure": measure.name,
            "subject": names.join(" to "),
            "points": names,
            "chain": chain.map(|chain| &chain.name),
            "frames": span,
            "seconds": round(seconds(times, span), 3),
            "over": over,
            "worst": {"frame": frame, "t": round(times[frame], 6), "figure": figure, "reference": reference, "render": render},
            "figureUnit": measure.figure_unit,
            "bar": measure.bar,
            "fix": measure.fix.0,
            "fixWhy": measure.fix.1,
        }));
    }
}
