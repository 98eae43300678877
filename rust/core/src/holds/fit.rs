//! Settling a hand on the weapon: wrist, elbow and digits together, against the real skin.
//!
//! It is a least-squares problem. Overlap and joints past their limits cost much; pads off the surface,
//! unnatural curls and distance from the starting pose cost little.

use super::contacts::{Contacts, Scope};
use super::freedoms::Freedom;
use super::report::skin_grip;
use super::{descent, posture};
use crate::Result;
use crate::error::{refuse, require_within};
use crate::math::least_by;
use crate::measure::Body;
use crate::measure::clearance::Dents;
use crate::measure::grip::{Grip, GripRules, remoteness};
use crate::measure::view::{GIVE_CM, seen_clipping};
use crate::model::{Digit, Joints, Posed, Segments, Side};
use crate::posing::Poser;
use glam::Quat;
use rayon::prelude::*;

/// One hand's problem.
pub struct Fit {
    pub side: Side,
    pub freedoms: Vec<Freedom>,
    pub contacts: Contacts,
    /// The pose to stay near.
    pub original: Joints,
    /// The cost of each cm that the wrist moves.
    pub wrist_firmness: f32,
    pub thumb_turn: Quat,
    pub arm_allowances: Vec<posture::Allowance>,
}

impl Fit {
    /// The arm may go on breaking its rules as far as it does now, and no further.
    pub fn new(posed: &Posed, side: Side, contacts: Contacts) -> Self {
        Self {
            side,
            freedoms: Freedom::of_arm(&posed.rig.arms[side]),
            contacts,
            original: posed.joints[side],
            wrist_firmness: 0.22,
            thumb_turn: posture::thumb_turn(posed, side),
            arm_allowances: posture::allowances(posed, side),
        }
    }

    /// A hand can settle with the other's fingertips caught inside it. Coming in again from outside frees them.
    pub fn free_other_hand(&self, poser: &mut Poser) {
        let depth = |poser: &Poser| Dents::between_arms(&poser.rig.posed(&poser.pose), Segments::ALL).worst();
        let caught = depth(poser);
        if caught <= 1.5 * GIVE_CM {
            return;
        }
        let back = -poser.rig.posed(&poser.pose).joints[self.side].palm_normal();
        let again = [0.5, 1.0].into_par_iter().map(|off| {
            let mut start = poser.clone();
            Freedom::shift_hand(&mut start, self.side, back * off);
            descent::descend(self, start, descent::FINISH)
        });
        let freed: Vec<_> = again.filter(|(fitted, _)| depth(fitted) < caught - 0.5 * GIVE_CM).collect();
        if let Some((best, _)) = least_by(freed, |(_, cost)| *cost) {
            *poser = best;
        }
    }

    /// Closes the gap of each digit that has stopped just short of the surface.
    pub fn close_near_misses(&mut self, poser: &mut Poser) {
        const NEAR_MISS_CM: f32 = 0.5;
        let side = self.side;
        let within = |poser: &Poser, contact_cm: f32| -> Vec<Digit> {
            let rules = GripRules { body: Body::Skin, contact_cm, ..GripRules::default() };
            let grip = Grip::judge(&poser.rig.posed(&poser.pose), side, &rules);
            Digit::ALL.into_iter().filter(|&digit| grip.digit_contact(digit).is_some()).collect()
        };
        let (touching, mut near) = (within(poser, GIVE_CM), within(poser, NEAR_MISS_CM));
        near.retain(|digit| !touching.contains(digit));
        if near.is_empty() {
            return;
        }
        self.contacts.drawn_in = near;
        let closed = descent::descend(self, poser.clone(), descent::FINISH).0;
        if within(&closed, GIVE_CM).len() > touching.len() {
            *poser = closed;
        }
    }

    /// Takes the press back from each part of the hand that the eye sees sinking in.
    pub fn hide_press(&mut self, poser: &mut Poser) {
        for _ in 0..3 {
            if self.contacts.press_cm <= GIVE_CM {
                return;
            }
            let cuts = seen_clipping(&poser.rig.posed(&poser.pose), Segments::of_side(self.side));
            let seams = cuts.pixels.iter().map(|pixel| pixel.seam).collect::<Vec<_>>();
            if !self.contacts.lift_near(&poser.rig.posed(&poser.pose), &seams) {
                return;
            }
            *poser = descent::descend(self, poser.clone(), descent::FINISH).0;
        }
    }
}

pub fn require_fittable(posed: &Posed, side: Side, press_cm: f32) -> Result<()> {
    super::require_grasping(posed, side)?;
    require_within("press_cm", press_cm, 0.0..=2.0)?;
    Body::Skin.require(posed.rig).map(drop)
}

pub fn require_near(posed: &Posed, side: Side) -> Result<()> {
    const NEAR_CM: f32 = 6.0;
    let gap = skin_grip(posed, side).gap;
    if gap > NEAR_CM {
        refuse!(
            "The {} hand is {gap:.1} cm from the weapon, too far to hold it. Place it with fit_hold and a mark, \
             such as \"grip\" or \"support\".",
            side.word()
        );
    }
    Ok(())
}

/// Refits the present hold. The hand keeps its place on the weapon as nearly as it can.
pub fn refit(poser: &mut Poser, side: Side, press_cm: f32) -> Result<()> {
    let before = poser.pose.clone();
    let posed = &poser.rig.posed(&before);
    require_fittable(posed, side, press_cm)?;
    require_near(posed, side)?;
    let contacts = Contacts::new(
        posed,
        side,
        press_cm,
        Scope { other_hand: lies_over_other_hand(posed, side), whole_arm: false },
    );
    // The animator's wrist decides the whole arm's outline on screen.
    let mut fit = Fit { wrist_firmness: 0.65, ..Fit::new(posed, side, contacts) };
    // Skin that is past the middle of a grip would be pushed out on the wrong side, so some starts back off.
    let hand = &posed.joints[side];
    let (back, toward_fingers) = (-hand.palm_normal(), hand.hand_direction());
    let starts = [(0.0, 0.0), (1.0, 0.0), (2.0, 0.0), (3.2, 0.0), (1.2, 1.2), (1.2, -1.2)];
    let fitted = starts.into_par_iter().map(|(off, along)| {
        let mut start = poser.clone();
        Freedom::shift_hand(&mut start, side, back * off + toward_fingers * along);
        descent::descend(&fit, start, descent::WHOLE)
    });
    if let Some((best, _)) = least_by(fitted.collect::<Vec<_>>(), |(_, cost)| *cost) {
        *poser = best;
    }
    fit.hide_press(poser);
    Ok(())
}

/// On a pistol one hand wraps the other. The inner one is fitted as if the outer were not there.
pub fn lies_over_other_hand(posed: &Posed, side: Side) -> bool {
    let apart = |other: Side| posed.joints[side].palm_centre().distance(posed.joints[other].palm_centre());
    posed
        .other(side)
        .is_some_and(|other| apart(other) < 15.0 && remoteness(posed, side) > remoteness(posed, other))
}
