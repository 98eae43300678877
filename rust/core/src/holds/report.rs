//! A hold, judged by the same measures that the checks use.

use crate::math::rounded;
use crate::measure::Body;
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::{Dents, Overlap};
use crate::measure::grip::{Grip, GripRules};
use crate::measure::view::GIVE_CM;
use crate::model::{Posed, Segments, Side};
use crate::posing::Poser;
use serde_json::{Value, json};

pub fn skin_grip(posed: &Posed, side: Side) -> Grip {
    Grip::measure(posed, side, &GripRules { body: Body::Skin, contact_cm: GIVE_CM, ..GripRules::default() })
}

/// The arm's own rules are listed apart, as the animator chose where the arm is.
pub fn of_hold(before: &Posed, after: &Poser, side: Side, press_cm: f32) -> Value {
    let (rig, posed) = (before.rig, &after.rig.posed(&after.pose));
    let (dents, grip) =
        (Dents::with_weapon(posed, Body::Skin, Segments::hand(side), 0.0), skin_grip(posed, side));
    let (skin, weapon) = (dents.worst_of(Overlap::SkinInWeapon), dents.worst_of(Overlap::WeaponInSkin));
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
    json!({
        "side": side,
        "ok": bad.is_empty(),
        "holding": grip.is_holding(),
        "digits_touching": grip.digits_touching(),
        "skin_in_weapon_cm": rounded(skin, 2),
        "weapon_in_skin_cm": rounded(weapon, 2),
        "wrist_moved_cm": rounded(posed.joints[side].wrist.distance(before.joints[side].wrist), 2),
        "bad": bad,
        "arm_bad": arm.iter().map(|breach| breach.text(rig)).collect::<Vec<_>>(),
    })
}

/// Here the arm was placed too, so its rules count.
pub fn of_new_hold(before: &Posed, after: &Poser, side: Side, press_cm: f32, short_cm: f32) -> Value {
    let mut reply = of_hold(before, after, side, press_cm);
    let is_short = short_cm > 0.5 && (reply["ok"] == false || reply["arm_bad"] != json!([]));
    let short = is_short.then(|| json!(format!("arm is {short_cm:.1} cm too short to reach the mark")));
    let arm = Segments::of_side(side).filter(|segment| !segment.is_hand());
    let deepest =
        Dents::with_weapon(&after.rig.posed(&after.pose), Body::Skin, arm, GIVE_CM).ranked().first().copied();
    let sunk = deepest.map(|dent| {
        json!(format!("{} is {:.2} cm in the weapon (limit {GIVE_CM} cm)", dent.segment, dent.depth))
    });
    let listed = ["bad", "arm_bad"].into_iter().filter_map(|key| reply[key].as_array()).flatten().cloned();
    let bad: Vec<Value> = short.into_iter().chain(listed).chain(sunk).collect();
    (reply["ok"], reply["bad"]) = (json!(bad.is_empty()), json!(bad));
    reply
}
