//! A hand that is shaped to hold a prop lies on it: it neither floats nor is sunk in.

use super::*;
use crate::contacts::{GripPose, Hold, Seating, UsualGrip};
use crate::math::{keys_around, least_by, smoothstep};
use crate::model::{Clip, NO_WEAPON, Posed, Segments, Side};
use crate::posing::{Draft, HandOffset};
use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use std::ops::Range;

pub const RULE: Rule = Rule {
    over_clip: Some(faults),
    skips: |rig, skips| skips.add(rig.weapon.is_none(), &["floating", "sunken"], NO_WEAPON),
    ..Rule::NONE
};

const LIMIT_CM: f32 = 1.0;
const NOTICED_CM: f32 = 1.8;
/// The mean change in the gaps under a hand that makes it lie otherwise.
const LIES_OTHERWISE_CM: f32 = 0.35;
/// A hand whose misfit grows by no more than this lies as well as it did.
const AS_WELL: f32 = 0.05;
/// A hand that stays for less is passing by.
const HELD_S: f64 = 0.4;

/// A hold that is not where it belongs.
#[derive(Debug, Clone)]
struct Unseated {
    /// What takes it there.
    offset: HandOffset,
    cm: f32,
    floats: bool,
    /// Otherwise the artist may have meant it.
    is_sure: bool,
    /// A clip that has it in its place.
    witness: Option<String>,
}

fn is_lasting(clip: &Clip, hold: &Hold) -> bool {
    let [from, to] = clip.seconds_of(&hold.frames);
    to - from >= HELD_S || hold.frames.len() == clip.frames.len() && to > from
}

fn is_passing(clip: &Clip, hold: &Hold) -> bool {
    !is_lasting(clip, hold) && !hold.is_at_an_end_of(clip)
}

fn unseated(survey: &Survey, hold: &Hold) -> Option<Unseated> {
    if is_passing(survey.clip, hold) {
        return None;
    }
    let (grip, posed) = (&hold.grip, survey.posed(hold.frames.start));
    let (seating, hand) = (Seating::new(&posed, grip.side), &posed.joints[grip.side]);
    let usual = UsualGrip::other_than(grip, &posed, survey.others);
    let (motion, is_sure) = match &usual {
        Some(usual) => (usual.grip.placement.motion_from(&posed, grip.side, grip.node), true),
        None if is_lasting(survey.clip, hold) => seated_alone(survey, hold, &seating)?,
        None => return None,
    };
    // A hand that is merely elsewhere along a handguard lies on it as well as before.
    let changes = Vec::from_iter(
        seating.gaps(Affine3A::IDENTITY).zip(seating.gaps(motion)).map(|(a, b)| (a - b).abs()),
    );
    let shift = hand.with_hand_moved(motion).hollow() - hand.hollow();
    (shift.length() > LIMIT_CM && changes.iter().sum::<f32>() > LIES_OTHERWISE_CM * changes.len() as f32)
        .then(|| Unseated {
            offset: HandOffset::of(&posed, grip.side, motion),
            cm: shift.length(),
            floats: shift.dot(hand.palm_normal()) > 0.0,
            is_sure,
            witness: usual.map(|usual| usual.clip),
        })
}

/// With no other clip to go by, a hand is off its place if it would lie more snugly before or behind its palm. Artists
/// sink hands where it is not seen, so that is sure only if it shows, or if the hand lies far worse.
fn seated_alone(survey: &Survey, hold: &Hold, at_first: &Seating) -> Option<(Affine3A, bool)> {
    const SNUGGER: f32 = 0.15;
    const QUICK_LOOKS_CM: [f32; 4] = [-4.0, -2.5, 3.0, 5.0];
    const LOOKS: usize = 12;
    let (side, Range { start, end }) = (hold.grip.side, hold.frames.clone());
    let gains = |cm: &f32| at_first.gain_by(at_first.shifted(Vec3::X * *cm)) > SNUGGER / 3.0;
    QUICK_LOOKS_CM.into_iter().find(gains)?;
    // The other hand comes and goes, and can hide how this one lies.
    let poses = [start, start.midpoint(end - 1), end - 1].map(|frame| survey.posed(frame));
    let seatings = poses.each_ref().map(|posed| Seating::new(posed, side));
    let shift = Seating::best_shift(&seatings);
    let gain = Seating::gain(&seatings, shift);
    let is_along_palm = shift.x.abs() > (0.7 * shift.length()).max(NOTICED_CM);
    let clips = || {
        let mut looks = (start..end).step_by((end - start).div_ceil(LOOKS));
        looks.any(|frame| clearance::is_plain(&survey.posed(frame), Segments::hand(side)))
    };
    let is_clear = shift.x > 0.0 && at_first.palm_gap() > LIMIT_CM;
    let is_off = gain > SNUGGER && is_along_palm && shift.length() <= Seating::REACH_CM;
    (is_off && (is_clear || !is_witnessed(survey, hold)))
        .then(|| (at_first.shifted(shift), is_clear || gain > 2.0 * SNUGGER || clips()))
}

/// Whether another clip starts or ends with this very grip.
fn is_witnessed(survey: &Survey, Hold { grip, .. }: &Hold) -> bool {
    let mut poses = survey.others.iter().filter(|ends| ends.is_witness).flat_map(|ends| &ends.poses);
    poses.any(|pose| GripPose::of(&survey.rig.posed(pose), grip.side, grip.node).is_same(grip))
}

fn faults(survey: &Survey) -> Vec<Fault> {
    let of_hold = |hold: &Hold| {
        let Some(Unseated { cm, floats, is_sure, witness, .. }) = unseated(survey, hold) else {
            return Vec::new();
        };
        let (rig, side) = (survey.rig, hold.grip.side);
        let thing =
            rig.weapon.as_ref().map(|own| own.phrase(own.part_on(hold.grip.node))).unwrap_or_default();
        let how = if floats { format!("floats {cm:.1} cm off") } else { format!("is sunk {cm:.1} cm into") };
        let fault = |frame: usize| {
            let seen = survey.inspect(frame, |inspection| inspection.seen_of_hand(side));
            Fault {
                check: "grip",
                rule: if floats { "floating" } else { "sunken" },
                side: Some(side),
                subject: format!("hand_{side}"),
                seconds: survey.clip.frames[frame].seconds,
                value: cm,
                limit: LIMIT_CM,
                unit: "cm",
                excess: if is_sure { (cm - LIMIT_CM) / (NOTICED_CM - LIMIT_CM) } else { 0.5 },
                on_screen: seen.is_some(),
                what: format!("The {} hand {how} {thing}.", side.word()),
                advice: match &witness {
                    Some(clip) => format!("Put it where '{clip}' has it."),
                    None => "Move the hand until it lies on the surface.".into(),
                },
                node: rig.arms[side].hand,
                place: seen.unwrap_or(survey.posed(frame).joints[side].palm_centre()),
                segments: Segments::hand(side),
                blame: Blame::Seating,
                first_guess: Some((Precedence::Seating, reseat)),
                ..Fault::default()
            }
        };
        hold.frames.clone().into_par_iter().map(fault).collect()
    };
    Vec::from_iter(survey.track.holds()).into_par_iter().flat_map(of_hold).collect()
}

/// A hand that is off by the same amount in every hold is off all through the clip. So the move of the nearest hold
/// at fault is kept wherever it fits as well as none.
fn reseat(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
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
    let slide_cm = draft.slide_cm;
    draft.change(0..clip.frames.len(), |at, poser| {
        let (from, to, share) = keys_around(&keys, at.into());
        poser.move_hand(side, slide_cm, |posed| from.toward(to, smoothstep(share)).motion(posed, side));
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
