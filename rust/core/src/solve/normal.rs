//! The sparse normal equations of weighted residuals. Their pattern is analysed once, and their values often.

use super::least_squares::Station;
use super::unknowns::{BlockId, Unknowns};
use crate::posing::{GROUPS, WIDTH};
use arrayvec::ArrayVec;
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use faer::sparse::{Argsort, Pair, SparseColMat, SymbolicSparseColMat};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Fixed, so that sums come out the same on any number of threads.
const STATIONS_A_TASK: usize = 32;

type Square = [[f64; WIDTH]; WIDTH];

/// A residual's weight, and its value now.
pub type Weighted = (f64, f64);

/// Some stations' share of the lower half of the matrix, and of the gradient.
#[derive(Default)]
struct Part {
    squares: FxHashMap<(BlockId, BlockId), Square>,
    gradient: FxHashMap<BlockId, [f64; WIDTH]>,
}

pub struct Normal {
    /// Each free number's block and slot.
    pub free: Vec<(BlockId, usize)>,
    columns: Vec<[Option<usize>; WIDTH]>,
    pattern: Option<(SymbolicSparseColMat<usize>, Argsort<usize>, SymbolicLlt<usize>)>,
}

impl Normal {
    pub fn new(unknowns: &Unknowns) -> Self {
        let slots = (0..unknowns.blocks.len()).flat_map(|id| (0..WIDTH).map(move |slot| (id, slot)));
        let free = Vec::from_iter(
            slots.filter(|&(id, slot)| unknowns.blocks[id].is_free[slot] && !unknowns.blocks[id].is_asleep),
        );
        let mut columns = vec![[None; WIDTH]; unknowns.blocks.len()];
        free.iter().enumerate().for_each(|(column, &(id, slot))| columns[id][slot] = Some(column));
        Self { free, columns, pattern: None }
    }

    /// The change of each free number that gives the least sum of weighted squares. `rows` has those of each
    /// station's residuals, and `own` those of residuals on one free number alone, with a slope of 1.
    pub fn solve(
        &mut self,
        unknowns: &Unknowns,
        stations: &[Station],
        rows: &[Vec<Weighted>],
        own: &[Weighted],
    ) -> Option<Vec<f32>> {
        let tasks = stations.par_chunks(STATIONS_A_TASK).zip(rows.par_chunks(STATIONS_A_TASK));
        let parts: Vec<Part> = tasks.map(|(stations, rows)| part(unknowns, stations, rows)).collect();
        let mut places = Vec::from_iter((0..own.len()).map(|column| Pair::new(column, column)));
        let mut values = Vec::from_iter(own.iter().map(|(weight, _)| *weight));
        let mut downhill = Vec::from_iter(own.iter().map(|(weight, value)| -weight * value));
        let free_of =
            |id: BlockId| self.columns[id].into_iter().enumerate().filter_map(|(slot, at)| Some((slot, at?)));
        for part in &parts {
            for (&id, gradient) in &part.gradient {
                free_of(id).for_each(|(slot, column)| downhill[column] -= gradient[slot]);
            }
            for (&(below, beside), square) in &part.squares {
                for (a, row) in free_of(below) {
                    for (b, column) in free_of(beside).filter(|&(_, column)| column <= row) {
                        places.extend(self.pattern.is_none().then(|| Pair::new(row, column)));
                        values.push(square[a][b]);
                    }
                }
            }
        }
        if self.pattern.is_none() {
            let (pattern, order) =
                SymbolicSparseColMat::try_new_from_indices(own.len(), own.len(), &places).ok()?;
            let analysed = SymbolicLlt::try_new(pattern.as_ref(), faer::Side::Lower).ok()?;
            self.pattern = Some((pattern, order, analysed));
        }
        let (pattern, order, analysed) = self.pattern.as_ref()?;
        let matrix = SparseColMat::new_from_argsort(pattern.clone(), order, &values).ok()?;
        let factors =
            Llt::try_new_with_symbolic(analysed.clone(), matrix.as_ref(), faer::Side::Lower).ok()?;
        let solved = Vec::from_iter(
            factors.solve(faer::ColRef::from_slice(&downhill)).iter().map(|&value| value as f32),
        );
        solved.iter().all(|value| value.is_finite()).then_some(solved)
    }
}

fn part(unknowns: &Unknowns, stations: &[Station], rows: &[Vec<Weighted>]) -> Part {
    let (mut part, mut squares) = (Part::default(), vec![Square::default(); GROUPS * GROUPS]);
    for (station, rows) in stations.iter().zip(rows) {
        let is_free = |&(id, _): &(BlockId, f32)| unknowns.blocks[id].is_awake();
        let blocks: [ArrayVec<_, { 2 * super::unknowns::MOST_MIXED }>; GROUPS] =
            std::array::from_fn(|group| unknowns.blocks_at(&station.mix, group).filter(is_free).collect());
        let (mut gradient, mut is_coupled) = ([[0f64; WIDTH]; GROUPS], [false; GROUPS * GROUPS]);
        let mut slopes: Vec<(usize, [f64; WIDTH])> = Vec::new();
        for (residual, &(weight, value)) in station.residuals.iter().zip(rows) {
            slopes.clear();
            for &(dof, slope) in
                residual.gradient.iter().filter(|(dof, _)| !blocks[dof.index() / WIDTH].is_empty())
            {
                if slopes.last().is_none_or(|(group, _)| *group != dof.index() / WIDTH) {
                    slopes.push((dof.index() / WIDTH, [0.0; WIDTH]));
                }
                slopes.last_mut().into_iter().for_each(|(_, own)| own[dof.slot()] = slope.into());
            }
            for (group, own) in &slopes {
                add(&mut gradient[*group], weight * value, own);
                for (other, others) in &slopes {
                    is_coupled[group * GROUPS + other] = true;
                    squares[group * GROUPS + other]
                        .iter_mut()
                        .zip(own)
                        .for_each(|(row, slope)| add(row, weight * slope, others));
                }
            }
        }
        for (own, gradient) in blocks.iter().zip(&gradient) {
            own.iter()
                .for_each(|&(id, weight)| add(part.gradient.entry(id).or_default(), weight.into(), gradient));
        }
        for pair in (0..GROUPS * GROUPS).filter(|&pair| is_coupled[pair]) {
            let square = std::mem::take(&mut squares[pair]);
            for &(below, weight) in &blocks[pair / GROUPS] {
                for &(beside, other) in blocks[pair % GROUPS].iter().filter(|(beside, _)| *beside <= below) {
                    let sum = part.squares.entry((below, beside)).or_default();
                    sum.iter_mut()
                        .zip(&square)
                        .for_each(|(sum, row)| add(sum, f64::from(weight * other), row));
                }
            }
        }
    }
    part
}

#[inline]
fn add(sum: &mut [f64; WIDTH], times: f64, values: &[f64; WIDTH]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += times * value);
}
