//! Putting a hand on the weapon.
//!
//! A new hold is found in three steps: a style guesses from the weapon's outline, a search with a rod model of
//! the hand improves on that, and the solver settles the real skin. A refit is the last step alone.

mod attaching;
mod closing;
mod copying;
mod field;
mod fit;
mod grid;
mod hand_model;
mod marks;
mod mounting;
mod placing;
mod reach;
mod report;
mod saved;
mod seating;
mod styles;

pub use attaching::seat;
pub use copying::{copy_contact, copy_touches};
pub use fit::{lies_over_other_hand, refit};
pub use grid::solve_grip;
pub use mounting::mount;
pub use saved::{save_grip, use_grip};

use self::report::Report;
use self::styles::Style;
use crate::Result;
use crate::error::refuse;
use crate::model::{PointRef, Posed, Side};
use crate::posing::Poser;
use serde::Deserialize;

/// Refuses a hand that cannot close round anything, or cannot be turned to it.
fn require_grasping(posed: &Posed, side: Side) -> Result<()> {
    let arm = posed.rig.require_arm(side)?;
    let bends = arm.digits.iter().all(|digit| digit.joints.len() > 1);
    if !(arm.thumb().is_some() && arm.palm.is_none() && bends && arm.lower != Some(arm.hand)) {
        refuse!(
            "Fitting a grip needs a wrist, a thumb and two fingers of two bones or more, which the {} hand has not. \
             Place it with reach and turn_bone.",
            side.word()
        );
    }
    if !posed.shown.0[side] {
        refuse!("The {} arm is hidden in this pose.", side.word());
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FitArgs {
    side: Side,
    mark: Option<PointRef>,
    style: Style,
    press_cm: f32,
}

pub fn fit_hold(posed: &Posed, poser: &mut Poser, args: FitArgs) -> Result<Report> {
    let FitArgs { side, mark, style, press_cm } = args;
    if mark.is_none() && style == Style::Auto {
        refit(poser, side, press_cm)?;
        return Ok(report::of_hold(posed, poser, side, press_cm));
    }
    let (style, short_cm) = placing::place(posed, poser, side, mark.as_ref(), style, press_cm)?;
    let mut report = report::of_new_hold(posed, poser, side, press_cm, short_cm);
    report.style = Some(style);
    Ok(report)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrapArgs {
    side: Side,
}

pub fn wrap_fingers(posed: &Posed, poser: &mut Poser, WrapArgs { side }: WrapArgs) -> Result<Report> {
    placing::wrap(posed, poser, side)?;
    Ok(report::of_hold(posed, poser, side, crate::measure::view::GIVE_CM))
}
