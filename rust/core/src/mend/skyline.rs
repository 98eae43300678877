//! Normal equations in which each unknown meets only those shortly before it.

pub struct Skyline {
    /// For each row, its first column and where its entries start. A row ends at the diagonal.
    rows: Vec<(usize, usize)>,
    entries: Vec<f64>,
    right: Vec<f64>,
}

impl Skyline {
    pub fn new(first_columns: &[usize]) -> Self {
        let (mut rows, mut size) = (Vec::with_capacity(first_columns.len()), 0);
        for (row, &first) in first_columns.iter().enumerate() {
            rows.push((first, size));
            size += row + 1 - first;
        }
        Self { entries: vec![0.0; size], right: vec![0.0; rows.len()], rows }
    }

    /// Adds `weight * (residual + slopes . step)^2`. The slopes are in order of unknown.
    pub fn add(&mut self, slopes: &[(usize, f32)], residual: f32, weight: f32) {
        for (index, &(row, slope)) in slopes.iter().enumerate() {
            let ((first, start), weighted) = (self.rows[row], f64::from(weight) * f64::from(slope));
            self.right[row] -= weighted * f64::from(residual);
            for &(column, other) in &slopes[..=index] {
                self.entries[start + column - first] += weighted * f64::from(other);
            }
        }
    }

    /// The step with the least cost, by Cholesky's method.
    pub fn solve(mut self) -> Vec<f64> {
        for (row, &(first, start)) in self.rows.iter().enumerate() {
            let (above, own) = self.entries.split_at_mut(start);
            for column in first..row {
                let (other_first, other_start) = self.rows[column];
                let (other, from) = (&above[other_start..], first.max(other_first));
                let known =
                    dot(&own[from - first..column - first], &other[from - other_first..column - other_first]);
                own[column - first] = (own[column - first] - known) / other[column - other_first];
            }
            let (before, diagonal) = own.split_at_mut(row - first);
            diagonal[0] = (diagonal[0] - dot(before, before)).max(1e-12).sqrt();
            self.right[row] = (self.right[row] - dot(before, &self.right[first..row])) / diagonal[0];
        }
        for (row, &(first, start)) in self.rows.iter().enumerate().rev() {
            let value = self.right[row] / self.entries[start + row - first];
            self.right[row] = value;
            let before = self.right[first..row].iter_mut().zip(&self.entries[start..]);
            before.for_each(|(right, entry)| *right -= entry * value);
        }
        self.right
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let lanes = a.iter().zip(b).fold([0.0; 4], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_recovers_the_unknowns_behind_random_rows() {
        let mut random = fastrand::Rng::with_seed(1);
        let truth: Vec<f32> = (0..60).map(|_| random.f32() - 0.5).collect();
        let firsts: Vec<usize> = (0..60usize).map(|row| row.saturating_sub(random.usize(0..12))).collect();
        let mut equations = Skyline::new(&firsts);
        for (row, &first) in firsts.iter().enumerate() {
            equations.add(&[(row, 1.0)], -truth[row], 0.01);
            for column in first..row {
                let (a, b) = (random.f32(), random.f32());
                equations.add(&[(column, a), (row, b)], -a * truth[column] - b * truth[row], 1.0);
            }
        }
        for (found, expected) in equations.solve().into_iter().zip(truth) {
            assert!((found as f32 - expected).abs() < 1e-4, "{found} is not {expected}");
        }
    }
}
