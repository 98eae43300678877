//! The open edges of a shell, and the solid angle of a skirt hung from them down to infinity.

use crate::math::{distance_to_segment, most_by};
use crate::triangle_tree::side_of_edge;
use glam::Vec3;

/// A run of edges counts as its chord if the gap between them is under this solid angle.
const NEGLIGIBLE: f32 = 1e-3;
/// Rounding can put a point this near to a chord on either side of it.
const ROUNDING_CM: f32 = 1e-3;

/// Some edges in a row.
#[derive(Debug, Clone, Copy)]
struct Run {
    chord: [Vec3; 2],
    /// How far the edges stray from the chord.
    stray: f32,
    /// At least the area between them.
    gap: f32,
    /// This run and those inside it.
    count: usize,
}

/// Runs in depth-first order, so that a finer mesh of the same outline costs no more. The skirt hangs along Z.
#[derive(Debug, Clone, Default)]
pub struct Rim(Vec<Run>);

impl Rim {
    pub fn new(edges: &[[u32; 2]], place: impl Fn(u32) -> Vec3) -> Self {
        let mut rim = Self::default();
        for chain in edges.chunk_by(|a, b| a[1] == b[0]) {
            let corners = [chain[0][0]].into_iter().chain(chain.iter().map(|edge| edge[1]));
            rim.add(&corners.map(&place).collect::<Vec<_>>());
        }
        rim
    }

    fn add(&mut self, corners: &[Vec3]) {
        let (index, last) = (self.0.len(), corners.len() - 1);
        let stray = |corner: usize| distance_to_segment(corners[corner], corners[0], corners[last]);
        let length: f32 = corners.windows(2).map(|edge| edge[0].distance(edge[1])).sum();
        let most = (1..last).map(stray).fold(0.0, f32::max);
        self.0.push(Run { chord: [corners[0], corners[last]], stray: most, gap: most * length, count: 1 });
        // The split is at a bend, but never so near an end that the tree grows deep.
        if let Some(bend) = most_by((last / 8).max(1)..last - last / 8, |&corner| stray(corner)) {
            self.add(&corners[..=bend]);
            self.add(&corners[bend..]);
            self.0[index].count = self.0.len() - index;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn skirt_angle(&self, point: Vec3) -> f64 {
        let (mut next, mut angle) = (0, 0.0);
        while let Some(run) = self.0.get(next) {
            if run.count == 1 || run.is_like_chord_from(point) {
                angle += angle_under(run.chord, point);
                next += run.count;
            } else {
                next += 1;
            }
        }
        angle
    }
}

impl Run {
    /// The gap must look small, and the point must not lie between the two skirts.
    #[inline]
    fn is_like_chord_from(&self, point: Vec3) -> bool {
        let [from, to] = self.chord;
        let clear = |keep: Vec3| distance_to_segment(point * keep, from * keep, to * keep) - self.stray;
        self.gap < NEGLIGIBLE * clear(Vec3::ONE).powi(2) && clear(Vec3::ONE - Vec3::Z) > ROUNDING_CM
    }
}

fn angle_under([start, end]: [Vec3; 2], point: Vec3) -> f64 {
    let (a, b) = (start.as_dvec3() - point.as_dvec3(), end.as_dvec3() - point.as_dvec3());
    let (a_length, b_length) = (a.length(), b.length());
    let cosine = a_length * b_length + a.dot(b) - a.z * b_length - b.z * a_length;
    2.0 * rough_atan2(side_of_edge(point, start, end), cosine)
}

/// Within 2e-6. The exact one would take a third of the time of an inside test.
#[inline]
fn rough_atan2(y: f64, x: f64) -> f64 {
    use std::f64::consts::{FRAC_PI_2, PI};
    const SERIES: [f64; 6] = [-0.01172120, 0.05265332, -0.11643287, 0.19354346, -0.33262347, 0.99997726];
    let (rise, run) = (y.abs(), x.abs());
    let slope = rise.min(run) / rise.max(run).max(f64::MIN_POSITIVE);
    let small = slope * SERIES.iter().fold(0.0, |sum, term| sum * slope * slope + term);
    let acute = if rise > run { FRAC_PI_2 - small } else { small };
    (if x < 0.0 { PI - acute } else { acute }).copysign(y)
}
