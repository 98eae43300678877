//! Few keys for a sampled curve.

/// Between two samples a curved stretch may leave the straight line by this many tolerances, so that it
/// cannot overshoot where nothing was measured.
const BOW: f64 = 16.0;
/// A bow that no curved stretch keeps to.
const NO_CURVE: f64 = -1.0;

/// A key, and the stretch from it to the next.
#[derive(Debug, Clone)]
pub struct Key {
    pub sample: usize,
    /// For each component, how far the Bézier handles at a third and two thirds of the way lie above the
    /// straight line. `None` for a straight stretch.
    pub bulge: Option<Vec<[f64; 2]>>,
}

/// The components of one property, such as a quaternion's four, which share their keys.
pub struct Samples<'a> {
    pub times: &'a [f64],
    /// One row for each time.
    pub values: &'a [f32],
    pub tolerance: f64,
}

impl Samples<'_> {
    /// Keys whose curve passes every sample within the tolerance. Both ends and the samples in `kept`, an
    /// animator's own keys, are among them.
    pub fn reduce(&self, kept: &[usize]) -> Vec<Key> {
        let Some(last) = self.times.len().checked_sub(1) else { return Vec::new() };
        let mut stops: Vec<usize> =
            kept.iter().copied().filter(|&stop| stop < last).chain([0, last]).collect();
        stops.sort_unstable();
        stops.dedup();
        let mut keys = Vec::new();
        for stretch in stops.windows(2) {
            let (mut from, to) = (stretch[0], stretch[1]);
            if let Some(whole) = self.fit(from, to, if to - from > 4 { f64::INFINITY } else { BOW }) {
                keys.push(whole);
                continue;
            }
            while from < to {
                let (key, end) = self.longest(from, to, BOW);
                keys.push(key);
                from = end;
            }
        }
        keys.push(Key { sample: last, bulge: None });
        keys
    }

    /// The samples to keep where only straight lines can join them.
    pub fn reduce_straight(&self) -> Vec<usize> {
        let last = self.times.len().saturating_sub(1);
        let next = |&from: &usize| (from < last).then(|| self.longest(from, last, NO_CURVE).1);
        std::iter::successors(Some(0), next).collect()
    }

    /// Doubles the stretch while it fits, then halves the doubt.
    fn longest(&self, from: usize, limit: usize, bow: f64) -> (Key, usize) {
        let (mut best, mut fits, mut fails) = (Key { sample: from, bulge: None }, from + 1, None);
        while fits + 1 < fails.unwrap_or(limit + 1) {
            let to = fails.map_or((2 * fits - from + 1).min(limit), |fails| usize::midpoint(fits, fails));
            match self.fit(from, to, bow) {
                Some(key) => (best, fits) = (key, to),
                None => fails = Some(to),
            }
        }
        (best, fits)
    }

    fn fit(&self, from: usize, to: usize, bow: f64) -> Option<Key> {
        let width = self.values.len() / self.times.len();
        let share =
            |sample: usize| (self.times[sample] - self.times[from]) / (self.times[to] - self.times[from]);
        let off_line = |sample: usize, part: usize| {
            let [start, here, end] = [from, sample, to].map(|at| f64::from(self.values[at * width + part]));
            here - start - (end - start) * share(sample)
        };
        let inner = from + 1..to;
        if inner.clone().all(|sample| (0..width).all(|part| off_line(sample, part).abs() <= self.tolerance)) {
            return Some(Key { sample: from, bulge: None });
        }
        if inner.len() < 2 {
            return None;
        }
        let weights = |u: f64| [3.0 * u * (1.0 - u) * (1.0 - u), 3.0 * u * u * (1.0 - u)];
        let least_squares = |part: usize| {
            let [mut aa, mut ab, mut bb, mut ar, mut br] = [0.0; 5];
            for sample in inner.clone() {
                let ([a, b], r) = (weights(share(sample)), off_line(sample, part));
                (aa, ab, bb, ar, br) = (aa + a * a, ab + a * b, bb + b * b, ar + a * r, br + b * r);
            }
            let bulge = [ar * bb - br * ab, br * aa - ar * ab].map(|value| value / (aa * bb - ab * ab));
            let at = |u: f64| weights(u)[0] * bulge[0] + weights(u)[1] * bulge[1];
            let holds = |sample: usize| {
                let (u, next) = (share(sample), share(sample + 1));
                (at(u) - off_line(sample, part)).abs() <= self.tolerance
                    && (at(u.midpoint(next)) - at(u).midpoint(at(next))).abs() <= bow * self.tolerance
            };
            (from..to).all(holds).then_some(bulge)
        };
        Some(Key { sample: from, bulge: Some((0..width).map(least_squares).collect::<Option<_>>()?) })
    }

    /// For each component and key: the left handle, the key and the right handle, each as time and value.
    pub fn bezier_points(&self, keys: &[Key]) -> Vec<f32> {
        let width = self.values.len() / self.times.len().max(1);
        let mut points = Vec::with_capacity(width * keys.len() * 6);
        for part in 0..width {
            let at = |key: &Key| [self.times[key.sample], f64::from(self.values[key.sample * width + part])];
            let handle = |stretch: usize, end: usize| {
                let (key, next) = (keys.get(stretch)?, keys.get(stretch + 1)?);
                let along =
                    |axis: usize| at(key)[axis] + (at(next)[axis] - at(key)[axis]) * (end + 1) as f64 / 3.0;
                Some([along(0), along(1) + key.bulge.as_ref().map_or(0.0, |bulge| bulge[part][end])])
            };
            for (index, key) in keys.iter().enumerate() {
                let [time, value] = at(key);
                let left = handle(index.wrapping_sub(1), 1).unwrap_or([time - 1.0, value]);
                let right = handle(index, 0).unwrap_or([time + 1.0, value]);
                points
                    .extend([left, [time, value], right].as_flattened().iter().map(|&number| number as f32));
            }
        }
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keyed(curve: impl Fn(f64) -> f64, kept: &[usize]) -> Vec<usize> {
        let times: Vec<f64> = (0..=100).map(f64::from).collect();
        let values: Vec<f32> = times.iter().map(|&time| curve(time) as f32).collect();
        let keys = Samples { times: &times, values: &values, tolerance: 1e-4 }.reduce(kept);
        keys.iter().map(|key| key.sample).collect()
    }

    #[test]
    fn a_line_and_a_cubic_need_only_their_ends() {
        assert_eq!(keyed(|time| 0.3 * time, &[]), [0, 100]);
        assert_eq!(keyed(|time| (time / 100.0).powi(3), &[]), [0, 100]);
    }

    #[test]
    fn a_step_is_not_rounded_off() {
        assert_eq!(keyed(|time| f64::from(time > 40.0), &[]), [0, 40, 41, 100]);
    }

    #[test]
    fn an_animators_keys_stay() {
        assert_eq!(keyed(|_| 1.0, &[30, 100, 500]), [0, 30, 100]);
    }
}
