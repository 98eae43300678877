//! One step: the least squares of linear residuals, some of which count only above 0.
//!
//! Thousands of those come and go within a step, so it is found by a primal-dual interior-point method.

use super::normal::{Normal, Weighted};
use super::unknowns::{Block, BlockId, Mix, Unknowns};
use super::weights::{Weights, longest_step};
use crate::posing::{Correction, Dof, GROUPS};
use rayon::prelude::*;

/// It is `offset` plus the gradient times the correction.
#[derive(Debug, Clone, Copy)]
pub struct Residual<'a> {
    pub offset: f32,
    pub gradient: &'a [(Dof, f32)],
    /// What its square is multiplied by.
    pub cost: f32,
    pub is_one_sided: bool,
}

impl Residual<'_> {
    fn signed(&self, correction: &Correction) -> f32 {
        self.offset + self.gradient.iter().map(|&(dof, slope)| slope * correction[dof]).sum::<f32>()
    }

    fn at(&self, correction: &Correction) -> f32 {
        self.signed(correction).max(if self.is_one_sided { 0.0 } else { f32::MIN })
    }
}

/// Residuals on one blend of knots: a sample of the curves, or their speed or bend.
pub struct Station<'a> {
    pub mix: Mix,
    /// The time that a sample stands for.
    pub seconds: f32,
    pub residuals: Vec<Residual<'a>>,
}

impl Station<'_> {
    pub fn cost(&self, unknowns: &Unknowns) -> f64 {
        let correction = unknowns.at(&self.mix);
        self.residuals.iter().map(|each| f64::from(each.cost * each.at(&correction).powi(2))).sum()
    }
}

const MOST_SOLVES: usize = 12;
/// The barrier at the start, and where it is too low to matter.
const BARRIER: [f64; 2] = [0.02, 1e-5];
/// The share of each of Newton's steps that is taken.
const LENGTH: f64 = 0.8;
/// The cost of a whole longest step past what a block is trusted with.
const PAST_TRUST: f64 = 1e6;

/// What an interior-point method keeps for a one-sided residual, so that it can stand in as a two-sided one.
#[derive(Clone, Copy, Default)]
struct Dual {
    force: f64,
    slack: f64,
}

impl Dual {
    /// On the central path.
    fn new(value: f64, cost: f64) -> Self {
        let root = (value * value + 4.0 * BARRIER[0] / cost).sqrt();
        let force = if value > 0.0 { cost * (value + root) / 2.0 } else { 2.0 * BARRIER[0] / (root - value) };
        Self { force, slack: BARRIER[0] / force }
    }

    fn weighted(self, value: f64, cost: f64, barrier: f64) -> Weighted {
        (1.0 / (1.0 / cost + self.slack / self.force), value + self.slack + barrier / self.force)
    }

    /// `value` is the residual's after a whole step. Each keeps itself positive, so no one residual holds all back.
    fn advance(&mut self, value: f64, cost: f64, barrier: f64) {
        let (weight, shifted) = self.weighted(value, cost, barrier);
        let toward = |now: f64, whole: f64| (now + LENGTH * (whole - now)).max(0.1 * now);
        let force = weight * shifted;
        *self = Self { force: toward(self.force, force), slack: toward(self.slack, force / cost - value) };
    }
}

/// The unknowns with the least cost, each within its trust.
pub fn step(start: &Unknowns, stations: &[Station], weights: &Weights) -> Unknowns {
    let (mut normal, mut seconds) = (Normal::new(start), vec![0.01; start.blocks.len()]);
    for station in stations {
        let blocks = (0..GROUPS).flat_map(|group| start.blocks_at(&station.mix, group));
        blocks.for_each(|(block, weight)| seconds[block] += weight * station.seconds);
    }
    let of_number =
        |&(id, slot): &(BlockId, usize)| Number::new(&start.blocks[id], slot, seconds[id], weights);
    let mut numbers = Vec::from_iter(normal.free.iter().map(of_number));
    let values_at = |unknowns: &Unknowns| -> Vec<Vec<f64>> {
        let of_station = |station: &Station| {
            let correction = unknowns.at(&station.mix);
            station.residuals.iter().map(|each| each.signed(&correction).into()).collect()
        };
        stations.par_iter().map(of_station).collect()
    };
    let of_row = |(each, &value): (&Residual, &f64)| Row {
        value,
        cost: each.cost.into(),
        dual: each.is_one_sided.then(|| Dual::new(value, each.cost.into())),
    };
    let of_station =
        |(station, values): (&Station, Vec<f64>)| station.residuals.iter().zip(&values).map(of_row).collect();
    let mut rows: Vec<Vec<Row>> = stations.iter().zip(values_at(start)).map(of_station).collect();
    let (mut next, mut barrier) = (start.clone(), BARRIER[0]);
    for _ in 0..if numbers.is_empty() { 0 } else { MOST_SOLVES } {
        barrier = (0.3 * barrier).max(BARRIER[1]);
        let weighted: Vec<Vec<Weighted>> =
            rows.par_iter().map(|own| own.iter().map(|row| row.weighted(barrier)).collect()).collect();
        let own = Vec::from_iter(numbers.iter().map(|number| number.weighted(barrier)));
        let Some(direction) = normal.solve(start, stations, &weighted, &own) else { break };
        let mut longest = 0f64;
        for ((number, &(id, slot)), by) in numbers.iter_mut().zip(&normal.free).zip(direction) {
            next.blocks[id].values[slot] = (number.value + f64::from(by)) as f32;
            longest = longest.max(f64::from(by).abs() / number.longest);
            number.advance(by.into(), barrier);
        }
        rows.par_iter_mut().zip(values_at(&next)).for_each(|(rows, values)| {
            rows.iter_mut().zip(values).for_each(|(row, value)| row.advance(value, barrier));
        });
        if barrier == BARRIER[1] && longest < 0.03 {
            break;
        }
    }
    for (number, &(id, slot)) in numbers.iter().zip(&normal.free) {
        next.blocks[id].values[slot] =
            number.value.clamp(number.start - number.trusted, number.start + number.trusted) as f32;
    }
    next
}

struct Row {
    value: f64,
    cost: f64,
    dual: Option<Dual>,
}

impl Row {
    fn weighted(&self, barrier: f64) -> Weighted {
        self.dual.map_or((self.cost, self.value), |dual| dual.weighted(self.value, self.cost, barrier))
    }

    fn advance(&mut self, value: f64, barrier: f64) {
        self.dual.iter_mut().for_each(|dual| dual.advance(value, self.cost, barrier));
        self.value += LENGTH * (value - self.value);
    }
}

/// A free number, with the residuals that are on it alone.
struct Number {
    start: f64,
    value: f64,
    longest: f64,
    trusted: f64,
    /// What the squares of its size and of its step cost.
    costs: [f64; 2],
    /// How far it is above its trust, and below it.
    edges: [Row; 2],
}

impl Number {
    fn new(block: &Block, slot: usize, seconds: f32, weights: &Weights) -> Self {
        let (dof, start) = (block.group.dof(slot), f64::from(block.values[slot]));
        let (longest, weight) = (f64::from(longest_step(dof)), weights.of(dof).powi(2));
        let (trusted, cost) = (longest * f64::from(block.trust), PAST_TRUST / longest.powi(2));
        let edge = || Row { value: -trusted, cost, dual: Some(Dual::new(-trusted, cost)) };
        let costs =
            [block.prior_s, 0.1 * seconds / block.trust.powi(2)].map(|seconds| f64::from(weight * seconds));
        Self { start, value: start, longest, trusted, costs, edges: [edge(), edge()] }
    }

    fn weighted(&self, barrier: f64) -> Weighted {
        let [above, below] = [0, 1].map(|edge| self.edges[edge].weighted(barrier));
        let all = [
            (self.costs[0], self.value),
            (self.costs[1], self.value - self.start),
            above,
            (below.0, -below.1),
        ];
        let weight: f64 = all.iter().map(|(weight, _)| weight).sum();
        (weight, all.iter().map(|(weight, value)| weight * value).sum::<f64>() / weight)
    }

    fn advance(&mut self, by: f64, barrier: f64) {
        self.edges.iter_mut().zip([by, -by]).for_each(|(edge, by)| edge.advance(edge.value + by, barrier));
        self.value += LENGTH * by;
    }
}
