//! The first guess at a hand that floats or is sunk: a move for each hold, and a blend between them.

use super::{NOTICED_CM, Unseated, is_passing, is_witnessed, unseated};
use crate::contacts::{Hold, Seating};
use crate::math::{keys_around, least_by, smoothstep};
use crate::model::{Clip, Posed, Side};
use crate::posing::{Draft, HandOffset};
use crate::rules::{Finding, Guessed, Survey};
use rayon::prelude::*;

/// A hand whose misfit grows by no more than this lies as well as it did.
const AS_WELL: f32 = 0.05;

/// A hand that is off by the same amount in every hold is off all through the clip. So the move of the nearest hold
/// at fault is kept wherever it fits as well as none.
pub fn first_guess(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    let (clip, Some(side)) = (survey.clip, finding.worst.side) else { return Ok(()) };
    let holds = &survey.track.0[side].holds;
    let is_as_surveyed = |hold: &Hold| {
        draft.pose(hold.frames.start).nodes[survey.rig.arms[side].hand]
            == clip.frames[hold.frames.start].pose.nodes[survey.rig.arms[side].hand]
    };
    let faults: Vec<_> = holds.par_iter().map(|hold| unseated(survey, hold)).collect();
    let at_fault =
        Vec::from_iter(holds.iter().zip(&faults).filter_map(|(hold, own)| Some((hold, own.as_ref()?))));
    if !at_fault.iter().any(|(hold, _)| finding.meets(clip, &hold.frames) && is_as_surveyed(hold)) {
        return Ok(());
    }
    let poses = Vec::from_iter(holds.iter().map(|hold| survey.posed(hold.frames.start)));
    let (mut offsets, mut unwitnessed) = (vec![HandOffset::default(); holds.len()], Vec::new());
    for (index, (hold, posed)) in holds.iter().zip(&poses).enumerate() {
        let fits = |other: &&Unseated| {
            let seating = Seating::new(posed, side);
            let is_tied = faults[index].is_none()
                && hold.is_at_an_end_of(clip)
                && (other.witness.is_some() || is_witnessed(survey, hold));
            !is_tied && seating.gain_by(other.offset.motion(posed, side)) >= -AS_WELL
        };
        let nearest = |needs_witness: bool| {
            let known = at_fault.iter().filter(|(_, fault)| fault.witness.is_some() >= needs_witness);
            let nearest = least_by(known, |(other, _)| other.frames.start.abs_diff(hold.frames.start) as f32);
            nearest.map(|(_, fault)| *fault).filter(fits)
        };
        // What another clip shows is surer than what the surface suggests.
        let own = faults[index].as_ref();
        let witnessed = own.filter(|own| own.witness.is_some()).or_else(|| nearest(true));
        if let Some(fault) = witnessed.or(own).or_else(|| nearest(false)) {
            offsets[index] = fault.offset;
            unwitnessed.extend(fault.witness.is_none().then_some(index));
        }
    }
    shift_alike(&poses, side, &unwitnessed, &mut offsets);
    let keys = keys_of(clip, holds, &offsets);
    draft.change(0..clip.frames.len(), |at, poser| {
        let (from, to, share) = keys_around(&keys, at.into());
        poser.move_hand(side, |posed| from.toward(to, smoothstep(share)).motion(posed, side));
    });
    Ok(())
}

/// Whether a hand that is moved all through a clip lies as well as before, taking its holds together.
pub fn suits_holds(survey: &Survey, side: Side, offset: &HandOffset) -> bool {
    let of_hold = |hold: &Hold| {
        let posed = survey.posed(hold.frames.start);
        (Seating::new(&posed, side).gain_by(offset.motion(&posed, side)) + AS_WELL) * hold.frames.len() as f32
    };
    survey.track.0[side].holds.iter().map(of_hold).sum::<f32>() >= 0.0
}

/// Several grips together tell the place better than any one.
fn shift_alike(poses: &[Posed], side: Side, among: &[usize], offsets: &mut [HandOffset]) {
    if among.len() < 2 {
        return;
    }
    let seatings = Vec::from_iter(among.iter().map(|&index| Seating::new(&poses[index], side)));
    let shift = Seating::best_shift(&seatings);
    for (&index, seating) in among.iter().zip(&seatings) {
        let common = HandOffset::of(&poses[index], side, seating.shifted(shift));
        if common.plus(&offsets[index], -1.0).cm() < NOTICED_CM {
            offsets[index] = common;
        }
    }
}

/// By frame. A hand that is empty at the other end of the clip keeps the move, unless the hold is in the middle.
fn keys_of(clip: &Clip, holds: &[Hold], offsets: &[HandOffset]) -> Vec<(f64, HandOffset)> {
    const FADE_S: f64 = 0.4;
    // A fingertip's hold in passing says little, so it goes along with the holds on both sides of it.
    let goes_along = |index: usize| {
        let stays = |&other: &usize| !is_passing(clip, &holds[other]);
        let round = [(0..=index).rfind(stays), (index..holds.len()).find(stays)];
        !stays(&index) && round.iter().all(|own| own.is_some_and(|own| offsets[own] != HandOffset::default()))
    };
    let at_ends = |index: usize| {
        [holds[index].frames.start, holds[index].frames.end - 1].map(|frame| (frame as f64, offsets[index]))
    };
    let mut keys = Vec::from_iter((0..holds.len()).filter(|&index| !goes_along(index)).flat_map(at_ends));
    let (fade, last) = (FADE_S * clip.fps, (clip.frames.len() - 1) as f64);
    if let (Some(&(from, _)), Some(&(to, _))) = (keys.first(), keys.last())
        && from > 0.0
        && to < last
    {
        keys.insert(0, ((from - fade).max(0.0), HandOffset::default()));
        keys.push(((to + fade).min(last), HandOffset::default()));
    }
    keys
}
