//! Fitting a hand to the weapon: wrist, elbow and digits together, against the real skin.
//!
//! It is a least-squares problem. Overlap and joints past their limits cost much; pads off the surface,
//! unnatural curls and distance from the animator's pose cost little.

mod contacts;
mod descent;
mod freedoms;
mod posture;

use self::contacts::Contacts;
use self::freedoms::Freedom;
use crate::Result;
use crate::body::{Segments, Side};
use crate::error::refuse;
use crate::math::{least_by, rounded};
use crate::measure::Body;
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::{Dents, Overlap};
use crate::measure::grip::{Grip, GripRules};
use crate::posing::Poser;
use crate::rig::{Joints, Posed};
use crate::view::GIVE_CM;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FitArgs {
    side: Side,
    press_cm: f32,
}

/// One hand's problem.
struct Fit {
    side: Side,
    freedoms: Vec<Freedom>,
    contacts: Contacts,
    /// The animator's pose.
    original: Joints,
    /// How far each arm rule was broken to begin with. A fit may not add to that.
    arm_allowances: Vec<posture::Allowance>,
}

impl Fit {
    fn new(posed: &Posed, side: Side, press_cm: f32) -> Self {
        Self {
            side,
            freedoms: Freedom::of_arm(&posed.rig.arms[side]),
            contacts: Contacts::new(posed, side, press_cm),
            original: posed.joints[side],
            arm_allowances: posture::allowances(posed, side),
        }
    }
}

fn require_near(posed: &Posed, side: Side) -> Result<()> {
    const NEAR_CM: f32 = 6.0;
    Body::Skin.require(posed.rig)?;
    let gap = skin_grip(posed, side).gap;
    if gap > NEAR_CM {
        refuse!(
            "The {} hand is {gap:.1} cm from the weapon, too far to hold it. Bring it there with reach.",
            side.word()
        );
    }
    Ok(())
}

pub fn fit_hold(posed: &Posed, poser: &mut Poser, FitArgs { side, press_cm }: FitArgs) -> Result<Value> {
    refit(poser, side, press_cm)?;
    Ok(report(&posed.rig.posed(&poser.pose), &Fit::new(posed, side, press_cm), press_cm))
}

/// Refits the present hold. The hand keeps its place on the weapon as nearly as it can.
pub fn refit(poser: &mut Poser, side: Side, press_cm: f32) -> Result<()> {
    let before = poser.pose.clone();
    let posed = &poser.rig.posed(&before);
    if !(0.0..=2.0).contains(&press_cm) {
        refuse!("'press_cm' is {press_cm}; it must be from 0 to 2.");
    }
    require_near(posed, side)?;
    let fit = Fit::new(posed, side, press_cm);
    // Skin that is past the middle of a grip would be pushed out on the wrong side, so some starts back off.
    let hand = &posed.joints[side];
    let (back, toward_fingers) = (-hand.palm_normal(), hand.hand_direction());
    let starts = [(0.0, 0.0), (1.0, 0.0), (2.0, 0.0), (3.2, 0.0), (1.2, 1.2), (1.2, -1.2)];
    let fitted = starts.into_par_iter().map(|(off, along)| {
        let mut start = poser.clone();
        Freedom::shift_hand(&mut start, side, back * off + toward_fingers * along);
        descent::descend(&fit, start)
    });
    if let Some((best, _)) = least_by(fitted.collect::<Vec<_>>(), |(_, cost)| *cost) {
        *poser = best;
    }
    Ok(())
}

fn skin_grip(posed: &Posed, side: Side) -> Grip {
    Grip::measure(posed, side, &GripRules { body: Body::Skin, ..GripRules::default() })
}

/// The result, by the same measures that the checks use.
fn report(posed: &Posed, fit: &Fit, press_cm: f32) -> Value {
    let (rig, side) = (posed.rig, fit.side);
    let (dents, grip) =
        (Dents::with_weapon(posed, Body::Skin, Segments::hand(side), 0.0), skin_grip(posed, side));
    let (skin, weapon) = (dents.worst_of(Overlap::SkinInWeapon), dents.worst_of(Overlap::WeaponInSkin));
    let breaches = Anatomy::measure(posed, side, true).breaches(&rig.limits);
    let (digits, arm): (Vec<_>, Vec<_>) =
        breaches.into_iter().partition(|breach| breach.rule.digit().is_some());
    let allowed = press_cm.max(GIVE_CM);
    let mut bad: Vec<String> = digits.iter().map(|breach| breach.text(rig)).collect();
    bad.extend(
        (skin > allowed + 0.005).then(|| format!("skin is {skin:.2} cm in the weapon (limit {allowed} cm)")),
    );
    bad.extend(
        (weapon > allowed + 0.105)
            .then(|| format!("weapon is {weapon:.2} cm in the skin (limit {:.1} cm)", allowed + 0.1)),
    );
    bad.extend(
        (!grip.is_holding()).then(|| format!("hand is not holding: its palm is {:.2} cm off", grip.palm_gap)),
    );
    json!({
        "side": side,
        "ok": bad.is_empty(),
        "holding": grip.is_holding(),
        "skin_in_weapon_cm": rounded(skin, 2),
        "weapon_in_skin_cm": rounded(weapon, 2),
        "wrist_moved_cm": rounded(posed.joints[side].wrist.distance(fit.original.wrist), 2),
        "bad": bad,
        "arm_bad": arm.iter().map(|breach| breach.text(rig)).collect::<Vec<_>>(),
    })
}
