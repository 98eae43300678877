//! A hold, judged by the same measures that the checks use.

use super::styles::Style;
use crate::math::rounded;
use crate::measure::Body;
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::{Overlap, Penetrations};
use crate::measure::grip::{Grip, GripRules};
use crate::measure::view::GIVE_CM;
use crate::model::{Posed, Segments, Side};
use crate::posing::Poser;
use serde::Serialize;

#[derive(Serialize)]
pub struct Report {
    side: Side,
    pub ok: bool,
    holding: bool,
    digits_touching: Vec<&'static str>,
    skin_in_weapon_cm: f64,
    weapon_in_skin_cm: f64,
    wrist_moved_cm: f64,
    bad: Vec<String>,
    arm_bad: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<Style>,
}

impl Report {
    pub fn falling_short(mut self, short_cm: f32) -> Self {
        if short_cm > 0.5 {
            self.bad.insert(0, format!("arm is {short_cm:.1} cm too short to reach the mark"));
        }
        Self { ok: self.bad.is_empty(), ..self }
    }
}

pub fn skin_grip(posed: &Posed, side: Side) -> Grip {
    Grip::measure(posed, side, &GripRules { body: Body::Skin, contact_cm: GIVE_CM, ..GripRules::default() })
}

/// The arm's own rules are listed apart, as the animator chose where the arm is.
pub fn of_hold(before: &Posed, after: &Poser, side: Side, press_cm: f32) -> Report {
    let (rig, posed) = (before.rig, &after.rig.posed(&after.pose));
    let (penetrations, grip) =
        (Penetrations::with_weapon(posed, Body::Skin, Segments::hand(side), 0.0), skin_grip(posed, side));
    let (skin, weapon) =
        (penetrations.worst_of(Overlap::SkinInWeapon), penetrations.worst_of(Overlap::WeaponInSkin));
    let breaches = Anatomy::measure(posed, side, true).breaches(&rig.limits);
    let (digits, arm): (Vec<_>, Vec<_>) =
        breaches.into_iter().partition(|breach| breach.rule.digit().is_some());
    let allowed = press_cm.max(GIVE_CM);
    let of_skin = [
        (skin > allowed + 0.005).then(|| format!("skin is {skin:.2} cm in the weapon (limit {allowed} cm)")),
        (weapon > allowed + 0.105)
            .then(|| format!("weapon is {weapon:.2} cm in the skin (limit {:.1} cm)", allowed + 0.1)),
        (!grip.is_holding()).then(|| format!("hand is not holding: its palm is {:.2} cm off", grip.palm_gap)),
    ];
    let bad: Vec<String> =
        digits.iter().map(|breach| breach.text(rig)).chain(of_skin.into_iter().flatten()).collect();
    Report {
        side,
        ok: bad.is_empty(),
        holding: grip.is_holding(),
        digits_touching: grip.digits_touching(),
        skin_in_weapon_cm: rounded(skin, 2),
        weapon_in_skin_cm: rounded(weapon, 2),
        wrist_moved_cm: rounded(posed.joints[side].wrist.distance(before.joints[side].wrist), 2),
        bad,
        arm_bad: arm.iter().map(|breach| breach.text(rig)).collect(),
        style: None,
    }
}

/// Here the arm was placed too, so its rules count.
pub fn of_new_hold(before: &Posed, after: &Poser, side: Side, press_cm: f32, short_cm: f32) -> Report {
    let report = of_hold(before, after, side, press_cm);
    let report = if report.ok && report.arm_bad.is_empty() { report } else { report.falling_short(short_cm) };
    let arm = Segments::of_side(side).filter(|segment| !segment.is_hand());
    let deepest = Penetrations::with_weapon(&after.rig.posed(&after.pose), Body::Skin, arm, GIVE_CM)
        .ranked()
        .first()
        .copied();
    let sunk = deepest.map(|penetration| {
        format!("{} is {:.2} cm in the weapon (limit {GIVE_CM} cm)", penetration.segment, penetration.depth)
    });
    let bad = Vec::from_iter(report.bad.into_iter().chain(report.arm_bad.clone()).chain(sunk));
    Report { ok: bad.is_empty(), bad, ..report }
}
