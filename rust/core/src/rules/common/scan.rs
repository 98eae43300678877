//! Running a list of checks over a clip.

use super::{Check, Listed, Reading, Target};
use crate::Result;
use crate::error::refuse;
use crate::math::{PRINTED_S, most_by, rounded};
use crate::measure::timeline::{Grain, Moment, sweep};
use crate::model::{Clip, Rig};

/// A check in a list for a clip.
#[derive(Clone)]
pub struct Entry {
    pub check: Listed,
    pub during: Option<[f64; 2]>,
    pub between_frames: Option<bool>,
}

/// A check that is ready to run, and when it applies.
pub struct Scheduled<'a> {
    pub check: Box<dyn Check + 'a>,
    pub during: [f64; 2],
    pub grain: Grain,
}

impl<'a> Scheduled<'a> {
    fn new(rig: &'a Rig, clip: &'a Clip, entry: &Entry, between_frames: bool) -> Result<Self> {
        let between_frames = entry.between_frames.unwrap_or(between_frames);
        let check = entry.check.keys.build(Target { rig, clip: Some(clip), between_frames })?;
        let [from, to] = entry.during.unwrap_or([0.0, clip.seconds()]);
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
    checks: &[Entry],
    between_frames: bool,
) -> Result<Vec<Scheduled<'a>>> {
    if checks.is_empty() {
        refuse!(
            "The list of checks is empty, so nothing would be tested. For the default checks use findings()."
        );
    }
    checks.iter().map(|entry| Scheduled::new(rig, clip, entry, between_frames)).collect()
}

/// How one check fared.
#[derive(Debug, Clone)]
pub struct Row {
    pub worst: Option<f32>,
    pub worst_at_s: Option<f64>,
    /// For a check that watches rotation too: the reply's key for it, and its worst value.
    pub turn: Option<(&'static str, f32)>,
    pub failing_frames: usize,
    pub failing_s: Vec<[f64; 2]>,
}

pub fn scan_clip(rig: &Rig, clip: &Clip, checks: &[Scheduled]) -> Vec<Row> {
    let finest = checks.iter().map(|check| check.grain).max().unwrap_or(Grain::Frame);
    let readings = sweep(rig, clip, finest, |posed, moment| {
        let read = |check: &Scheduled| check.applies_at(moment).then(|| check.check.read(posed, moment));
        Vec::from_iter(checks.iter().map(read))
    });
    let row = |(index, check): (usize, &Scheduled)| {
        let series = Vec::from_iter(readings.iter().filter_map(|(moment, all)| Some((*moment, all[index]?))));
        summary(clip, check.check.wants_more(), &series)
    };
    checks.iter().enumerate().map(row).collect()
}

fn summary(clip: &Clip, wants_more: bool, series: &[(Moment, Reading)]) -> Row {
    let badness = |reading: &Reading| if wants_more { -reading.value } else { reading.value };
    let failures = || series.iter().filter(|(_, reading)| !reading.passes());
    let worst = most_by(series, |(_, reading)| badness(reading));
    let worst_moment = most_by(failures(), |(_, reading)| reading.shortfall).or(worst);
    let failing = failing_frames(clip, failures().map(|(moment, _)| moment));
    let runs = failing.chunk_by(|a, b| a.frame + 1 == b.frame);
    Row {
        worst: worst.map(|(_, reading)| reading.value),
        worst_at_s: worst_moment.map(|(moment, _)| moment.seconds),
        turn: most_by(series.iter().filter_map(|(_, reading)| reading.turn), |(_, turn)| *turn),
        failing_frames: failing.len(),
        failing_s: runs.map(|run| [run[0].seconds[0], run[run.len() - 1].seconds[1]]).collect(),
    }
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
