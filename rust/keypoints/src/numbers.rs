//! Medians, angles and runs of frames.

use glam::DVec2;

pub use poselab_core::math::round;

/// The first and last frame of a run.
pub type Span = [usize; 2];

/// Times are stored to a microsecond or so, and must not decide whether a run is long enough.
const TIME_SLACK_S: f64 = 1e-4;

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    median_in(&mut values)
}

/// The median, which leaves the values in another order.
pub fn median_in(values: &mut [f64]) -> Option<f64> {
    let count = values.len();
    if count == 0 {
        return None;
    }
    let (below, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    Some(if count % 2 == 1 { upper } else { below.iter().copied().fold(f64::MIN, f64::max).midpoint(upper) })
}

/// The median of each axis.
/// Between the two nearest ranks. NaN if there are no values.
pub fn percentile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let rank = share * values.len().saturating_sub(1) as f64;
    let [below, above] =
        [rank.floor(), rank.ceil()].map(|rank| values.get(rank as usize).copied().unwrap_or(f64::NAN));
    below + (above - below) * rank.fract()
}

pub fn median_point(points: impl Iterator<Item = DVec2> + Clone) -> Option<DVec2> {
    Some(DVec2::new(median(points.clone().map(|p| p.x))?, median(points.map(|p| p.y))?))
}

pub fn wrap(degrees: f64) -> f64 {
    degrees - 360.0 * (degrees / 360.0).round()
}

/// The same angle, as near to `other` as whole turns bring it.
pub fn near(degrees: f64, other: f64) -> f64 {
    other + wrap(degrees - other)
}

/// The direction of a vector with y up.
pub fn heading(vector: DVec2) -> f64 {
    vector.to_angle().to_degrees()
}

/// A picture's vector with y up, or the other way round.
pub fn flip_y(vector: DVec2) -> DVec2 {
    DVec2::new(vector.x, -vector.y)
}

/// The runs of frames for which `holds` is true, joined across gaps of up to `gap` frames.
pub fn runs(frames: usize, gap: usize, mut holds: impl FnMut(usize) -> bool) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for frame in (0..frames).filter(|&frame| holds(frame)) {
        match spans.last_mut() {
            Some([_, last]) if frame - *last <= gap + 1 => *last = frame,
            _ => spans.push([frame, frame]),
        }
    }
    spans
}

pub fn mean_interval(times: &[f64]) -> f64 {
    match times {
        [first, .., last] => (last - first) / (times.len() - 1) as f64,
        _ => 0.0,
    }
}

/// A run lasts until its final frame ends.
pub fn seconds(times: &[f64], [first, last]: Span) -> f64 {
    times.get(last + 1).copied().unwrap_or(times[last] + mean_interval(times)) - times[first]
}

pub fn lasts(times: &[f64], span: Span, least_s: f64) -> bool {
    seconds(times, span) >= least_s - TIME_SLACK_S
}

/// The first frame of a span that has the highest value.
pub fn worst_frame([first, last]: Span, value: impl Fn(usize) -> f64) -> usize {
    (first..=last).rev().max_by(|&a, &b| value(a).total_cmp(&value(b))).unwrap_or(first)
}

pub fn frames_text([first, last]: Span) -> String {
    if first == last { format!("frame {first}") } else { format!("frames {first}-{last}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_of_odd_and_even_counts() {
        assert_eq!(median([5.0, 1.0, 3.0]), Some(3.0));
        assert_eq!(median([8.0, 1.0, 2.0, 4.0]), Some(3.0));
        assert_eq!(median([]), None);
    }

    #[test]
    fn runs_join_across_short_gaps_only() {
        let flags = [1, 0, 1, 0, 0, 1, 1];
        assert_eq!(runs(7, 0, |frame| flags[frame] == 1), [[0, 0], [2, 2], [5, 6]]);
        assert_eq!(runs(7, 1, |frame| flags[frame] == 1), [[0, 2], [5, 6]]);
    }
}
