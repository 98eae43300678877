//! Running a list of checks over a clip.

use super::{Check, Reading};
use crate::Result;
use crate::error::refuse;
use crate::math::{PRINTED_S, most_by, printed_seconds, rounded};
use crate::measure::timeline::{Grain, Moment, sweep};
use crate::model::{Clip, Rig};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScanArgs {
    checks: Vec<Map<String, Value>>,
    between_frames: bool,
}

/// A check, and when it applies.
pub struct Scheduled<'a> {
    pub check: Box<dyn Check + 'a>,
    during: [f64; 2],
    pub grain: Grain,
}

impl<'a> Scheduled<'a> {
    fn new(rig: &'a Rig, clip: &'a Clip, mut keys: Map<String, Value>, between_frames: bool) -> Result<Self> {
        let mut take = |key: &str| keys.shift_remove(key).unwrap_or_default();
        let during: Option<[f64; 2]> = crate::parse("A check's 'during'", take("during"))?;
        let between_frames =
            crate::parse::<Option<bool>>("A check's 'between_frames'", take("between_frames"))?
                .unwrap_or(between_frames);
        let check = super::build(rig, Some(clip), between_frames, keys)?;
        let [from, to] = during.unwrap_or([0.0, clip.seconds()]);
        let grain = if between_frames { check.grain() } else { Grain::Frame };
        let scheduled = Self { check, during: [from - PRINTED_S, to + PRINTED_S], grain };
        if !clip.frames.iter().any(|frame| scheduled.covers(frame.seconds)) {
            refuse!(
                "'during' is {from} to {to} s, which holds no frame of '{}'. That runs from 0 to {:.3} s at {} fps.",
                clip.name,
                clip.seconds(),
                rounded(clip.fps as f32, 3)
            );
        }
        Ok(scheduled)
    }

    pub fn applies_at(&self, moment: &Moment) -> bool {
        moment.grain <= self.grain && self.covers(moment.seconds)
    }

    pub fn covers(&self, seconds: f64) -> bool {
        (self.during[0]..=self.during[1]).contains(&seconds)
    }
}

pub fn schedule<'a>(
    rig: &'a Rig,
    clip: &'a Clip,
    checks: &[Map<String, Value>],
    between_frames: bool,
) -> Result<Vec<Scheduled<'a>>> {
    checks.iter().map(|keys| Scheduled::new(rig, clip, keys.clone(), between_frames)).collect()
}

pub fn scan_clip(rig: &Rig, clip: &Clip, args: ScanArgs) -> Result<Value> {
    if args.checks.is_empty() {
        refuse!(
            "The list of checks is empty, so nothing would be tested. For the default checks use findings()."
        );
    }
    let checks = schedule(rig, clip, &args.checks, args.between_frames)?;
    let finest = checks.iter().map(|check| check.grain).max().unwrap_or(Grain::Frame);
    let readings = sweep(rig, clip, finest, |posed, moment| {
        checks
            .iter()
            .map(|check| check.applies_at(moment).then(|| check.check.read(posed, moment)))
            .collect::<Vec<_>>()
    });
    let row = |(index, keys): (usize, &Map<String, Value>)| {
        let series: Vec<_> =
            readings.iter().filter_map(|(moment, all)| Some((*moment, all[index]?))).collect();
        summary(clip, keys, checks[index].check.wants_more(), &series)
    };
    let rows: Vec<Value> = args.checks.iter().enumerate().map(row).collect();
    Ok(json!({
        "clip": clip.name,
        "frames": clip.frames.len(),
        "fps": clip.printed_fps(),
        "all_passed": rows.iter().all(|row| row["passed"] == true),
        "checks": rows,
    }))
}

fn summary(clip: &Clip, keys: &Map<String, Value>, wants_more: bool, series: &[(Moment, Reading)]) -> Value {
    let badness = |reading: &Reading| if wants_more { -reading.value } else { reading.value };
    let failures = || series.iter().filter(|(_, reading)| !reading.passes());
    let worst = most_by(series, |(_, reading)| badness(reading));
    let worst_moment = most_by(failures(), |(_, reading)| reading.shortfall).or(worst);
    let failing = failing_frames(clip, failures().map(|(moment, _)| moment));
    let mut row = json!({
        "check": keys,
        "passed": failing.is_empty(),
        "worst": worst.map(|(_, reading)| rounded(reading.value, 3)),
        "worst_at_s": worst_moment.map(|(moment, _)| printed_seconds(moment.seconds)),
        "failing_frames": failing.len(),
        "failing_s": spans(&failing),
    });
    if let Some((key, turn)) =
        most_by(series.iter().filter_map(|(_, reading)| reading.turn), |(_, turn)| *turn)
    {
        row[key] = json!(rounded(turn, 1));
    }
    row
}

/// A frame that fails, and the first and last time of its failure.
pub struct Failing {
    frame: usize,
    seconds: [f64; 2],
}

/// A failure between two frames that both pass is laid on the nearer one.
pub fn failing_frames<'a>(clip: &Clip, failures: impl Iterator<Item = &'a Moment> + Clone) -> Vec<Failing> {
    let mut fails = vec![false; clip.frames.len() + 1];
    failures
        .clone()
        .filter(|moment| moment.grain == Grain::Frame)
        .for_each(|moment| fails[moment.frame] = true);
    let mut failing: Vec<Failing> = Vec::new();
    for moment in failures.filter(|m| m.grain == Grain::Frame || !(fails[m.frame] || fails[m.frame + 1])) {
        let frame = moment.nearest_frame(clip);
        match failing.last_mut() {
            Some(last) if last.frame == frame => last.seconds[1] = moment.seconds,
            _ => failing.push(Failing { frame, seconds: [moment.seconds; 2] }),
        }
    }
    failing
}

fn spans(failing: &[Failing]) -> Vec<[f64; 2]> {
    let runs = failing.chunk_by(|a, b| a.frame + 1 == b.frame);
    runs.map(|run| [run[0].seconds[0], run[run.len() - 1].seconds[1]].map(printed_seconds)).collect()
}
