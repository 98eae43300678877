//! A hand that is shaped to hold a prop lies on it: it neither floats nor is sunk in.

mod reseating;

pub use reseating::suits_holds;

use super::*;
use crate::contacts::{Hold, Seating, UsualGrip};
use crate::model::{Clip, NO_WEAPON, Segments};
use crate::posing::HandOffset;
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
    let usual = UsualGrip::other_than(grip, &seating, survey.others);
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
    survey.witnessed_ends().any(|pose| grip.is_in(survey.rig, pose))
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
                first_guess: Some((Precedence::Seating, reseating::first_guess)),
                ..Fault::default()
            }
        };
        hold.frames.clone().into_par_iter().map(fault).collect()
    };
    Vec::from_iter(survey.track.holds()).into_par_iter().flat_map(of_hold).collect()
}
