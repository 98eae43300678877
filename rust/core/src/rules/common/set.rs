//! The standard set over a whole clip: clearance, anatomy and grip, frame by frame.

use super::scan::failing_frames;
use super::select_segments;
use crate::Result;
use crate::math::{as_printed, most_by, printed_seconds, rounded};
use crate::measure::Body;
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::worst_with_weapon;
use crate::measure::grip::{Grip, GripRules};
use crate::measure::timeline::{Grain, Moment, sweep};
use crate::model::{Clip, NO_WEAPON, Names, Pair, Posed, Rig, Segments, Side, Sides};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetArgs {
    ignore: Names,
    clearance_max_cm: f32,
    hold_sides: Sides,
    sides: Sides,
    body: Body,
    between_frames: bool,
}

#[derive(Default)]
struct Sample {
    clearance: f32,
    /// Each with its side, as `l: wrist is bent ...`.
    anatomy: Vec<String>,
    grip: Vec<String>,
    let_go: Pair<bool>,
}

impl SetArgs {
    fn sample(&self, posed: &Posed, moment: &Moment, segments: Segments) -> Sample {
        let rig = posed.rig;
        let clearance = worst_with_weapon(posed, self.body, segments & moment.moving);
        let mut sample = Sample { clearance: as_printed(clearance, 2), ..Sample::default() };
        for side in posed.sides().filter(|_| moment.grain <= Grain::Coarse) {
            let is_checked = self.sides.0[side];
            if is_checked {
                let breaches = Anatomy::measure(posed, side, true).breaches(&rig.limits);
                sample.anatomy.extend(breaches.iter().map(|breach| format!("{side}: {}", breach.text(rig))));
            }
            let hand_moves = !(Segments::hand(side) & moment.moving).is_empty();
            if rig.weapon.is_some() && hand_moves && (is_checked || self.hold_sides.0[side]) {
                let grip = Grip::judge(posed, side, &GripRules { body: self.body, ..GripRules::default() });
                sample.grip.extend(
                    grip.faults().iter().filter(|_| is_checked).map(|fault| format!("{side}: {fault}")),
                );
                sample.let_go[side] = !grip.is_holding();
            }
        }
        sample
    }
}

#[derive(Serialize)]
pub struct SetReport {
    clip: String,
    frames: usize,
    clearance_worst_cm: Option<f64>,
    clearance_worst_s: Option<f64>,
    clearance_over_frames: Option<usize>,
    anatomy_break_frames: usize,
    grip_break_frames: Option<usize>,
    not_holding_frames: IndexMap<Side, usize>,
    /// Each broken rule, with the number of frames that break it.
    rules: IndexMap<String, usize>,
    skipped: IndexMap<&'static str, &'static str>,
    per_frame: Vec<FrameReport>,
}

#[derive(Serialize)]
struct FrameReport {
    t: f64,
    clearance_cm: Option<f64>,
    rules_broken: usize,
    grip_rules_broken: Option<usize>,
    #[serde(flatten)]
    holding: IndexMap<String, bool>,
}

pub fn check_set(rig: &Rig, clip: &Clip, args: SetArgs) -> Result<SetReport> {
    let mut segments = select_segments(rig, args.body, args.sides, &args.ignore)?;
    args.hold_sides.iter().try_for_each(|side| rig.require_arm(side).map(drop))?;
    let is_armed = rig.weapon.is_some();
    if is_armed || args.hold_sides != Sides::NONE {
        args.body.require(rig)?;
    } else {
        segments = Segments::NONE;
    }
    let finest = if args.between_frames { Grain::Fine } else { Grain::Frame };
    let samples = sweep(rig, clip, finest, |posed, moment| args.sample(posed, moment, segments));
    let frames_where = |fails: &dyn Fn(&Sample) -> bool| {
        failing_frames(clip, samples.iter().filter(|(_, sample)| fails(sample)).map(|(moment, _)| moment))
            .len()
    };
    let on_frames = || samples.iter().filter(|(moment, _)| moment.grain == Grain::Frame);
    let mut rules: IndexMap<String, usize> = IndexMap::new();
    for (_, sample) in on_frames() {
        let broken: IndexSet<String> =
            sample.anatomy.iter().chain(&sample.grip).map(|text| without_numbers(text)).collect();
        broken.into_iter().for_each(|rule| *rules.entry(rule).or_default() += 1);
    }
    rules.sort_by(|_, a, _, b| b.cmp(a));
    let row = |(moment, sample): &(Moment, Sample)| FrameReport {
        t: printed_seconds(moment.seconds),
        clearance_cm: is_armed.then(|| rounded(sample.clearance, 2)),
        rules_broken: sample.anatomy.len(),
        grip_rules_broken: is_armed.then_some(sample.grip.len()),
        holding: args
            .hold_sides
            .iter()
            .map(|side| (format!("holding_{side}"), !sample.let_go[side]))
            .collect(),
    };
    let worst = most_by(&samples, |(_, sample)| sample.clearance).filter(|_| is_armed);
    let not_holding = args.hold_sides.iter().map(|side| (side, frames_where(&|sample| sample.let_go[side])));
    Ok(SetReport {
        clip: clip.name.clone(),
        frames: clip.frames.len(),
        clearance_worst_cm: worst.map(|(_, sample)| rounded(sample.clearance, 2)),
        clearance_worst_s: worst.map(|(moment, _)| printed_seconds(moment.seconds)),
        clearance_over_frames: is_armed
            .then(|| frames_where(&|sample| sample.clearance > args.clearance_max_cm)),
        anatomy_break_frames: frames_where(&|sample| !sample.anatomy.is_empty()),
        grip_break_frames: is_armed.then(|| frames_where(&|sample| !sample.grip.is_empty())),
        not_holding_frames: not_holding.collect(),
        rules,
        skipped: ["clearance", "grip"]
            .into_iter()
            .filter(|_| !is_armed)
            .map(|key| (key, NO_WEAPON))
            .collect(),
        per_frame: on_frames().map(row).collect(),
    })
}

/// A message with each number as `#`, so that one rule counts as one. Digits in a bone's name stay.
fn without_numbers(text: &str) -> String {
    let word = |word: &str| match word.starts_with(|letter: char| letter.is_ascii_digit() || letter == '-') {
        true => format!(
            "#{}",
            word.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-.".contains(letter))
        ),
        false => word.to_string(),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}
