//! Laying a hand on a weapon as another hand lies on another.

use super::fit::{Extent, Fit, backed_off, lies_over_other_hand, shifted};
use super::marks::Marks;
use super::placing::place_at;
use super::require_grasping;
use super::styles::Style;
use crate::contacts::{Imprint, TOUCHING_CM, gap_under};
use crate::math::{distance_to_segment, mean};
use crate::measure::view::GIVE_CM;
use crate::model::{Limb, Posed, Segments};
use crate::posing::{Correction, Poser};
use crate::solve::Weights;

/// A digit further than this from the weapon is meant to be off it, if the hand stays.
const WITHIN_REACH_CM: f32 = 2.0;

/// Leaves a hand that already lies as the model does.
pub fn copy_contact(poser: &mut Poser, model: &Imprint, weights: Weights) {
    let (before, side) = (poser.pose.clone(), model.side);
    let posed = &poser.rig.posed(&before);
    let deeper = Imprint::of(posed, &poser.rig.arms[side]).deeper_than(model);
    if deeper <= 0.0 && lifted(posed, model.touching).is_empty() || require_grasping(posed, side).is_err() {
        return;
    }
    if deeper > 1.0 && takes_foregrip(posed, poser, model) {
        return;
    }
    let mut fit = Fit::like(*model, Extent::Hand, lies_over_other_hand(posed, side));
    fit.weights = weights;
    let mut starts =
        backed_off(posed, side, &[(0.0, 0.0), (1.2, 0.0), (2.5, 0.0)][..if deeper > 0.6 { 3 } else { 1 }]);
    starts.extend(drawn_to_surface(posed, model));
    fit.settle(poser, &starts);
}

/// Closes the digits that touch in the model and nearly do here. The hand is an animator's, and stays.
pub fn copy_touches(poser: &mut Poser, model: &Imprint) {
    let (before, side) = (poser.pose.clone(), model.side);
    let posed = &poser.rig.posed(&before);
    let near = model
        .touching
        .filter(|own| own.limb > Limb::Palm && gap_under(posed, own, WITHIN_REACH_CM) < WITHIN_REACH_CM);
    if !lifted(posed, near).is_empty() && require_grasping(posed, side).is_ok() {
        let mut own = Imprint::of(posed, &poser.rig.arms[side]);
        own.touching = own.touching | near;
        Fit::like(own, Extent::Digits, lies_over_other_hand(posed, side)).settle(poser, &[Correction::NONE]);
    }
}

fn lifted(posed: &Posed, segments: Segments) -> Segments {
    segments.filter(|segment| gap_under(posed, segment, TOUCHING_CM) >= TOUCHING_CM)
}

/// A foregrip that stands where the hand was is there to be held.
fn takes_foregrip(posed: &Posed, poser: &mut Poser, model: &Imprint) -> bool {
    const IN_THE_WAY_CM: f32 = 5.0;
    let (marks, hollow) = (Marks::new(posed), posed.joints[model.side].hollow());
    let foregrip = marks.outline().ok().and_then(|(outline, handles)| handles.foregrip(outline));
    foregrip.filter(|own| distance_to_segment(hollow, own.top, own.bottom) < IN_THE_WAY_CM).is_some_and(
        |own| {
            place_at(&marks, poser, model.side, own.top.midpoint(own.bottom), Style::Foregrip, 2.0 * GIVE_CM)
                .is_ok()
        },
    )
}

/// A start for a hand that is too far off for its pads to feel the surface.
fn drawn_to_surface(posed: &Posed, model: &Imprint) -> Option<Correction> {
    const FLESH_CM: f32 = 1.0;
    let ways = model.touching.iter().filter_map(|segment| {
        let [from, to] = posed.axis(segment)?;
        let touch = posed.weapon().touch(from.midpoint(to), f32::INFINITY)?;
        Some(touch.outward(from.midpoint(to)) * (FLESH_CM - touch.distance))
    });
    let way = mean(ways).filter(|way| way.length() > 1.5 * FLESH_CM)?;
    Some(shifted(posed, model.side, way))
}
