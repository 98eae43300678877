//! The line of sight of a gun, from where one can see along it in its middle plane.

use super::Face;
use super::axes::levelled;
use crate::geometry::area_vector;
use crate::math::{most_by, unit};
use glam::{Vec2, Vec3, Vec3Swizzles};

/// Lower than this over the muzzle, an opening is the bore.
const LOWEST_CM: f32 = 0.7;
/// An opening less tall than this is a crack between two parts.
const CRACK_CM: f32 = 0.12;
/// One taller than this is an optic's window, and not the room over a post.
const WINDOW_CM: f32 = 1.6;
/// An optic's wall, or a hood, is no thicker than this.
const WALL_CM: f32 = 2.5;
const SHORTEST_CM: f32 = 5.0;

/// In lab space.
pub struct Sights {
    pub rear: Vec3,
    pub front: Vec3,
    /// The gun's own.
    pub up: Vec3,
}

/// Where a face crosses an upright plane along the barrel: its lower and its upper end, each ahead and up.
struct Cut {
    ends: [Vec2; 2],
    faces_eye: bool,
}

impl Sights {
    /// `up` need only be near the gun's own.
    pub fn of(faces: &[Face], muzzle: Vec3, barrel: Vec3, up: Vec3) -> Option<Self> {
        let axes = levelled(faces, barrel, up);
        let faces = Vec::from_iter(faces.iter().map(|face| face.map(|at| axes.transpose() * (at - muzzle))));
        // A little off the middle, where mirrored halves have their seam.
        let cuts = cuts_at(&faces, 0.01);
        let top = cuts.iter().map(|cut| cut.ends[1].y).fold(f32::MIN, f32::max);
        let is_high = |&[from, to]: &[f32; 2]| from > LOWEST_CM && to > top - WALL_CM;
        let open = highest_opening(cuts.iter(), CRACK_CM).filter(is_high);
        let glazed = || {
            highest_opening(cuts.iter().filter(|cut| !cut.faces_eye), WINDOW_CM)
                .filter(|own| is_high(own) && is_lens(&faces, *own))
        };
        let [from, to] = open.or_else(glazed).unwrap_or([top; 2]);
        let height = if to - from > WINDOW_CM { from.midpoint(to) } else { from };
        let beside = faces.iter().flatten().filter(|at| at.x.abs() < 2.0 && at.z > from - 0.25);
        let (rear, front) =
            beside.fold((f32::MAX, f32::MIN), |(rear, front), at| (rear.min(at.y), front.max(at.y)));
        // A post may stand higher than its notch.
        let behind = faces.iter().flatten().filter(|at| at.x.abs() < 2.0 && at.y < front - SHORTEST_CM);
        let notch = || most_by(behind, |at| at.z).map_or(front - SHORTEST_CM, |at| at.y);
        let rear = if front - rear < SHORTEST_CM { notch() } else { rear };
        let place = |ahead: f32| muzzle + axes * Vec3::new(0.0, ahead, height);
        (!cuts.is_empty()).then(|| Self { rear: place(rear), front: place(front), up: axes.z_axis })
    }
}

fn cuts_at(faces: &[Face], aside: f32) -> Vec<Cut> {
    let cut = |&face @ [a, b, c]: &Face| {
        let edges = [(a, b), (b, c), (c, a)].into_iter().filter(|(p, q)| (p.x < aside) != (q.x < aside));
        let mut points = edges.map(|(p, q)| p.lerp(q, (aside - p.x) / (q.x - p.x)).yz());
        let (p, q) = (points.next()?, points.next()?);
        let ends = if p.y < q.y { [p, q] } else { [q, p] };
        Some(Cut { ends, faces_eye: unit(area_vector(face)).y.abs() > 0.85 })
    };
    faces.iter().filter_map(cut).collect()
}

/// The heights between which no cut lies, with one below and one above.
fn highest_opening<'a>(cuts: impl Iterator<Item = &'a Cut>, least_cm: f32) -> Option<[f32; 2]> {
    let mut spans = Vec::from_iter(cuts.map(|cut| cut.ends.map(|end| end.y)));
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut reached = spans.first()?[1];
    let below = spans.iter().map(|&[from, to]| {
        let opening = [reached, from];
        reached = reached.max(to);
        opening
    });
    most_by(below.filter(|[from, to]| to - from > least_cm), |[from, _]| *from)
}

/// Glass is about as wide as it is tall, and a post is not.
fn is_lens(faces: &[Face], [from, to]: [f32; 2]) -> bool {
    let height = from + 0.7 * (to - from);
    let [left, middle, right] = [-0.25, 0.003, 0.25].map(|share| {
        let cuts = cuts_at(faces, share * (to - from)).into_iter();
        let across = cuts.filter(|cut| cut.faces_eye && (cut.ends[0].y..=cut.ends[1].y).contains(&height));
        Vec::from_iter(across.map(|cut| cut.ends[0].x))
    });
    let goes_on =
        |ahead: &f32| [&left, &right].iter().all(|side| side.iter().any(|own| (own - ahead).abs() < 0.5));
    from > 2.0 * LOWEST_CM && middle.iter().any(goes_on)
}
