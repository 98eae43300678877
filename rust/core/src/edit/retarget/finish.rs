//! Easing the wrists and digits that a retarget has taken past their limits.

use super::Reply;
use crate::Result;
use crate::bake::Reworked;
use crate::edit::mend::{Asked, Options, mend};
use crate::measure::anatomy::Anatomy;
use crate::model::{Clip, Pose, Rig};
use crate::rules::{BodyPart, Fault, Finding};

const SWING_DEG: f32 = 45.0;

fn breaks(rig: &Rig, pose: &Pose, fault: &Fault) -> bool {
    let Some(side) = fault.side.filter(|&side| rig.arms.get(side).is_some()) else { return false };
    Anatomy::judge(&rig.posed(pose), side).breaches(&rig.limits).iter().any(|breach| {
        let is_of_digit = |digit| BodyPart::digit(side, digit).subject() == fault.subject;
        breach.rule.name() == fault.rule && breach.rule.digit().is_none_or(is_of_digit)
    })
}

/// What the source's clip or the hold breaks already is the animator's, and stays.
pub fn finish(
    rig: &Rig,
    made: Reworked<Reply>,
    (from, source): (&Rig, &Clip),
    hold: Option<&Pose>,
    may_swing: bool,
) -> Result<Reworked<Reply>> {
    let is_added = |Finding { worst, .. }: &Finding| {
        worst.check == "anatomy"
            && worst.rule != "elbow_height"
            && !breaks(from, &source.pose_at(worst.seconds, &from.skeleton), worst)
            && !hold.is_some_and(|hold| breaks(rig, hold, worst))
    };
    let asked = Asked { is_strict: true, ..Asked::new(&made.clip, is_added) };
    let max_swing_deg = if may_swing { SWING_DEG } else { 0.0 };
    let mended =
        mend(rig, &[asked], &Options { max_swing_deg, shoulder_cm: Some(0.0), ..Options::default() })?.pop();
    Ok(match mended.filter(|mended| !mended.placed.is_empty()) {
        Some(mended) => {
            Reworked { clip: mended.clip, placed: [made.placed, mended.placed].concat(), reply: made.reply }
        }
        None => made,
    })
}
