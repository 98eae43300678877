//! The sparse normal equations of weighted residuals. Their pattern is analysed once, and their values often.

use super::share::{Share, Sums, Weighted};
use super::unknowns::{BlockId, Unknowns};
use crate::posing::WIDTH;
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use faer::sparse::{Argsort, Pair, SparseColMat, SymbolicSparseColMat};

pub struct Normal {
    /// Each free number's block and slot.
    pub free: Vec<(BlockId, usize)>,
    /// For each share, the numbers of its gradients that count, each with its column.
    gradients: Vec<Vec<(usize, usize)>>,
    /// The same for its squares, in the order of the pattern.
    squares: Vec<Vec<usize>>,
    pattern: SymbolicSparseColMat<usize>,
    order: Argsort<usize>,
    analysed: SymbolicLlt<usize>,
}

impl Normal {
    /// `None` if nothing is free.
    pub fn new(unknowns: &Unknowns, shares: &[Share]) -> Option<Self> {
        let awake = (0..unknowns.blocks.len()).filter(|&id| unknowns.blocks[id].is_awake());
        let slots = awake.flat_map(|id| (0..WIDTH).map(move |slot| (id, slot)));
        let free = Vec::from_iter(slots.filter(|&(id, slot)| unknowns.blocks[id].is_free[slot]));
        free.first()?;
        let mut columns = vec![[None; WIDTH]; unknowns.blocks.len()];
        free.iter().enumerate().for_each(|(column, &(id, slot))| columns[id][slot] = Some(column));
        let free_of =
            |id: BlockId| columns[id].into_iter().enumerate().filter_map(|(slot, at)| Some((slot, at?)));
        let gradients_of = |share: &Share| {
            let of_block =
                |(index, &id)| free_of(id).map(move |(slot, column)| (index * WIDTH + slot, column));
            share.blocks.iter().enumerate().flat_map(of_block).collect()
        };
        let mut places = Vec::from_iter((0..free.len()).map(|column| Pair::new(column, column)));
        let squares_of = |share: &Share| {
            let mut numbers = Vec::new();
            for (index, &(first, second)) in share.pairs.iter().enumerate() {
                for (a, row) in free_of(first) {
                    for (b, column) in free_of(second).filter(|&(b, _)| first != second || b <= a) {
                        places.push(Pair::new(row.max(column), row.min(column)));
                        numbers.push((index * WIDTH + a) * WIDTH + b);
                    }
                }
            }
            numbers
        };
        let (gradients, squares) =
            (shares.iter().map(gradients_of).collect(), shares.iter().map(squares_of).collect());
        let (pattern, order) =
            SymbolicSparseColMat::try_new_from_indices(free.len(), free.len(), &places).ok()?;
        let analysed = SymbolicLlt::try_new(pattern.as_ref(), faer::Side::Lower).ok()?;
        Some(Self { free, gradients, squares, pattern, order, analysed })
    }

    /// The step of each free number that gives the least sum of weighted squares. `own` has the residuals that are
    /// on one free number alone, with a slope of 1.
    pub fn solve(&self, shares: &[Sums], own: &[Weighted]) -> Option<Vec<f64>> {
        let mut values = Vec::from_iter(own.iter().map(|(weight, _)| *weight));
        let mut downhill = Vec::from_iter(own.iter().map(|(weight, value)| -weight * value));
        for ((sums, gradients), squares) in shares.iter().zip(&self.gradients).zip(&self.squares) {
            gradients.iter().for_each(|&(at, column)| downhill[column] -= sums.gradients.as_flattened()[at]);
            values.extend(squares.iter().map(|&at| sums.squares.as_flattened().as_flattened()[at]));
        }
        let matrix = SparseColMat::new_from_argsort(self.pattern.clone(), &self.order, &values).ok()?;
        let factors =
            Llt::try_new_with_symbolic(self.analysed.clone(), matrix.as_ref(), faer::Side::Lower).ok()?;
        let solved = Vec::from_iter(factors.solve(faer::ColRef::from_slice(&downhill)).iter().copied());
        solved.iter().all(|value| value.is_finite()).then_some(solved)
    }
}
