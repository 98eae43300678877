//! A hand keeps its place on the weapon.

mod pinning;

pub use pinning::steady;

use super::*;
use crate::contacts::{Drift, Hold, NOTICED_CM, Placement, STILL_CM, STILL_DEG};
use crate::error::refuse;
use crate::math::most_by;
use crate::measure::timeline::Moment;
use crate::model::{NO_WEAPON, NodeId, Posed, Segments, Side};
use glam::Affine3A;
use rayon::prelude::*;
use serde::Deserialize;
use std::ops::Range;

pub const RULE: Rule = Rule {
    check: Some((&["hold"], parser::<Given>)),
    over_clip: Some(slips),
    skips: |rig, skips| skips.add(rig.weapon.is_none(), &["hold"], NO_WEAPON),
    ..Rule::NONE
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    side: Side,
    max_cm: Option<f32>,
    max_deg: Option<f32>,
    #[serde(default)]
    ref_s: f64,
    part: Option<String>,
}

struct Keeps {
    side: Side,
    against: NodeId,
    reference: Placement,
    max_cm: f32,
    max_deg: f32,
}

impl Keys for Given {
    fn build<'a>(&self, target: Target<'a>) -> Built<'a> {
        let (rig, clip, &Self { side, ref_s, .. }) = (target.rig, target.require_clip("hold")?, self);
        let weapon = rig.require_weapon()?;
        rig.require_arm(side)?;
        let against = weapon.node_of(self.part.as_ref().map(|part| weapon.part_named(part)).transpose()?);
        if ref_s < 0.0 || ref_s > clip.seconds() + 1.0 / clip.fps {
            refuse!(
                "The 'hold' check's ref_s is {ref_s} s, but '{}' runs from 0 to {:.3} s.",
                clip.name,
                clip.seconds()
            );
        }
        let reference = Placement::of(&rig.posed(&clip.pose_at(ref_s, &rig.skeleton)), side, against);
        let (max_cm, max_deg) = (self.max_cm.unwrap_or(STILL_CM), self.max_deg.unwrap_or(STILL_DEG));
        Ok(Box::new(Keeps { side, against, reference, max_cm, max_deg }))
    }
}

impl Check for Keeps {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let drift = || Placement::of(posed, self.side, self.against).drift_from(&self.reference);
        let Drift { cm, degrees, .. } = posed.shown.0[self.side].then(drift).unwrap_or_default();
        Reading::at_most(cm, self.max_cm, 2, 5.0)
            .with_turn("worst_deg", Reading::at_most(degrees, self.max_deg, 1, 30.0))
    }

    fn hand_motion(&self, posed: &Posed) -> Option<(Side, Affine3A)> {
        Some((self.side, self.reference.motion_from(posed, self.side, self.against)))
    }
}

/// A hand that goes further than this along the barrel works a pump that has no bone of its own.
const STROKE_CM: f32 = 5.5;

fn slips(survey: &Survey) -> Vec<Fault> {
    let holds = survey.track.holds().filter(|hold| hold.is_firm);
    let slips = holds.flat_map(|hold| hold.slips().map(move |frames| (hold, frames)));
    let frames = slips.filter(|(hold, frames)| !is_stroke(survey, hold, frames.clone()));
    let frames = Vec::from_iter(frames.flat_map(|(hold, frames)| frames.map(move |frame| (hold, frame))));
    frames.into_par_iter().map(|(hold, frame)| fault(survey, hold, frame)).collect()
}

fn is_stroke(survey: &Survey, hold: &Hold, frames: Range<usize>) -> bool {
    let Some(barrel) = survey.rig.weapon.as_ref().and_then(|weapon| weapon.barrel) else { return false };
    let at = |frame| Placement::of(&survey.posed(frame), hold.grip.side, hold.grip.node).knuckle;
    let furthest = most_by(frames.map(|frame| at(frame) - hold.grip.placement.knuckle), |by| by.length());
    furthest.is_some_and(|by| by.dot(barrel).abs() > STROKE_CM.max(0.95 * by.length()))
}

fn fault(survey: &Survey, hold: &Hold, frame: usize) -> Fault {
    let (posed, side, (node, drift)) = (survey.posed(frame), hold.grip.side, hold.drift_at(frame));
    let thing =
        survey.rig.weapon.as_ref().map(|weapon| weapon.phrase(weapon.part_on(node))).unwrap_or_default();
    let (value, limit, unit, how) = match drift {
        Drift { cm, degrees, .. } if cm / STILL_CM >= degrees / STILL_DEG => {
            (cm, STILL_CM, "cm", format!("slides {cm:.2} cm"))
        }
        Drift { degrees, .. } => (degrees, STILL_DEG, "deg", format!("turns {degrees:.0}°")),
    };
    // Fingers that move to suit, or a hand that only rocks, keep their contact.
    let slid = (drift.cm.min(drift.knuckle_cm) - hold.reshaped_cm_at(frame)).max(0.0);
    let seen = survey.inspect(frame, |inspection| inspection.seen_of_hand(side));
    Fault {
        check: "hold",
        rule: "slip",
        side: Some(side),
        subject: format!("hand_{side}"),
        seconds: survey.clip.frames[frame].seconds,
        value,
        limit,
        unit,
        excess: (slid / NOTICED_CM).max(0.5 * (1.0 - 1.0 / drift.size())),
        on_screen: seen.is_some(),
        what: format!("The {} hand {how} on {thing} while it holds it.", side.word()),
        advice: "Pin the hand to it, or open the fingers if it is letting go.".into(),
        node: survey.rig.arms[side].hand,
        place: seen.unwrap_or(posed.joints[side].palm_centre()),
        segments: Segments::hand(side),
        blame: Blame::Motion,
        first_guess: Some((Precedence::Slip, pinning::pin)),
        ..Fault::default()
    }
}
