//! The part of an overlap that the eye sees. A cut can leave the picture while a deeper press stays hidden behind it.

use super::watched_cm;
use crate::measure::view::{GIVE_CM, Spot};
use crate::model::Segments;
use crate::posing::{Group, Linearised};
use crate::rules::{Constraint, Goal, Scope};

pub const CUT: &str = "cut";
/// A spot is no bound: the rule's own constraints keep the overlap from growing.
const UNBOUNDED_CM: f32 = 100.0;

pub fn spot_depths(spots: &[Spot], at: &Linearised, scope: Scope) -> Vec<Constraint> {
    let own = spots.iter().filter(|spot| scope.segments.contains(spot.segment));
    let gaps = own.filter_map(|spot| spot.gap(at.posed, watched_cm(scope))).collect();
    Constraint::of_gaps(at, CUT, gaps, |_| UNBOUNDED_CM)
}

/// Brings these spots out, as far as flesh gives.
pub fn uncovering(spots: Vec<Spot>, segments: Segments) -> Goal<'static> {
    Goal::new(segments, |each| (each.key.rule == CUT).then_some(GIVE_CM)).measuring(move |at, scope| {
        let mut all = spot_depths(&spots, at, scope);
        // A wrist that is free for another fault's sake is not to be dragged along.
        all.iter_mut().for_each(|each| each.keep_slopes(|dof| matches!(dof.group(), Group::Digit(..))));
        all
    })
}
