//! A hand that is shaped to hold a prop lies on it: it neither floats nor is sunk in.

use super::{Blame, Fault, Rule, Survey};
use crate::contacts::{Hold, Placement, Seating, UsualGrip};
use crate::model::{Joints, NO_WEAPON, Segments};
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
pub struct Unseated {
    pub belongs: Placement,
    pub cm: f32,
    pub floats: bool,
    /// A clip that has it in its place.
    witness: Option<String>,
}

pub fn unseated(survey: &Survey, hold: &Hold) -> Option<Unseated> {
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
            belongs: grip.placement.moved(&posed, grip.node, motion),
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
                ..Fault::default()
            }
        };
        hold.frames.clone().into_par_iter().map(fault).collect()
    };
    Vec::from_iter(survey.track.holds()).into_par_iter().flat_map(of_hold).collect()
}
