//! A new hold at a mark, and closing the fingers of a hand that stays where it is.

use super::closing::close;
use super::field::{Field, Obstacles};
use super::fit::{Extent, Fit, backed_off, lies_over_other_hand, require_fittable, require_near};
use super::hand_model::{HandModel, shape_digits, space_of};
use super::marks::{Marks, surface_under_palm};
use super::reach::Reach;
use super::report::skin_grip;
use super::seating::{Seated, Seating};
use super::styles::{Meeting, Seat, Style};
use crate::Result;
use crate::error::refuse;
use crate::math::least_by;
use crate::measure::view::GIVE_CM;
use crate::model::{Frame, PointRef, Posed, Side};
use crate::posing::{Correction, Poser};
use glam::Vec3;
use rayon::prelude::*;

/// How many of the rod model's places are tried with the real skin.
const FINALISTS: usize = 4;
/// A mark further than this from the weapon is a slip.
const OFF_WEAPON_CM: f32 = 8.0;

/// Answers with the style that was used, and how far the arm falls short of the hold.
pub fn place(
    posed: &Posed,
    poser: &mut Poser,
    side: Side,
    mark: Option<&PointRef>,
    style: Style,
    press_cm: f32,
) -> Result<(Style, f32)> {
    require_fittable(posed, side, press_cm)?;
    let marks = Marks::new(posed);
    let mark = match mark {
        Some(mark) => marks.locate(mark, Frame::Gun)?,
        None => require_near(posed, side).map(|()| surface_under_palm(posed, side))?,
    };
    place_at(&marks, poser, side, mark, style, press_cm)
}

/// The same, at a point in lab space.
pub fn place_at(
    marks: &Marks,
    poser: &mut Poser,
    side: Side,
    mark: Vec3,
    style: Style,
    press_cm: f32,
) -> Result<(Style, f32)> {
    let posed = marks.posed;
    let off = posed.weapon().touch(mark, f32::INFINITY).map_or(0.0, |touch| touch.distance);
    if off > OFF_WEAPON_CM {
        refuse!("The mark is {off:.1} cm from the weapon. Give a point on it, in cm in the gun frame.");
    }
    let ((outline, handles), hand) = (marks.outline()?, HandModel::new(posed, side));
    let meeting = Meeting { hand: &hand, outline, handles };
    let other_holds = skin_grip(posed, side.other()).is_holding();
    let other_fires = other_holds
        && handles.grip_at(surface_under_palm(posed, side.other())).is_some()
        && !lies_over_other_hand(posed, side.other());
    let style = if style == Style::Auto { meeting.style_at(mark, other_fires) } else { style };
    // The firing hand has first claim on the grip.
    let minds_other = other_holds && !matches!(style, Style::Grip | Style::Trigger);
    let other_hand = minds_other.then(|| posed.skin(side.other()).volume());
    let field = Field::new(Obstacles { weapon: posed.weapon(), other_hand }, mark);
    let seats = match style {
        Style::Pinch => meeting.pinching(mark, &field),
        Style::Rest => meeting.resting(mark, &field),
        Style::Fist => meeting.fists(mark, &field),
        Style::Foregrip => vec![meeting.on_foregrip(mark)],
        Style::Support if !other_fires && handles.grip_at(mark).is_some() => refuse!(
            "'support' on the grip goes over the other hand, which is not there. Fit the {} hand first.",
            side.other().word()
        ),
        _ => vec![meeting.in_palm(style, mark)],
    };

    Ok((style, take_best(posed, poser, &hand, &seats, &field, press_cm)?))
}

/// Searches round these seats, and settles the hand in the best place. Answers with how far the arm falls short.
pub fn take_best(
    posed: &Posed,
    poser: &mut Poser,
    hand: &HandModel,
    seats: &[Seat],
    field: &Field,
    press_cm: f32,
) -> Result<f32> {
    let (side, minds_other) = (hand.joints.side, field.obstacles.other_hand.is_some());
    let mut reach = Reach::relaxed(hand, &posed.rig.limits);
    if skin_grip(posed, side).is_holding() {
        reach.bend = hand.joints.elbow - hand.joints.shoulder;
    }
    let places = Seating { reach, field }.search(seats);
    let settle = |seated: &Seated| {
        let mut start = poser.clone();
        let short_cm = seated.apply(&mut start, hand);
        let seed = start.rig.posed(&start.pose);
        let fit = Fit::new(side, Extent::Arm, press_cm, minds_other).touching(&seed, &seated.seat);
        // The other hand's fingertips can be caught inside this one. Coming in from outside frees them.
        let starts = backed_off(&seed, side, &[(0.0, 0.0), (0.8, 0.0)][..1 + usize::from(minds_other)]);
        drop(seed);
        (fit.settle(&mut start, &starts) + 0.5 * seated.cost, start, short_cm)
    };
    let settled: Vec<_> = places.par_iter().take(FINALISTS).map(settle).collect();
    let Some((_, best, short_cm)) = least_by(settled, |(cost, ..)| *cost) else {
        refuse!("No place was found for the {} hand at this mark.", side.word());
    };
    *poser = best;
    Ok(short_cm)
}

pub fn wrap(posed: &Posed, poser: &mut Poser, side: Side) -> Result<()> {
    require_fittable(posed, side, GIVE_CM)?;
    require_near(posed, side)?;
    let marks = Marks::new(posed);
    let ((outline, handles), hand) = (marks.outline()?, HandModel::new(posed, side));
    let meeting = Meeting { hand: &hand, outline, handles };
    let (mark, is_outer) = (surface_under_palm(posed, side), lies_over_other_hand(posed, side));
    let is_firing = !is_outer && handles.grip_at(mark).is_some();
    let seat = meeting.in_palm(if is_firing { Style::Grip } else { Style::Support }, mark);
    let other_hand = is_outer.then(|| posed.skin(side.other()).volume());
    let field = Field::new(Obstacles { weapon: posed.weapon(), other_hand }, mark);
    let digits = close(&hand, space_of(&hand.joints), &seat.aims, &field, f32::MAX).unwrap_or_default();
    shape_digits(poser, side, digits.iter().map(|digit| digit.bearings));

    let fit =
        Fit::new(side, Extent::Digits, GIVE_CM, is_outer).touching(&poser.rig.posed(&poser.pose), &seat);
    fit.settle(poser, &[Correction::NONE]);
    Ok(())
}
