//! Some stations' share of the normal equations. Two-sided residuals are summed once, and the others in each solve.

use super::least_squares::{Residual, Station};
use super::unknowns::{BlockId, MOST_MIXED, Unknowns};
use crate::posing::{GROUPS, Groups, WIDTH};
use arrayvec::ArrayVec;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub type Vector = [f64; WIDTH];
type Square = [Vector; WIDTH];

/// A residual's weight, and its value with no step.
pub type Weighted = (f64, f64);

/// A one-sided residual that is on no one blend of knots, and so has slopes of its own in each block.
pub struct BlockRow {
    /// With no step.
    pub value: f32,
    /// In the order of the blocks, which are no more than there are groups.
    pub slopes: Vec<(BlockId, Vector)>,
    pub cost: f32,
}

#[derive(Default)]
pub struct Share {
    pub blocks: IndexSet<BlockId, FxBuildHasher>,
    /// The blocks that some residual couples, each pair one way round.
    pub pairs: IndexSet<(BlockId, BlockId), FxBuildHasher>,
    /// For each one-sided residual, its cost and its value with no step.
    pub one_sided: Vec<Weighted>,
    jacobians: Vec<Jacobian>,
    two_sided: Sums,
}

#[derive(Default, Clone)]
pub struct Sums {
    /// For each block.
    pub gradients: Vec<Vector>,
    /// For each pair.
    pub squares: Vec<Square>,
}

/// Residuals of one station, against the blocks that are awake.
#[derive(Default)]
struct Jacobian {
    /// For each residual, its slopes in each group.
    slopes: Vec<(usize, Vector)>,
    ends: Vec<usize>,
    /// How much of each block a group's correction has.
    blends: Vec<(usize, usize, f64)>,
    /// The same for each two groups and each pair of blocks.
    couplings: Vec<(usize, usize, f64)>,
}

impl Share {
    pub fn new(unknowns: &Unknowns, stations: &[Station]) -> Self {
        let (mut share, mut two_sided) = (Self::default(), (Vec::new(), Vec::new()));
        for station in stations {
            let (correction, blends) = (unknowns.at(&station.mix), awake_blocks(unknowns, station));
            let moves = |each: &&Residual| {
                each.gradient.iter().any(|(dof, _)| !blends[dof.group().index()].is_empty())
            };
            for is_one_sided in [false, true] {
                let own = station.residuals.iter().filter(|each| each.is_one_sided == is_one_sided);
                let own = Vec::from_iter(own.filter(moves));
                if own.is_empty() {
                    continue;
                }
                let jacobian = share.jacobian(own.iter().map(|each| slopes_by_group(each)), &blends);
                let (jacobians, rows) = match is_one_sided {
                    true => (&mut share.jacobians, &mut share.one_sided),
                    false => (&mut two_sided.0, &mut two_sided.1),
                };
                rows.extend(own.iter().map(|each| (each.cost.into(), each.signed(&correction).into())));
                jacobians.push(jacobian);
            }
        }
        Self { two_sided: share.no_sums().plus(&two_sided.0, two_sided.1.into_iter()), ..share }
    }

    pub fn of_rows(rows: &[BlockRow]) -> Self {
        let mut share = Self::default();
        for row in rows {
            // Each block stands in the place of a group.
            let blends =
                std::array::from_fn(|at| row.slopes.get(at).map(|own| (own.0, 1.0)).into_iter().collect());
            let slopes = row.slopes.iter().map(|&(_, slopes)| slopes).enumerate();
            let jacobian = share.jacobian([slopes].into_iter(), &blends);
            share.jacobians.push(jacobian);
            share.one_sided.push((row.cost.into(), row.value.into()));
        }
        Self { two_sided: share.no_sums(), ..share }
    }

    fn no_sums(&self) -> Sums {
        let (gradients, squares) = (self.blocks.len(), self.pairs.len());
        Sums { gradients: vec![[0.0; WIDTH]; gradients], squares: vec![Square::default(); squares] }
    }

    fn jacobian(
        &mut self,
        rows: impl Iterator<Item = impl Iterator<Item = (usize, Vector)>>,
        blends: &[Blend; GROUPS],
    ) -> Jacobian {
        let mut jacobian = Jacobian::default();
        let mut coupled: [Groups; GROUPS] = [0; GROUPS];
        for row in rows {
            let first = jacobian.slopes.len();
            jacobian.slopes.extend(row.filter(|&(group, _)| !blends[group].is_empty()));
            let groups = jacobian.slopes[first..].iter().fold(0, |all, (group, _)| all | 1 << group);
            jacobian.slopes[first..].iter().for_each(|(group, _)| coupled[*group] |= groups);
            jacobian.ends.push(jacobian.slopes.len());
        }
        for group in (0..GROUPS).filter(|&group| coupled[group] != 0) {
            for &(block, weight) in &blends[group] {
                jacobian.blends.push((group, self.blocks.insert_full(block).0, weight));
                for other in (0..=group).filter(|other| coupled[group] & 1 << other != 0) {
                    for &(beside, times) in blends[other].iter().filter(|own| other < group || own.0 <= block)
                    {
                        let pair = self.pairs.insert_full((block, beside)).0;
                        jacobian.couplings.push((group * GROUPS + other, pair, weight * times));
                    }
                }
            }
        }
        jacobian
    }

    /// With these in the place of the one-sided residuals.
    pub fn sums(&self, one_sided: impl Iterator<Item = Weighted>) -> Sums {
        self.two_sided.clone().plus(&self.jacobians, one_sided)
    }

    /// What a step of every block adds to each one-sided residual.
    pub fn changes(&self, step: &[Vector]) -> Vec<f64> {
        let mut changes = Vec::with_capacity(self.one_sided.len());
        for jacobian in &self.jacobians {
            let mut moved = [[0.0; WIDTH]; GROUPS];
            for &(group, block, weight) in &jacobian.blends {
                add(&mut moved[group], weight, &step[self.blocks[block]]);
            }
            let of_group = |(group, slopes): &(usize, Vector)| -> f64 {
                slopes.iter().zip(moved[*group]).map(|(slope, by)| slope * by).sum()
            };
            changes.extend(jacobian.rows().map(|row| row.iter().map(of_group).sum::<f64>()));
        }
        changes
    }
}

impl Jacobian {
    fn rows(&self) -> impl Iterator<Item = &[(usize, Vector)]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.slopes[std::mem::replace(start, end)..end]))
    }
}

impl Sums {
    fn plus(mut self, jacobians: &[Jacobian], mut rows: impl Iterator<Item = Weighted>) -> Self {
        let mut squares = vec![Square::default(); GROUPS * GROUPS];
        for jacobian in jacobians {
            let mut gradients = [[0.0; WIDTH]; GROUPS];
            for (row, (weight, value)) in jacobian.rows().zip(&mut rows) {
                for (group, own) in row {
                    add(&mut gradients[*group], weight * value, own);
                    for (other, others) in row.iter().filter(|(other, _)| other <= group) {
                        let lines = squares[group * GROUPS + other].iter_mut().zip(own);
                        lines
                            .filter(|(_, slope)| **slope != 0.0)
                            .for_each(|(line, slope)| add(line, weight * slope, others));
                    }
                }
            }
            for &(group, block, weight) in &jacobian.blends {
                add(&mut self.gradients[block], weight, &gradients[group]);
            }
            for &(groups, pair, weight) in &jacobian.couplings {
                self.squares[pair]
                    .iter_mut()
                    .zip(&squares[groups])
                    .for_each(|(sum, line)| add(sum, weight, line));
            }
            jacobian.couplings.iter().for_each(|&(groups, ..)| squares[groups] = Square::default());
        }
        self
    }
}

fn slopes_by_group(residual: &Residual) -> impl Iterator<Item = (usize, Vector)> {
    residual.gradient.chunk_by(|a, b| a.0.group() == b.0.group()).map(|own| {
        let mut slopes = [0.0; WIDTH];
        own.iter().for_each(|&(dof, slope)| slopes[dof.slot()] = slope.into());
        (own[0].0.group().index(), slopes)
    })
}

/// Blocks, and the weight of each.
type Blend = ArrayVec<(BlockId, f64), { 2 * MOST_MIXED }>;

/// For each group. A grip's block is in several knots, and counts once.
fn awake_blocks(unknowns: &Unknowns, station: &Station) -> [Blend; GROUPS] {
    std::array::from_fn(|group| {
        let mut blend = Blend::new();
        for (block, weight) in
            unknowns.blocks_at(&station.mix, group).filter(|own| unknowns.blocks[own.0].is_awake())
        {
            match blend.iter_mut().find(|own| own.0 == block) {
                Some(own) => own.1 += f64::from(weight),
                None => blend.push((block, weight.into())),
            }
        }
        blend
    })
}

#[inline]
fn add(sum: &mut Vector, times: f64, values: &Vector) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += times * value);
}
