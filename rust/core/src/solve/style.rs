//! The costs of a correction itself: its size, its smoothness, and how natural it leaves a hand.

use super::Sample;
use super::least_squares::{Residual, Station};
use super::unknowns::{Curve, Mix, Unknowns};
use super::weights::{Weights, cm_per};
use crate::model::{Digit, Side};
use crate::posing::{Dof, Gradient, Group, Linkage};
use crate::rules::Unit;

/// A finger's end joint curls about this share of its middle joint.
const COUPLING: f32 = 0.65;
/// A digit's joint may speed up by no more than this, in degrees a second², or it twitches.
const TWITCH: f32 = 1100.0;

pub struct Style {
    weights: Weights,
    /// For each degree of freedom: itself, and its negative.
    units: Vec<[[(Dof, f32); 1]; 2]>,
    /// Each with its weight.
    natural: Vec<(Gradient, f32)>,
}

impl Style {
    pub fn new(weights: Weights) -> Self {
        let mut natural: Vec<(Gradient, f32)> = Vec::new();
        for side in Side::BOTH {
            let curl = |digit: Digit, joint: usize| Group::Digit(side, digit).dof(2 * joint);
            for &finger in &Digit::ALL[1..] {
                natural
                    .push(([(curl(finger, 2), 1.0), (curl(finger, 1), -COUPLING)].into(), weights.coupling));
            }
            // The index finger has work of its own.
            for pair in Digit::ALL[2..].windows(2) {
                let alike = |joint| {
                    ([(curl(pair[0], joint), 1.0), (curl(pair[1], joint), -1.0)].into(), weights.neighbours)
                };
                natural.extend([0, 1].map(alike));
            }
        }
        Self { weights, units: Dof::all().map(|dof| [[(dof, 1.0)], [(dof, -1.0)]]).collect(), natural }
    }

    /// `seconds` gives the time that a group's size counts for.
    fn sizes(&self, unknowns: &Unknowns, mix: &Mix, seconds: impl Fn(Group) -> f32) -> Vec<Residual<'_>> {
        let dofs = Group::all().filter(|&group| unknowns.is_awake(mix, group)).flat_map(|group| group.dofs());
        let size = |dof: Dof| {
            let cost = self.weights.of(dof).powi(2) * seconds(dof.group());
            Residual { offset: 0.0, gradient: &self.units[dof.index()][0], cost, is_one_sided: false }
        };
        dofs.map(size).collect()
    }

    pub fn of_sample<'a>(
        &'a self,
        linkage: &Linkage,
        unknowns: &Unknowns,
        sample: &'a Sample,
        seconds: f32,
    ) -> Vec<Residual<'a>> {
        let (mix, weights) = (&sample.mix, &self.weights);
        let counted = |group: Group| {
            let is_seen =
                group.side().is_none_or(|side| sample.is_seen[side][usize::from(group.is_of_hand())]);
            seconds * if is_seen { weights.seen.powi(2) } else { 1.0 }
        };
        let mut all = self.sizes(unknowns, mix, counted);
        let mut digits = Group::all().filter(|group| matches!(group, Group::Digit(..)));
        if weights.travel > 0.0 && digits.any(|digit| unknowns.is_awake(mix, digit)) {
            let bones = sample.digit_travel.get_or_init(|| linkage.around(&sample.pose).digit_travel());
            for (group, axes) in bones.iter().filter(|(group, _)| unknowns.is_awake(mix, *group)) {
                let cost = weights.travel.powi(2) * counted(*group);
                all.extend(axes.iter().map(|gradient| Residual {
                    offset: 0.0,
                    gradient,
                    cost,
                    is_one_sided: false,
                }));
            }
        }
        let is_free = |(gradient, _): &&(Gradient, f32)| {
            gradient.iter().any(|(dof, _)| unknowns.is_awake(mix, dof.group()))
        };
        all.extend(self.natural.iter().filter(is_free).map(|(gradient, weight)| Residual {
            offset: 0.0,
            gradient,
            cost: weight.powi(2) * seconds,
            is_one_sided: false,
        }));
        all
    }

    /// The speed between each two knots, and the acceleration at each.
    pub fn of_curve<'a>(&'a self, unknowns: &Unknowns, curve: &Curve) -> Vec<Station<'a>> {
        let spacing = curve.spacing() as f32;
        let gap = |index: usize| (curve.time_of(index + 1) - curve.time_of(index)) as f32;
        let settling = |group: Group| self.weights.settling[usize::from(matches!(group, Group::Digit(..)))];
        let mut stations = Vec::new();
        for (index, pair) in curve.knots.windows(2).enumerate() {
            let mix = Mix::from_iter([(pair[0], -1.0 / gap(index)), (pair[1], 1.0 / gap(index))]);
            let settling_here = |group: Group| match (group, curve.still.get(index)) {
                (Group::Arm(side), Some(still)) if still[side] => self.weights.settling_if_still,
                _ => settling(group),
            };
            let residuals = self.sizes(unknowns, &mix, |group| gap(index) * settling_here(group).powi(2));
            stations.push(Station { mix, seconds: 0.0, residuals });
        }
        for mix in curve.accelerations() {
            let mut residuals = self.sizes(unknowns, &mix, |group| spacing * (settling(group) / 2.0).powi(4));
            let of_digits = residuals
                .iter()
                .map(|each| each.gradient[0].0)
                .filter(|dof| matches!(dof.group(), Group::Digit(..)));
            let twitches =
                Vec::from_iter(of_digits.flat_map(|dof| &self.units[dof.index()]).map(|gradient| {
                    let cost =
                        spacing * (self.weights.bound * cm_per(Unit::Degrees) * spacing.powi(2)).powi(2);
                    Residual { offset: -TWITCH, gradient, cost, is_one_sided: true }
                }));
            residuals.extend(twitches);
            stations.push(Station { mix, seconds: 0.0, residuals });
        }
        stations.retain(|station| !station.residuals.is_empty());
        stations
    }
}

/// Takes out the kinks that a digit's curve gets where a step is taken back on some of its knots.
pub fn untwitch(unknowns: &mut Unknowns, curves: &[Curve]) {
    const MOST_SWEEPS: usize = 20;
    let mixes = Vec::from_iter(curves.iter().flat_map(Curve::accelerations));
    for _ in 0..MOST_SWEEPS {
        let mut is_calm = true;
        for mix in &mixes {
            let acceleration = unknowns.at(mix);
            for dof in Dof::all().filter(|&dof| {
                acceleration[dof].abs() > 1.15 * TWITCH && matches!(dof.group(), Group::Digit(..))
            }) {
                let own =
                    mix.iter().map(|&(knot, weight)| (unknowns.knots[knot].own[dof.group().index()], weight));
                let free =
                    Vec::from_iter(own.filter(|&(block, _)| unknowns.blocks[block].is_free[dof.slot()]));
                let excess = (acceleration[dof] - TWITCH.copysign(acceleration[dof]))
                    / free.iter().map(|(_, weight)| weight * weight).sum::<f32>();
                free.iter().for_each(|&(block, weight)| {
                    unknowns.blocks[block].values[dof.slot()] -= weight * excess
                });
                is_calm &= free.is_empty();
            }
        }
        if is_calm {
            break;
        }
    }
}
