//! rig-pose-compare/1: where a rig's motion, as seen, departs from the footage.

use super::map::Map;
use super::numbers::{Span, flip_y, frames_text, heading, lasts, round, runs, seconds, worst_frame, wrap};
use super::points::{ANKLES, EYES, HIPS, MID_HIP, NECK, Point, SHOULDERS, WRISTS};
use super::retarget::Options;
use super::retarget::log::Log;
use super::retarget::switches::Switches;
use super::retarget::targets::{NOTICED_S, Targets};
use super::sequence::{MIN_SCORE, Sequence};
use crate::Result;
use crate::error::refuse;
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
    fn on_both(&self, read: impl Fn(&Sequence, Option<f64>) -> Option<f64>) -> Option<[f64; 2]> {
        Some([read(self.sides[0], self.widths[0])?, read(self.sides[1], self.widths[1])?])
    }

    fn directions(&mut self) {
        let (map, reference, options, log) =
            (self.map, self.sides[0], Options::default(), &mut Log::default());
        let switches =
            Switches::new(map, &Targets::new(reference, map, &options, log), &reference.times, &options, log);
        let fix = ("none", "the head may be drawn or turned otherwise");
        let tilt =
            Measure { unit: "head", name: "tilt", points: &EYES, figure_unit: "degrees", bar: TILT_DEG, fix };
        self.add_runs(tilt, &self.angles(EYES, TILT_DEG), |_| tilt.fix);
        for (index, chain) in map.chains.iter().enumerate().filter(|(_, chain)| chain.is_limb()) {
            for points in chain.points.windows(2) {
                let unit = if points[1].is_of_leg() { "legs" } else { "arms" };
                let measure = Measure { unit, name: "direction", points, bar: DIRECTION_DEG, ..tilt };
                self.add_runs(measure, &self.angles([points[0], points[1]], DIRECTION_DEG), |frame| {
                    if switches.cover(map, index, frame) {
                        ("paint", "an alternate drawing shows here, and points another way")
                    } else {
                        ("rig", "the bone, or the art on it, points another way")
                    }
                });
            }
        }
    }

    fn angles(&self, ends: [Point; 2], bar: f64) -> Vec<Option<Reading>> {
        let reading = |frame: usize| {
            let sides =
                self.on_both(|side, _| Some(heading(flip_y(side.segment(frame, ends, MIN_SCORE)?))))?;
            let figure = wrap(sides[1] - sides[0]).abs();
            Some(Reading { figure, sides, excess: figure - bar })
        };
        (0..self.sides[0].frames()).map(reading).collect()
    }

    fn hand_score(&mut self, wrist: Point) {
        let reading = |frame: usize| {
            let score = |joint: super::sequence::Joint| joint.at.map_or(Some(0.0), |_| joint.score);
            let sides = self.on_both(|side, _| score(side.joint(frame, wrist)))?;
            (sides[0] >= HAND_SCORES[0]).then_some(Reading {
                figure: sides[1],
                sides,
                excess: HAND_SCORES[1] - sides[1],
            })
        };
        let readings: Vec<_> = (0..self.sides[0].frames()).map(reading).collect();
        let fix = ("depth", "the hand is clear in the footage but not on the rig, so something covers it");
        let measure = Measure {
            unit: "hands",
            name: "score",
            points: &[wrist],
            figure_unit: "score",
            bar: HAND_SCORES[1],
            fix,
        };
        self.add_runs(measure, &readings, |_| fix);
    }

    fn ankle_speed(&mut self, ankle: Point) {
        let reading = |frame: usize| {
            let at = |side: &Sequence, frame: usize| side.joint(frame, ankle).trusted(MIN_SCORE);
            let sides = self.on_both(|side, width| {
                Some(at(side, frame)?.distance(at(side, frame.checked_sub(1)?)?) / width?)
            })?;
            (sides[0] < ANKLE_SPEEDS[0]).then_some(Reading {
                figure: sides[1],
                sides,
                excess: sides[1] - ANKLE_SPEEDS[1],
            })
        };
        let readings: Vec<_> = (0..self.sides[0].frames()).map(reading).collect();
        let (fix, figure_unit) =
            (("motion", "the foot is planted in the footage but slides on the rig"), "hip widths a frame");
        let measure =
            Measure { unit: "feet", name: "speed", points: &[ankle], figure_unit, bar: ANKLE_SPEEDS[1], fix };
        self.add_runs(measure, &readings, |_| fix);
    }

    fn ranges(&mut self) {
        let fix = ("motion", "the rig's body moves less than half as much as the footage's");
        let figure_unit = "of the reference's";
        let torso = Measure {
            unit: "body",
            name: "torso-length range",
            points: &[NECK, MID_HIP],
            figure_unit,
            bar: RANGE_SHARE,
            fix,
        };
        self.range(torso, |side, frame| Some(side.segment(frame, [NECK, MID_HIP], MIN_SCORE)?.length()));
        let hips = Measure { name: "hip-height range", points: &[MID_HIP], ..torso };
        self.range(hips, |side, frame| Some(side.joint(frame, MID_HIP).trusted(MIN_SCORE)?.y));
    }

    fn range(&mut self, measure: Measure, read: impl Fn(&Sequence, usize) -> Option<f64>) {
        /// In hip widths. Less than this is the estimator's noise, or rounding.
        const STILL: f64 = 0.02;
        let whole = [0, self.sides[0].frames() - 1];
        let range = |side: &Sequence, width: Option<f64>| {
            let values = (0..side.frames()).filter_map(|frame| read(side, frame));
            Some((values.clone().reduce(f64::max)? - values.reduce(f64::min)?) / width?)
        };
        let Some(sides) =
            self.on_both(range).filter(|sides| sides[0] > STILL && sides[1] < RANGE_SHARE * sides[0])
        else {
            return;
        };
        let usual = super::numbers::median((0..=whole[1]).filter_map(|frame| read(self.sides[0], frame)))
            .unwrap_or_default();
        let frame = worst_frame(whole, |frame| {
            read(self.sides[0], frame).map_or(-1.0, |value| (value - usual).abs())
        });
        self.add(
            measure,
            whole,
            whole[1] + 1,
            frame,
            Reading { figure: sides[1] / sides[0], sides, excess: 0.0 },
        );
    }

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
