//! One step: the least squares of linear residuals, some of which count only above 0.
//!
//! Thousands of those come and go within a step, so it is found by a primal-dual interior-point method.

use super::normal::Normal;
use super::share::{BlockRow, Share, Weighted};
use super::unknowns::{Block, BlockId, Mix, Unknowns};
use super::weights::{Weights, longest_step};
use crate::posing::{Correction, Dof, GROUPS, WIDTH};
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
    pub fn signed(&self, correction: &Correction) -> f32 {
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

/// Fixed, so that sums come out the same on any number of threads.
const STATIONS_A_SHARE: usize = 48;
const MOST_SOLVES: usize = 12;
/// The barrier at the start, and where it is too low to matter.
const BARRIER: [f64; 2] = [0.02, 1e-5];
/// The share of each of Newton's steps that is taken.
const LENGTH: f64 = 0.8;
/// The cost of a whole longest step past what a block is trusted with.
const PAST_TRUST: f64 = 1e6;

/// The unknowns with the least cost, each within its trust.
pub fn step(start: &Unknowns, stations: &[Station], by_block: &[BlockRow], weights: &Weights) -> Unknowns {
    let mut shares: Vec<Share> =
        stations.par_chunks(STATIONS_A_SHARE).map(|own| Share::new(start, own)).collect();
    if !by_block.is_empty() {
        shares.push(Share::of_rows(by_block));
    }
    let mut next = start.clone();
    let Some(normal) = Normal::new(start, &shares) else { return next };
    let mut seconds = vec![0.01; start.blocks.len()];
    for station in stations.iter().filter(|station| station.seconds > 0.0) {
        let blocks = (0..GROUPS).flat_map(|group| start.blocks_at(&station.mix, group));
        blocks.for_each(|(block, weight)| seconds[block] += weight * station.seconds);
    }
    let of_number =
        |&(id, slot): &(BlockId, usize)| Number::new(&start.blocks[id], slot, seconds[id], weights);
    let mut numbers = Vec::from_iter(normal.free.iter().map(of_number));
    let of_share =
        |share: &Share| Vec::from_iter(share.one_sided.iter().map(|&(cost, value)| Row::new(value, cost)));
    let mut rows = Vec::from_iter(shares.iter().map(of_share));
    let (mut steps, mut barrier) = (vec![[0.0; WIDTH]; start.blocks.len()], BARRIER[0]);
    for solved in 0..MOST_SOLVES {
        let last_barrier = barrier;
        barrier = (0.3 * barrier).max(BARRIER[1]);
        let sums_of = |(share, rows): (&Share, &mut Vec<Row>)| {
            if solved > 0 {
                rows.iter_mut()
                    .zip(share.changes(&steps))
                    .for_each(|(row, by)| row.advance(by, last_barrier));
            }
            share.sums(rows.iter().map(|row| row.weighted(barrier)))
        };
        let sums: Vec<_> = shares.par_iter().zip(&mut rows).map(sums_of).collect();
        let own = Vec::from_iter(numbers.iter().map(|number| number.weighted(barrier)));
        let Some(whole) = normal.solve(&sums, &own) else { break };
        let mut longest = 0f64;
        for ((number, &(id, slot)), step) in numbers.iter_mut().zip(&normal.free).zip(whole) {
            steps[id][slot] = step;
            longest = longest.max((step - number.step).abs() / number.longest);
            number.advance(step, barrier);
        }
        if barrier == BARRIER[1] && longest < 0.03 {
            break;
        }
    }
    for (number, &(id, slot)) in numbers.iter().zip(&normal.free) {
        next.blocks[id].values[slot] += number.step.clamp(-number.trusted, number.trusted) as f32;
    }
    next
}

/// A one-sided residual, with what an interior-point method keeps so that it can stand in as a two-sided one.
struct Row {
    /// Its value with no step.
    start: f64,
    cost: f64,
    force: f64,
    slack: f64,
}

impl Row {
    /// On the central path.
    fn new(start: f64, cost: f64) -> Self {
        let root = (start * start + 4.0 * BARRIER[0] / cost).sqrt();
        let force = if start > 0.0 { cost * (start + root) / 2.0 } else { 2.0 * BARRIER[0] / (root - start) };
        Self { start, cost, force, slack: BARRIER[0] / force }
    }

    fn weighted(&self, barrier: f64) -> Weighted {
        (1.0 / (1.0 / self.cost + self.slack / self.force), self.start + self.slack + barrier / self.force)
    }

    /// `change` is what the whole step adds. Each keeps itself positive, so no one residual holds all back.
    fn advance(&mut self, change: f64, barrier: f64) {
        let (weight, shifted) = self.weighted(barrier);
        let toward = |now: f64, whole: f64| (now + LENGTH * (whole - now)).max(0.1 * now);
        let force = weight * (shifted + change);
        self.slack = toward(self.slack, force / self.cost - self.start - change);
        self.force = toward(self.force, force);
    }
}

/// A free number, with the residuals that are on it alone.
struct Number {
    start: f64,
    step: f64,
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
        let edges = [(); 2].map(|()| Row::new(-trusted, cost));
        let costs =
            [block.prior_s, 0.1 * seconds / block.trust.powi(2)].map(|seconds| f64::from(weight * seconds));
        Self { start, step: 0.0, longest, trusted, costs, edges }
    }

    fn weighted(&self, barrier: f64) -> Weighted {
        let [above, below] = [0, 1].map(|edge| self.edges[edge].weighted(barrier));
        let all = [(self.costs[0], self.start), (self.costs[1], 0.0), above, (below.0, -below.1)];
        let weight: f64 = all.iter().map(|(weight, _)| weight).sum();
        (weight, all.iter().map(|(weight, value)| weight * value).sum::<f64>() / weight)
    }

    fn advance(&mut self, whole: f64, barrier: f64) {
        self.edges.iter_mut().zip([whole, -whole]).for_each(|(edge, by)| edge.advance(by, barrier));
        self.step += LENGTH * (whole - self.step);
    }
}
