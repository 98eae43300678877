//! A coarse search for a start where small steps are trapped. Once a prop is past the middle of a palm, or the palm past
//! the prop's, the nearest ways out oppose each other.

use super::measuring::Reading;
use super::{Problem, Strain};
use crate::math::least_by;
use crate::model::Side;
use crate::posing::{Correction, Group};
use crate::rules::Constraint;
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use std::f32::consts::PI;

/// A hand that had to go further would be on another grip.
const DISTANCES_CM: [f32; 7] = [1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0];
const DIRECTIONS: usize = 48;

impl Problem<'_> {
    /// The shortest shift of the artist's hand that meets an aim on its palm, at a sample that has been measured. Of
    /// those that are as short, it leaves the least for the digits to make up.
    pub fn scout(&self, aim: usize, sample: usize, side: Side) -> Option<Vec3> {
        let (wrist, goal) = (Group::Wrist(side), &self.aims[aim].goal);
        let is_of_hand =
            |own: &&Reading| own.sample == sample && own.group.side() == Some(side) && own.group.is_of_hand();
        let hand = Vec::from_iter(self.readings.iter().filter(is_of_hand));
        let palm = *hand.iter().find(|own| own.group == wrist)?;
        let shifted = |readings: &[&Reading], shift: Vec3| {
            let mut correction = Correction::NONE;
            shift.write_to_slice(&mut correction.0[wrist.index()]);
            self.constraints_at(readings, &correction)
        };
        let is_met = |each: &Constraint| (goal.target)(each).is_none_or(|target| each.value <= target);
        let harm = |shift: Vec3| {
            let all = shifted(&hand, shift);
            let worst = |reading: &&Reading| {
                let own = all.iter().filter(|each| Group::of(each.key.segment) == reading.group);
                let strain = |constraint| {
                    let allowed = reading.allowed(constraint);
                    Strain { sample, constraint, value: constraint.value, allowed, aim: None }
                };
                own.map(|each| strain(each).overshoot()).fold(0.0, f32::max)
            };
            hand.iter().map(worst).sum::<f32>()
        };
        DISTANCES_CM.into_iter().find_map(|cm| {
            let shifts = (0..DIRECTIONS).into_par_iter().map(|index| cm * direction(index));
            let clear = shifts.filter(|&shift| shifted(&[palm], shift).iter().all(is_met));
            let judged: Vec<_> = clear.map(|shift| (shift, harm(shift))).collect();
            least_by(judged, |&(_, harm)| harm).map(|(shift, _)| shift)
        })
    }
}

/// They are evenly spread, along a spiral that turns by the golden angle.
fn direction(index: usize) -> Vec3 {
    let height = 1.0 - (2 * index + 1) as f32 / DIRECTIONS as f32;
    let round = Vec2::from_angle(index as f32 * PI * (3.0 - 5f32.sqrt()));
    (round * (1.0 - height * height).sqrt()).extend(height)
}
