//! One arm stays out of the other.

use super::clearance::{PRESS_CM, watched_cm};
use super::*;
use crate::math::{as_printed, most_by};
use crate::measure::clearance::{Obstacle, Penetration, Penetrations, gaps};
use crate::measure::view::GIVE_CM;
use crate::model::{NO_SKIN, Segments};
use crate::posing::Linearised;

pub const RULE: Rule = Rule {
    at_moment: Some(|inspection| Vec::from_iter(fault(inspection))),
    constraints: Some(bounds),
    skips: |rig, skips| {
        skips.add(!rig.skin.is_measurable(), &["hand_in_hand"], NO_SKIN);
        let only = format!("This rig has only a {} arm.", rig.main_arm().side.word());
        skips.add(rig.arms.both().is_none(), &["hand_in_hand"], &only);
    },
    ..Rule::NONE
};

pub const NAME: &str = "hand_in_hand";
/// Skin on skin leaves no line of another colour, so it takes a digit's whole thickness to be noticed.
const NOTICED_CM: f32 = 2.0;

/// Both sides give, so each has the allowance.
fn limit(on_pad: bool) -> f32 {
    if on_pad { PRESS_CM } else { 2.0 * GIVE_CM }
}

fn bounds(at: &Linearised, scope: Scope) -> Vec<Constraint> {
    let near = gaps(at.posed, scope.side, scope.segments, Obstacle::OtherArm, watched_cm(scope) / 2.0);
    Constraint::of_gaps(at, NAME, near, limit)
}

fn fault(inspection: &Inspection) -> Option<Fault> {
    let posed = Some(inspection.posed).filter(|posed| posed.rig.skin.is_measurable())?;
    let penetrations = Penetrations::between_arms(posed, inspection.moment.moving);
    let too_deep = penetrations
        .0
        .iter()
        .filter(|penetration| as_printed(penetration.depth, 2) > limit(penetration.on_pad));
    let is_seen = |penetration: &Penetration| inspection.shows(penetration.other_point, 0.5);
    let over = |penetration: &Penetration| penetration.depth - limit(penetration.on_pad);
    let penetration = most_by(too_deep, |penetration| over(penetration))?;
    let (part, arm) = (BodyPart::of(penetration.segment), &posed.rig.arms[penetration.segment.side]);
    Some(Fault {
        check: "clearance",
        rule: NAME,
        side: Some(arm.side),
        subject: "hands".to_string(),
        seconds: inspection.moment.seconds,
        value: penetration.depth,
        limit: limit(penetration.on_pad),
        unit: "cm",
        excess: over(penetration) / (NOTICED_CM - limit(false)),
        on_screen: is_seen(penetration),
        what: format!(
            "The {} is {:.2} cm inside the {} hand or arm.",
            part.phrase(),
            penetration.depth,
            arm.side.other().word()
        ),
        advice: "Move them apart.".into(),
        node: arm.bone_of(penetration.segment.limb).unwrap_or(arm.hand),
        place: penetration.other_point,
        segments: part.segments(),
        blame: Blame::Hand,
        goal: Some(|_| Goal::within_limits(NAME, Segments::ALL).moving_hand()),
        ..Fault::default()
    })
}
