//! Sliding windows over one joint's positions. A frame with no position keeps none, and counts for nothing.

use crate::numbers::median_in;
use glam::{DMat3, DVec2, DVec3};

pub type Path = Vec<Option<DVec2>>;

#[derive(Debug, Clone, Copy)]
pub struct Windows {
    pub frames: usize,
    pub looped: bool,
}

impl Windows {
    /// The frame at an offset from another, if the clip has it.
    pub fn step(self, frame: usize, offset: isize) -> Option<usize> {
        let (index, frames) = (frame as isize + offset, self.frames as isize);
        let is_inside = (0..frames).contains(&index);
        (is_inside || self.looped).then(|| if is_inside { index } else { index.rem_euclid(frames) } as usize)
    }

    /// The values in a centred window, each with its offset.
    pub fn around<T: Copy>(
        self,
        values: &[Option<T>],
        frame: usize,
        width: usize,
    ) -> impl Iterator<Item = (f64, T)> {
        let half = (width / 2) as isize;
        (-half..=half).filter_map(move |offset| Some((offset as f64, values[self.step(frame, offset)?]?)))
    }

    pub fn medians_of(self, values: &[Option<f64>], width: usize) -> Vec<Option<f64>> {
        let mut window = Vec::with_capacity(width);
        let median = |frame: usize| {
            values[frame]?;
            window.clear();
            window.extend(self.around(values, frame, width).map(|(_, value)| value));
            median_in(&mut window)
        };
        (0..self.frames).map(median).collect()
    }

    pub fn medians(self, path: &Path, width: usize) -> Path {
        let of_axis = |axis: usize| Vec::from_iter(path.iter().map(|at| at.map(|at| at[axis])));
        let [x, y] = [0, 1].map(|axis| self.medians_of(&of_axis(axis), width));
        x.into_iter().zip(y).map(|(x, y)| Some(DVec2::new(x?, y?))).collect()
    }

    /// Savitzky-Golay: each position is read off the parabola that fits its window best.
    pub fn smoothed(self, path: &Path, width: usize) -> Path {
        let fitted = |frame: usize| {
            let own = path[frame]?;
            let (mut normal, mut moments, mut count) = (DMat3::ZERO, [DVec2::ZERO; 3], 0);
            for (offset, at) in self.around(path, frame, width) {
                let powers = DVec3::new(1.0, offset, offset * offset);
                normal += DMat3::from_cols(powers, powers * powers.y, powers * powers.z);
                (0..3).for_each(|degree| moments[degree] += (at - own) * powers[degree]);
                count += 1;
            }
            // Three samples or fewer are fitted exactly.
            if count <= 3 {
                return Some(own);
            }
            let weights = normal.inverse().x_axis;
            Some(own + (0..3).map(|degree| moments[degree] * weights[degree]).sum::<DVec2>())
        };
        (0..self.frames).map(fitted).collect()
    }
}

/// The mean absolute second difference of y.
pub fn jitter(paths: &[impl AsRef<[Option<DVec2>]>]) -> Option<f64> {
    let triples = paths.iter().flat_map(|path| path.as_ref().windows(3));
    let differences = triples.filter_map(|at| Some((at[0]?.y - 2.0 * at[1]?.y + at[2]?.y).abs()));
    let (sum, count) = differences.fold((0.0, 0.0), |(sum, count), each| (sum + each, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impulse_gives_the_published_coefficients() {
        let mut path = vec![Some(DVec2::ZERO); 11];
        path[5] = Some(DVec2::new(35.0, 0.0));
        let smoothed = Windows { frames: 11, looped: false }.smoothed(&path, 5);
        for (at, expected) in smoothed[3..8].iter().zip([-3.0, 12.0, 17.0, 12.0, -3.0]) {
            assert!((at.unwrap().x - expected).abs() < 1e-9);
        }
    }
}
