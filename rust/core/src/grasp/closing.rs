//! Closing the digits of a placed hand. Every coarse curl is tried, so a finger never sticks on the first thing
//! it meets, and each finger takes after its neighbour.

use super::field::{FAR_CM, Field};
use super::hand_model::{Bearing, DigitModel, HandModel};
use crate::math::distance_to_segment;
use crate::model::Digit;
use glam::{Affine3A, Vec3};

/// Overlap this shallow is left for the skin's fit to undo.
const SLACK_CM: f32 = 0.1;
const OVERLAP: f32 = 5.0;

/// What a style asks of one digit.
#[derive(Debug, Clone, Copy)]
pub struct Aim {
    /// Degrees toward the thumb's side, then the curl of each joint.
    pub angles: [f32; 4],
    /// The cost of being 30° off each.
    pub firmness: f32,
    /// How much each bone's pad wants to touch.
    pub touch: [f32; 3],
    /// Where the last bone's middle should be, and how many cm off that it readily goes.
    pub target: Option<(Vec3, f32)>,
    /// It curls as the finger beside it does.
    pub follows: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Aims {
    pub thumb: Aim,
    pub index: Aim,
    pub middle: Aim,
    pub outer: Aim,
}

impl Aims {
    pub fn of(&self, digit: Digit) -> Aim {
        match digit {
            Digit::Thumb => self.thumb,
            Digit::Index => self.index,
            Digit::Middle => self.middle,
            Digit::Ring | Digit::Pinky => self.outer,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Closed {
    pub cost: f32,
    pub bearings: [Bearing; 3],
    angles: [f32; 4],
    /// In hand space.
    joints: [Vec3; 4],
}

/// Each digit closed, the thumb first. None if together they would cost more than `budget`.
pub fn close(
    model: &HandModel,
    space: Affine3A,
    aims: &Aims,
    field: &Field,
    mut budget: f32,
) -> Option<Vec<Closed>> {
    let mut all = vec![Closed::default(); model.digits.len()];
    // From the middle finger outward, then the index, then the thumb.
    let outward = (3..all.len()).map(|digit| (digit, Some(digit - 1)));
    for (digit, beside) in [(2, None)].into_iter().chain(outward).chain([(1, Some(2)), (0, Some(1))]) {
        let mut search = Search {
            model: &model.digits[digit],
            aim: aims.of(model.digits[digit].digit),
            beside: beside.map(|beside| (&model.digits[beside], all[beside])),
            space,
            field,
            best: Closed { cost: budget, ..Closed::default() },
        };
        search.extend(0, Closed { joints: [search.model.root; 4], ..Closed::default() });
        all[digit] = Some(search.best).filter(|best| best.cost < budget)?;
        budget -= search.best.cost;
    }
    Some(all)
}

struct Search<'a> {
    model: &'a DigitModel,
    aim: Aim,
    beside: Option<(&'a DigitModel, Closed)>,
    space: Affine3A,
    field: &'a Field<'a>,
    best: Closed,
}

impl Search<'_> {
    /// The curls and sideways bends to try at a joint, the likeliest first so that the rest are cut short.
    fn choices(&self, bone: usize, so_far: &Closed) -> (Vec<f32>, &'static [f32]) {
        let is_thumb = self.model.digit == Digit::Thumb;
        let (first, step, count, sideways): (f32, f32, u8, &[f32]) = match (is_thumb, bone) {
            (true, 0) => (-5.0, 9.0, 9, &[25.0, 35.0, 15.0, 45.0, 5.0, 55.0, -5.0]),
            (true, 1) => (0.0, 12.0, 5, &[0.0, -18.0, 18.0]),
            (true, _) => (0.0, 15.0, 5, &[0.0]),
            (false, 0) => (-4.0, 7.5, 13, &[0.0, -7.0, 7.0, -14.0, 14.0, 21.0]),
            (false, 1) => (4.0, 9.0, 12, &[0.0]),
            (false, _) => (0.35 * so_far.angles[2], 0.22 * so_far.angles[2], 3, &[0.0]),
        };
        let mut curls: Vec<f32> = (0..count).map(|index| first + step * f32::from(index)).collect();
        let usual = self.aim.angles[bone + 1];
        curls.sort_by(|a, b| (a - usual).abs().total_cmp(&(b - usual).abs()));
        (curls, sideways)
    }

    fn extend(&mut self, bone: usize, so_far: Closed) {
        let Some(rod) = self.model.rods.get(bone) else {
            self.best = so_far;
            return;
        };
        let (curls, sideways) = self.choices(bone, &so_far);
        for (&aside, &curl) in sideways.iter().flat_map(|aside| curls.iter().map(move |curl| (aside, curl))) {
            let mut cost = so_far.cost + self.strain(bone + 1, curl);
            cost += if bone == 0 { self.strain(0, aside) } else { (aside / 40.0).powi(2) };
            if cost >= self.best.cost {
                continue;
            }
            let mut next = so_far;
            next.angles[bone + 1] = curl;
            next.bearings[bone] = if bone == 0 {
                next.angles[0] = aside;
                Bearing::first(self.model.digit, aside, curl)
            } else {
                so_far.bearings[bone - 1].next(curl, aside)
            };
            next.joints[bone + 1] = next.joints[bone] + next.bearings[bone].along * rod.length;
            next.cost = cost + self.contact_cost(bone, &next, self.best.cost - cost);
            if next.cost < self.best.cost {
                self.extend(bone + 1, next);
            }
        }
    }

    /// The cost of one angle: from the style's, and from the neighbour's.
    fn strain(&self, which: usize, degrees: f32) -> f32 {
        let off = |usual: f32| ((degrees - usual) / 30.0).powi(2);
        // Spread fingers look strained long before curled ones do.
        let is_spread = which == 0 && self.model.digit != Digit::Thumb;
        let leader = self.beside.filter(|_| self.aim.follows).map(|(_, leader)| leader.angles[which]);
        let own = if is_spread { 3.0 } else { self.aim.firmness } * off(self.aim.angles[which]);
        own + leader.map_or(0.0, |leader| if is_spread { 5.0 } else { 0.3 } * off(leader))
    }

    /// Gives up once past `budget`.
    fn contact_cost(&self, bone: usize, digit: &Closed, budget: f32) -> f32 {
        let (rod, pad) = (self.model.rods[bone], digit.bearings[bone].pad);
        let at = |share: f32| digit.joints[bone].lerp(digit.joints[bone + 1], share);
        let distance = |point: Vec3| self.field.distance(self.space.transform_point3(point));
        let is_last = bone + 1 == self.model.rods.len();
        let mut cost = 0.0;
        for point in [1.0, 0.65, 0.3].map(at) {
            cost += OVERLAP * (rod.radius.min(FAR_CM) - SLACK_CM - distance(point)).max(0.0).powi(2);
            if cost >= budget {
                return cost;
            }
        }
        let touch = self.aim.touch[if is_last { 2 } else { bone }];
        if touch > 0.0 {
            let gap = distance(at(if is_last { 0.7 } else { 0.5 }) + pad * rod.radius).max(0.0);
            // A digit with nothing in reach is not bent out of shape to find something.
            cost += touch * gap * gap / (1.0 + 0.3 * gap * gap);
        }
        if let Some((target, leeway)) = self.aim.target.filter(|_| is_last) {
            cost += self.space.transform_point3(at(0.5)).distance_squared(target) / (leeway * leeway);
        }
        if let Some((other, closed)) = &self.beside {
            let apart = if self.model.digit == Digit::Thumb {
                f32::MAX
            } else {
                other.root.distance(self.model.root)
            };
            for (other_rod, ends) in other.rods.iter().zip(closed.joints.windows(2)) {
                let room = 0.85 * (rod.radius + other_rod.radius).min(apart);
                cost += OVERLAP * (room - distance_to_segment(at(1.0), ends[0], ends[1])).max(0.0).powi(2);
            }
        }
        cost
    }
}
