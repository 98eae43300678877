//! How far the linear model is believed, block by block. Skin meets new surfaces as it moves, so a step can do harm
//! where the model promised good. There it is taken back, and the rest of it stands.

use super::weights::{cm_per, longest_step, margin};
use super::{Problem, SETTLED, Strain, Unknowns};
use crate::posing::{GROUPS, Group};
use crate::rules::Key;
use indexmap::IndexMap;
use rayon::prelude::*;

/// As shares of the longest step.
pub const FIRST: f32 = 0.5;
pub const WAITING: f32 = 0.002;
/// In each second, a cost that is only the noise of measuring.
const NOISE: f32 = 0.3;

impl Problem<'_> {
    /// Answers with the longest move that was tried, as a share of the longest step.
    pub(super) fn try_step(&mut self, next: Unknowns) -> f32 {
        let before = self.costs_by_block();
        let start = std::mem::replace(&mut self.unknowns, next);
        let promised = self.costs_by_block();
        self.measure();
        let (after, mut longest, mut has_reverted) = (self.costs_by_block(), 0f32, false);
        for (id, (block, start)) in self.unknowns.blocks.iter_mut().zip(&start.blocks).enumerate() {
            let moves = block
                .group
                .dofs()
                .map(|dof| (block.values[dof.slot()] - start.values[dof.slot()]).abs() / longest_step(dof));
            let (length, noise) = (moves.fold(0.0, f32::max), NOISE * after[id].1);
            let (gain, promise) = (before[id].0 - after[id].0, before[id].0 - promised[id].0);
            if block.is_asleep {
                block.is_asleep = gain > -noise;
            } else if gain < promise.min(0.0) - noise {
                (block.values, block.trust, has_reverted) = (start.values, (0.35 * length).max(0.02), true);
                block.is_asleep = length < 2.0 * SETTLED;
            } else if length < SETTLED {
                block.is_asleep = true;
            } else if gain < 0.25 * promise - noise {
                block.trust = 0.5 * length;
            } else if length > 0.8 * block.trust {
                block.trust = (1.6 * block.trust).min(1.0);
            }
            longest = longest.max(length);
        }
        if has_reverted {
            super::style::untwitch(&mut self.unknowns, &self.curves);
            self.measure();
        }
        longest
    }

    /// For each block, the cost of the constraints on what it moves, and the seconds that those stand for.
    fn costs_by_block(&self) -> Vec<(f32, f32)> {
        let of_sample = |readings: &[super::Reading]| {
            let mut costs = [0.0; GROUPS];
            for (reading, strains) in self.strains_at(readings) {
                let cost = self.cost_of(&strains);
                // An arm that had its steps taken back for the other's faults would stall, as the two often lie close.
                let is_judged = |mover: &Group| {
                    reading.group.is_of_hand()
                        || mover.side().is_none_or(|side| reading.group.side() == Some(side))
                };
                Group::among(reading.felt()).filter(is_judged).for_each(|mover| costs[mover.index()] += cost);
            }
            (readings[0].sample, costs)
        };
        let mut all = vec![(0.0, 0.0); self.unknowns.blocks.len()];
        for (sample, costs) in self.by_sample().map(of_sample).collect::<Vec<_>>() {
            let (seconds, sample) = (self.stressed_duration_of(sample), &self.samples[sample]);
            for (group, cost) in costs.into_iter().enumerate() {
                for (block, weight) in self.unknowns.blocks_at(&sample.mix, group) {
                    all[block] = (all[block].0 + weight * seconds * cost, all[block].1 + weight * seconds);
                }
            }
        }
        all
    }

    /// Each key counts by its worst point, as the number of its points comes and goes.
    fn cost_of(&self, strains: &[Strain]) -> f32 {
        let mut worst: IndexMap<Key, f32, rustc_hash::FxBuildHasher> = IndexMap::default();
        for strain in strains {
            let huber = |weight: f32, cm: f32, knee: f32| {
                weight.powi(2) * cm.clamp(0.0, knee) * (2.0 * cm - cm.min(knee))
            };
            let (weights, unit) = (&self.weights, strain.constraint.unit);
            let pull = strain.aim.map_or(0.0, |(aim, _)| {
                let pull = self.aims[aim].pull as usize;
                huber(weights.goals[pull], strain.miss() + margin(unit) * cm_per(unit), weights.give_up[pull])
            });
            let cost = pull + huber(weights.bound, strain.overshoot(), weights.bound_gives);
            if cost > 0.0 {
                worst
                    .entry(strain.constraint.key)
                    .and_modify(|worst| *worst = worst.max(cost))
                    .or_insert(cost);
            }
        }
        worst.values().sum()
    }
}
