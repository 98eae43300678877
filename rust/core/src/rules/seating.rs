//! A hand that is shaped to hold a prop lies on it: it neither floats nor is sunk in.

use super::*;
use crate::contacts::{Hold, Seating, UsualGrip};
use crate::math::{keys_around, least_by, smoothstep};
use crate::model::{Joints, NO_WEAPON, Segments};
use crate::posing::{Draft, HandOffset};
use glam::Affine3A;
use rayon::prelude::*;

pub const RULE: Rule = Rule {
    over_clip: Some(faults),
    skips: |rig, skips| skips.add(rig.weapon.is_none(), &["floating", "sunken"], NO_WEAPON),
    ..Rule::NONE
};

const LIMIT_CM: f32 = 1.0;
const NOTICED_CM: f32 = 1.8;
/// The mean change in the gaps under a hand that makes it lie otherwise.
const LIES_OTHERWISE_CM: f32 = 0.35;
/// A hand that stays for less is passing by.
const HELD_S: f64 = 0.4;

/// A hold that is not where it belongs.
#[derive(Debug, Clone)]
struct Unseated {
    /// What takes it there.
    offset: HandOffset,
    cm: f32,
    floats: bool,
    /// A clip that has it in its place.
    witness: Option<String>,
}

fn unseated(survey: &Survey, hold: &Hold) -> Option<Unseated> {
    let (clip, grip, posed) = (survey.clip, &hold.grip, survey.posed(hold.frames.start));
    let held_s = clip.frames[hold.frames.end - 1].seconds - clip.frames[hold.frames.start].seconds;
    let is_at_end = hold.frames.start == 0 || hold.frames.end == clip.frames.len();
    let is_lasting = held_s >= HELD_S || hold.frames.len() == clip.frames.len() && held_s > 0.0;
    if !(is_lasting || is_at_end) {
        return None;
    }
    let (seating, hand) = (Seating::new(&posed, grip.side), &posed.joints[grip.side]);
    let usual = UsualGrip::other_than(grip, &posed, survey.others);
    let motion = match &usual {
        Some(usual) => usual.grip.placement.motion_from(&posed, grip.side, grip.node),
        None if is_lasting => seated_alone(&seating, hand)?,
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
            witness: usual.map(|usual| usual.clip),
        })
}

/// With no other clip to go by, only a hand that floats can be told. Artists sink hands deep where it is not seen.
fn seated_alone(seating: &Seating, hand: &Joints) -> Option<Affine3A> {
    const SNUGGER: f32 = 0.3;
    let shift = (seating.palm_gap() > LIMIT_CM).then(|| seating.best_translation())?;
    let motion = Affine3A::from_translation(shift);
    let is_snugger = seating.misfit(motion) < seating.misfit(Affine3A::IDENTITY) - SNUGGER;
    let is_before_palm = shift.dot(hand.palm_normal()) > 0.7 * shift.length();
    (is_snugger && is_before_palm && shift.length() <= Seating::REACH_CM).then_some(motion)
}

fn faults(survey: &Survey) -> Vec<Fault> {
    let of_hold = |hold: &Hold| {
        let Some(Unseated { cm, floats, witness, .. }) = unseated(survey, hold) else { return Vec::new() };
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
                excess: (cm - LIMIT_CM) / (NOTICED_CM - LIMIT_CM),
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
    const FADE_S: f64 = 0.4;
    let (clip, Some(side)) = (survey.clip, finding.worst.side) else { return Ok(()) };
    let holds = &survey.track.0[side].holds;
    let is_as_surveyed = |hold: &Hold| {
        draft.pose(hold.frames.start).nodes[survey.rig.arms[side].hand]
            == clip.frames[hold.frames.start].pose.nodes[survey.rig.arms[side].hand]
    };
    let offsets: Vec<_> = holds.par_iter().map(|hold| Some(unseated(survey, hold)?.offset)).collect();
    let at_fault =
        Vec::from_iter(holds.iter().zip(&offsets).filter_map(|(hold, offset)| Some((hold, (*offset)?))));
    if !at_fault.iter().any(|(hold, _)| finding.meets(clip, &hold.frames) && is_as_surveyed(hold)) {
        return Ok(());
    }
    let mut keys: Vec<(f64, HandOffset)> = Vec::new();
    for (hold, own) in holds.iter().zip(offsets) {
        let posed = survey.posed(hold.frames.start);
        let fits = |offset: &HandOffset| {
            let seating = Seating::new(&posed, side);
            seating.misfit(offset.motion(&posed, side)) <= seating.misfit(Affine3A::IDENTITY) + 0.05
        };
        let nearest = least_by(&at_fault, |(other, _)| other.frames.start.abs_diff(hold.frames.start) as f32);
        let is_at_end = hold.frames.start == 0 || hold.frames.end == clip.frames.len();
        let offset = own.or(nearest.map(|(_, offset)| *offset).filter(|offset| !is_at_end && fits(offset)));
        keys.extend(
            [hold.frames.start, hold.frames.end - 1].map(|frame| (frame as f64, offset.unwrap_or_default())),
        );
    }
    // A hand that is empty at the other end of the clip keeps the move, unless the hold is in the middle.
    let (fade, last) = (FADE_S * clip.fps, draft.last() as f64);
    if let (Some(&(from, _)), Some(&(to, _))) = (keys.first(), keys.last())
        && from > 0.0
        && to < last
    {
        keys.insert(0, ((from - fade).max(0.0), HandOffset::default()));
        keys.push(((to + fade).min(last), HandOffset::default()));
    }
    let slide_cm = draft.slide_cm;
    draft.change(0..clip.frames.len(), |at, poser| {
        let (from, to, share) = keys_around(&keys, at.into());
        poser.move_hand(side, slide_cm, |posed| from.toward(to, smoothstep(share)).motion(posed, side));
    });
    Ok(())
}
