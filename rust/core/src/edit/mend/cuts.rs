//! A digit's overlap may be too deep to remove, and still leave the picture. So where a check finds that its cut shows,
//! what lies under that cut becomes an aim.

use super::case::{Case, is_same, is_same_time};
use super::rehearsal::is_large;
use super::solving::{Origin, Solving};
use crate::measure::view::Spot;
use crate::model::{ClipSample, Limb, Posed, Segments};
use crate::rules::{Blame, Finding, clearance};
use crate::solve::{Aim, Urgency};
use rustc_hash::FxHashSet;

/// A cut that keeps more than this share of its pixels is given up.
const STUBBORN: f32 = 0.8;
/// Where a spot lies deeper by this much, the digit is in another pose, and the spot says nothing of the picture.
const ALIKE_CM: f32 = 0.3;

/// Gives up those that hardly shrink, or that show after their last try. Says whether there were any.
pub fn give_up_stubborn(solving: &mut Solving, cases: &[Case], is_last_try: bool) -> bool {
    let (mut stubborn, share) = (Vec::new(), if is_last_try { 0.0 } else { STUBBORN });
    for (index, case) in cases.iter().enumerate() {
        for finding in showing(case) {
            let tries = Vec::from_iter(tries_at(solving, index, finding));
            let pixels = |own: &Finding| own.worst.seen_pixels.unwrap_or(0) as f32;
            if tries.first().is_some_and(|(_, first)| pixels(finding) > share * pixels(first)) {
                stubborn.extend(tries.iter().map(|&(aim, _)| aim));
            }
        }
    }
    give_up(solving, &stubborn)
}

/// Gives up those that may have led to a harm. Says whether there were any.
pub fn give_up_for(solving: &mut Solving, clip: usize, harm: &Finding) -> bool {
    let is_there = |aim: &Aim| {
        aim.clip == clip
            && is_same_time(aim.during, harm.span())
            && !(aim.goal.segments & harm.worst.segments).is_empty()
    };
    let blamed = Vec::from_iter(pursued(solving).filter(|(_, aim)| is_there(aim)).map(|(index, _)| index));
    give_up(solving, &blamed)
}

fn pursued<'a, 'b>(solving: &'b Solving<'a>) -> impl Iterator<Item = (usize, &'b Aim<'a>)> {
    let is_cut = |index: usize| matches!(solving.origins[index].0, Origin::Cut(_));
    solving.problem.aims.iter().enumerate().filter(move |&(index, aim)| is_cut(index) && !aim.is_dropped)
}

/// A digit that has been turned this far does not find its own way back. So it is put back, but for where another cut
/// needs it.
fn give_up(solving: &mut Solving, aims: &[usize]) -> bool {
    let given_up = pursued(solving).filter(|(index, _)| aims.contains(index));
    let digits = given_up.fold(Segments::NONE, |all, (_, aim)| all | aim.goal.segments);
    if !solving.drop_aims(|aim, _| aims.contains(&aim)) {
        return false;
    }
    let is_of_digits = |segments: Segments| !(segments & digits).is_empty();
    let round =
        |(_, aim): (usize, &Aim)| solving.problem.blocks_round(aim.clip, aim.during, aim.goal.segments);
    let needed = FxHashSet::from_iter(pursued(solving).flat_map(round));
    for (id, (block, uncut)) in
        solving.problem.unknowns.blocks.iter_mut().zip(&solving.uncut.blocks).enumerate()
    {
        if is_of_digits(block.group.segments()) && !block.is_locked && !needed.contains(&id) {
            block.clone_from(uncut);
        }
    }
    // What has been done about harms since then is to be done again.
    let is_undone =
        |aim: &Aim| aim.pull == Urgency::Remedy && !aim.is_dropped && is_of_digits(aim.goal.segments);
    let are_undone = Vec::from_iter(solving.problem.aims.iter().map(is_undone));
    solving.disturb_aims(|aim| are_undone[aim]);
    true
}

/// Aims at the cuts of the last check, unless they would take a large change. Says whether there were any.
pub fn aim_at_showing<'a>(solving: &mut Solving<'a>, cases: &[Case<'a>]) -> bool {
    let known = solving.origins.len();
    for (index, case) in cases.iter().enumerate() {
        for finding in showing(case) {
            if !tries_at(solving, index, finding).any(|(aim, _)| solving.problem.aims[aim].is_dropped) {
                aim_at(solving, index, case, finding);
            }
        }
    }
    if solving.origins.len() == known {
        return false;
    }
    solving.problem.measure();
    let are_large = Vec::from_iter(
        solving.worst_misses().iter().map(|own| own.is_some_and(|own| is_large(solving, &own))),
    );
    solving.drop_aims(|aim, _| aim >= known && are_large[aim]);
    are_large[known..].contains(&false)
}

/// A palm's is left, as the whole grip would have to move. So is one in passing, which would make its digit flick, and
/// any where its hand has an error, which comes first.
fn showing<'a>(case: &'a Case) -> impl Iterator<Item = &'a Finding> {
    case.findings.iter().filter(|finding| {
        let fault = &finding.worst;
        let is_of_digit = fault.segments.iter().all(|segment| segment.limb > Limb::Palm);
        let is_error_there = |own: &Finding| {
            let is_of_hand = (own.worst.side, own.worst.blame) == (fault.side, Blame::Hand);
            own.is_error && is_of_hand && is_same_time(own.span(), [fault.seconds; 2])
        };
        fault.rule == clearance::CLIPPING
            && fault.on_screen
            && is_of_digit
            && fault.side.is_some_and(|side| {
                case.track.0[side].hold_at(case.latest.frame_before(fault.seconds)).is_some()
            })
            && case.chosen.iter().any(|own| is_same(own, finding))
            && !case.guessed.iter().chain(&case.findings).any(is_error_there)
            && !case.is_in_borrowed_grip(finding)
    })
}

/// The aims at a finding's cut so far, each with the finding as it was then.
fn tries_at<'a>(
    solving: &'a Solving,
    clip: usize,
    finding: &'a Finding,
) -> impl Iterator<Item = (usize, &'a Finding)> {
    solving.origins.iter().enumerate().filter_map(move |(aim, (origin, _))| match origin {
        Origin::Cut(own) if solving.problem.aims[aim].clip == clip && is_same(own, finding) => {
            Some((aim, &**own))
        }
        _ => None,
    })
}

fn aim_at<'a>(solving: &mut Solving<'a>, index: usize, case: &Case<'a>, finding: &Finding) {
    let fault = &finding.worst;
    let pose = case.latest.pose_at(fault.seconds, &case.rig.skeleton);
    let posed = case.rig.posed(&pose);
    let spots = Spot::all(&posed, fault.segments);
    if spots.is_empty() {
        return;
    }
    let during = alike_span(case, finding, &spots, &posed);
    solving.add_sample(index, case, fault.seconds, fault.segments);
    // A spot near a digit's root moves little as the digit turns, so a lesser pull would not bring it out.
    let aim = Aim::new(clearance::uncovering(spots, fault.segments), index, during, Urgency::Optional);
    solving.add_aim(Aim { pull: Urgency::Remedy, ..aim }, Origin::Cut(finding.clone().into()));
}

/// The part of a finding round its worst moment in which the spots lie no deeper than they do then.
fn alike_span(case: &Case, finding: &Finding, spots: &[Spot], worst: &Posed) -> [f64; 2] {
    let depth = |spot: &Spot, posed: &Posed| spot.gap(posed, 0.0).map_or(0.0, |gap| -gap.cm);
    let depths = Vec::from_iter(spots.iter().map(|spot| depth(spot, worst)));
    let is_alike = |frame: &&ClipSample| {
        let posed = case.rig.posed(&frame.pose);
        (finding.from_s..=finding.to_s).contains(&frame.seconds)
            && spots.iter().zip(&depths).all(|(spot, then)| depth(spot, &posed) < then + ALIKE_CM)
    };
    let (frames, seconds) = (&case.latest.frames, finding.worst.seconds);
    let (before, after) = frames.split_at(frames.partition_point(|frame| frame.seconds < seconds));
    let ends = [before.iter().rev().take_while(is_alike).last(), after.iter().take_while(is_alike).last()];
    ends.map(|end| end.map_or(seconds, |frame| frame.seconds))
}
