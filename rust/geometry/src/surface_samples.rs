//! Points spread over a surface, grouped so that whole patches can be ruled out at once.

use crate::math::least_by;
use crate::{Bounds, Triangle, area_vector, corners};
use glam::{IVec3, Vec3};
use rustc_hash::FxHashSet;

const SPACING_CM: f32 = 0.2;
/// A surface too large for this many samples gets them further apart.
const MAX_SAMPLES: f32 = 400_000.0;

/// A patch: one of its samples, and how far the others lie from it.
#[derive(Debug, Clone, Copy)]
struct Patch {
    point: Vec3,
    radius: f32,
    /// This patch and those inside it.
    count: u32,
}

/// Those of one patch.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub central: Vec3,
    pub radius: f32,
    all: &'a [Patch],
}

impl Samples<'_> {
    #[inline]
    pub fn are_within(&self, cm: f32, of: Vec3) -> bool {
        self.all.iter().all(|each| each.point.distance_squared(of) <= cm * cm)
    }
}

/// Patches in depth-first order.
#[derive(Debug)]
pub struct SurfaceSamples {
    patches: Vec<Patch>,
}

impl SurfaceSamples {
    pub fn new(points: &[Vec3], triangles: &[Triangle]) -> Self {
        Self::within(points, triangles, |_, _| true)
    }

    /// Only those in some region, of which `meets` says whether a ball reaches it.
    pub fn within(points: &[Vec3], triangles: &[Triangle], meets: impl Fn(Vec3, f32) -> bool) -> Self {
        let faces = triangles.iter().map(|&triangle| corners(points, triangle)).filter(|&face| {
            let bounds = Bounds::of(face);
            meets(bounds.centre(), bounds.size().length() / 2.0)
        });
        let mut samples = scatter(&Vec::from_iter(faces), &meets);
        let mut patches = Vec::with_capacity(samples.len());
        group(&mut samples, &mut patches);
        Self { patches }
    }

    /// Calls `look(patch, above)` on ever smaller patches, going into those for which it has an answer.
    /// `above` is its answer for the patch round this one.
    pub fn descend<T: Default>(&self, mut look: impl FnMut(Samples, &T) -> Option<T>) {
        let (mut next, mut open) = (0, vec![(usize::MAX, T::default())]);
        while let Some(patch) = self.patches.get(next) {
            while open[open.len() - 1].0 <= next {
                open.pop();
            }
            let end = next + patch.count as usize;
            let samples =
                Samples { central: patch.point, radius: patch.radius, all: &self.patches[next..end] };
            let answer = look(samples, &open[open.len() - 1].1);
            next = if answer.is_some() { next + 1 } else { end };
            open.extend(answer.map(|answer| (end, answer)));
        }
    }
}

/// Corners first, then edges, then faces: the sharper a feature, the deeper it tends to reach.
fn scatter(faces: &[[Vec3; 3]], meets: impl Fn(Vec3, f32) -> bool) -> Vec<Vec3> {
    /// A bowstring's faces are a metre long, so a line is ruled out in runs of this many steps.
    const RUN: u32 = 16;
    let faces = || faces.iter().copied();
    let area: f32 = faces().map(|face| area_vector(face).length()).sum();
    let spacing = SPACING_CM.max((area / MAX_SAMPLES).sqrt());
    let (mut samples, mut taken) = (Vec::new(), FxHashSet::<IVec3>::default());
    let mut add_line = |from: Vec3, to: Vec3| {
        let steps = (from.distance(to) / spacing).ceil().min(4096.0);
        let (at, end) = (|step: u32| from.lerp(to, step as f32 / steps.max(1.0)), steps as u32 + 1);
        let run_cm = from.distance(to) * (RUN as f32 / steps).min(1.0);
        let runs = (0..end).step_by(RUN as usize).filter(|&first| meets(at(first), run_cm));
        let points = runs.flat_map(|first| first..end.min(first + RUN)).map(at);
        samples.extend(
            points.filter(|&point| meets(point, 0.0) && taken.insert((point / spacing).floor().as_ivec3())),
        );
    };
    faces().flatten().for_each(|corner| add_line(corner, corner));
    faces().flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]).for_each(|(from, to)| add_line(from, to));
    for [a, b, c] in faces() {
        let turns = [[a, b, c], [b, c, a], [c, a, b]];
        let [a, b, apex] = least_by(turns, |[a, b, _]| -a.distance(*b)).unwrap_or([a, b, c]);
        let rows = (2.0 * area_vector([a, b, apex]).length() / a.distance(b) / spacing).ceil().min(4096.0);
        for row in 1..rows as u32 {
            add_line(a.lerp(apex, row as f32 / rows), b.lerp(apex, row as f32 / rows));
        }
    }
    samples
}

fn group(samples: &mut [Vec3], patches: &mut Vec<Patch>) {
    let bounds = Bounds::of(samples.iter().copied());
    let Some(central) =
        least_by(0..samples.len(), |&sample| samples[sample].distance_squared(bounds.centre()))
    else {
        return;
    };
    samples.swap(0, central);
    let (point, count) = (samples[0], samples.len() as u32);
    let radius = samples.iter().map(|sample| sample.distance_squared(point)).fold(0.0, f32::max).sqrt();
    patches.push(Patch { point, radius, count });
    for half in halves(&mut samples[1..]) {
        for quarter in halves(half) {
            group(quarter, patches);
        }
    }
}

fn halves(samples: &mut [Vec3]) -> [&mut [Vec3]; 2] {
    let middle = samples.len() / 2;
    if middle > 0 {
        let axis = Bounds::of(samples.iter().copied()).size().max_position();
        samples.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis]));
    }
    samples.split_at_mut(middle).into()
}
