//! The first guess for a list of checks often passes them all, and adds no fault. That is much quicker to tell than
//! the clip's findings are: only what has changed is looked at, and the source only where the guess has a fault.

use super::case::{Case, is_same_rule};
use super::changes::{changed_segments, frames_round, outpaced_elbows};
use crate::Result;
use crate::measure::timeline::{Grain, Moment, sweep_frames};
use crate::model::{Clip, Segments};
use crate::rules::clearance::CLIPPING;
use crate::rules::{Fault, Inspection, Survey, faults_in, finders_over_clip};
use rayon::prelude::*;
use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

pub fn leaves_nothing_to_solve(case: &Case, guess: &Clip) -> Result<bool> {
    let (rig, source) = (case.rig, case.asked.clip);
    if case.rows(guess)?.iter().any(|row| row.failing_frames > 0)
        || outpaced_elbows(rig, source, guess).next().is_some()
    {
        return Ok(false);
    }
    let changed = changed_segments(rig, source, guess);
    if changed.iter().all(|segments| segments.is_empty()) {
        return Ok(true);
    }
    let survey =
        |clip| Survey { is_blind: true, ..Survey::new(rig, clip, &case.asked.others, case.between_frames) };
    let (old, new) = rayon::join(|| survey(source), || survey(guess));
    let (in_motion, in_poses) =
        rayon::join(|| adds_to_motion(&old, &new), || adds_to_poses(&old, &new, &changed));
    Ok(!in_motion && !in_poses)
}

fn adds_to_motion(old: &Survey, new: &Survey) -> bool {
    finders_over_clip().any(|find| {
        let faults = find(new);
        let had = if faults.is_empty() { Vec::new() } else { find(old) };
        let had = HashSet::<_>::from_iter(had.iter().map(identity));
        !faults.iter().all(|fault| had.contains(&identity(fault)))
    })
}

fn identity(fault: &Fault) -> (&str, &str, u64) {
    (fault.rule, &fault.subject, fault.seconds.to_bits())
}

fn adds_to_poses(old: &Survey, new: &Survey, changed: &[Segments]) -> bool {
    let is_changed = Vec::from_iter(changed.iter().map(|segments| !segments.is_empty()));
    let stale = Vec::from_iter((0..changed.len()).filter(|&frame| is_changed[frame]));
    let grains = Grain::Frame..=Grain::finest(new.between_frames);
    let found = sweep_frames(new.rig, new.clip, &stale, grains, |posed, moment| {
        faults_in(&Inspection { changed: changed[moment.frame], ..Inspection::new(new, posed, moment) })
    });

    let round = frames_round(&is_changed);
    let mut asked: BTreeMap<usize, Segments> = BTreeMap::new();
    for (moment, faults) in &found {
        for &frame in round[moment.frame].iter().filter(|_| !faults.is_empty()) {
            let segments = asked.entry(frame).or_default();
            *segments = *segments | clipped(faults);
        }
    }
    let on_frame = |(frame, segments): (usize, Segments)| {
        let moment = Moment { seconds: old.clip.frames[frame].seconds, frame, ..Moment::STILL };
        (frame, faults_at(old, &moment, segments))
    };
    let had: BTreeMap<usize, Vec<Fault>> = asked.into_par_iter().map(on_frame).collect();

    found.into_par_iter().with_max_len(1).any(|(moment, mut faults)| {
        faults.retain(|fault| !round[moment.frame].iter().any(|frame| is_among(fault, &had[frame])));
        let had = LazyCell::new(|| faults_at(old, &moment, clipped(&faults)));
        !faults.iter().all(|fault| is_among(fault, &had))
    })
}

fn is_among(fault: &Fault, had: &[Fault]) -> bool {
    had.iter().any(|own| is_same_rule(own, fault))
}

/// Only these segments are tested for clipping.
fn faults_at(survey: &Survey, moment: &Moment, changed: Segments) -> Vec<Fault> {
    let pose = survey.clip.pose_at(moment.seconds, &survey.rig.skeleton);
    faults_in(&Inspection { changed, ..Inspection::new(survey, &survey.rig.posed(&pose), moment) })
}

fn clipped(faults: &[Fault]) -> Segments {
    faults.iter().filter(|fault| fault.rule == CLIPPING).flat_map(|fault| fault.segments.iter()).collect()
}
