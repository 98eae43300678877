//! Moving a hand about its first guess until palm, digits and arm are all at ease.

use super::closing::{Closed, close};
use super::field::{FAR_CM, Field};
use super::hand_model::{HandModel, shape_digits, space_of};
use super::reach::Reach;
use super::styles::Seat;
use crate::posing::Poser;
use glam::{Affine3A, Quat, Vec3};
use rayon::prelude::*;

/// How many first guesses are followed up.
const SEARCHES: usize = 6;

/// Turns, then shifts, from a seat. Each is a share of the seat's leeway.
type Offset = [f32; 6];

#[derive(Clone)]
pub struct Seated {
    pub seat: Seat,
    pub cost: f32,
    offset: Offset,
    space: Affine3A,
    elbow: Vec3,
    digits: Vec<Closed>,
}

impl Seated {
    /// Answers with how far the wrist stays from its place.
    pub fn apply(&self, poser: &mut Poser, hand: &HandModel) -> f32 {
        let (side, motion) = (hand.joints.side, self.space * space_of(&hand.joints).inverse());
        let short_cm = poser.place_arm_alone(
            side,
            motion * poser.pose.nodes[poser.rig.arms[side].hand],
            Some(self.elbow),
        );
        shape_digits(poser, side, self.digits.iter().map(|digit| digit.bearings));
        short_cm
    }
}

pub struct Seating<'a> {
    pub reach: Reach<'a>,
    pub field: &'a Field<'a>,
}

impl Seating<'_> {
    /// The places found, the best first.
    pub fn search(&self, seats: &[Seat]) -> Vec<Seated> {
        let nudged =
            |axis: usize, share: f32| std::array::from_fn(|each| if each == axis { share } else { 0.0 });
        let offsets = [
            nudged(0, 0.0),
            nudged(1, 1.0),
            nudged(1, -1.0),
            nudged(3, 0.8),
            nudged(3, -0.8),
            nudged(4, -0.8),
        ];
        let offsets = &offsets[..if seats.len() > 1 { 1 } else { SEARCHES }];
        let starts: Vec<_> =
            seats.iter().flat_map(|seat| offsets.iter().map(move |offset| (seat, *offset))).collect();
        let by_cost = |mut all: Vec<Seated>| {
            all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            all
        };
        let mut found = by_cost(
            starts.par_iter().filter_map(|&(seat, offset)| self.judge(seat, offset, f32::MAX)).collect(),
        );
        found.truncate(SEARCHES);
        by_cost(found.into_par_iter().map(|start| self.improve(start)).collect())
    }

    /// A pattern search, as the digits' coarse curls leave no slope to follow.
    fn improve(&self, mut best: Seated) -> Seated {
        for step in [0.5, 0.25, 0.12] {
            for _ in 0..4 {
                let before = best.cost;
                for axis in [5, 3, 4, 1, 2, 0] {
                    let moved = [step, -step].into_iter().find_map(|step| {
                        let mut offset = best.offset;
                        offset[axis] += step;
                        self.judge(&best.seat, offset, best.cost)
                    });
                    best = moved.unwrap_or(best);
                }
                if before - best.cost < 0.05 {
                    break;
                }
            }
        }
        best
    }

    /// None if it costs more than `budget`.
    fn judge(&self, seat: &Seat, offset: Offset, budget: f32) -> Option<Seated> {
        let [turn, shift] = [0, 1].map(|half| Vec3::from_slice(&offset[3 * half..]) * seat.leeway[half]);
        let turn = Quat::from_scaled_axis(turn * 1f32.to_radians());
        let space = seat.space
            * Affine3A::from_translation(shift)
            * crate::posing::about(seat.space.inverse().transform_point3(seat.pivot), turn);
        let (elbow, strain) = self
            .reach
            .strain(space, |point, reach| Some(self.field.obstacles.weapon.touch(point, reach)?.distance));
        let mut cost = offset.iter().map(|share| share * share).sum::<f32>() + strain;
        cost += (cost < budget).then(|| self.palm_cost(seat, space))?;
        let digits = close(self.reach.hand, space, &seat.aims, self.field, budget - cost)?;
        cost += digits.iter().map(|digit| digit.cost).sum::<f32>();
        Some(Seated { seat: *seat, cost, offset, space, elbow, digits })
    }

    fn palm_cost(&self, seat: &Seat, space: Affine3A) -> f32 {
        let (mut overlap, mut nearest, mut gaps, mut faces) = (0.0, FAR_CM, 0.0, 0.0f32);
        for &(point, is_on_face) in &self.reach.hand.palm {
            let gap = self.field.distance(space.transform_point3(point));
            overlap += (gap + 0.1).min(0.0).powi(2);
            if is_on_face {
                (nearest, gaps, faces) = (nearest.min(gap.max(0.0)), gaps + gap.max(0.0), faces + 1.0);
            }
        }
        // Broad contact looks like a grip; one touching point does not.
        let loose = seat.heel.map_or(0.0, |heel| {
            let heel = space.inverse().transform_point3(heel);
            let off = self
                .reach
                .hand
                .palm
                .iter()
                .map(|(point, _)| point.distance(heel))
                .fold(2.0 * FAR_CM, f32::min);
            2.0 * nearest * nearest
                + 2.0 * gaps / faces.max(1.0)
                + (off - 0.7 * self.reach.hand.size).max(0.0).powi(2)
        });
        3.0 * overlap + loose
    }
}
