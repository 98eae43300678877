//! Which way a weapon points, and which way up it is, from its shape alone.

use super::{Face, Handles, Silhouette};
use crate::geometry::area_vector;
use crate::math::{least_by, most_by, square_or_any};
use glam::{Mat3, Quat, Vec3, ivec2};

/// Enough faces to judge a shape by.
const FACES: usize = 6000;

fn some_of(faces: &[Face]) -> impl Iterator<Item = &Face> + Clone {
    faces.iter().step_by(faces.len().div_ceil(FACES).max(1))
}

fn extent(faces: &[Face], direction: Vec3) -> f32 {
    let along = some_of(faces).flatten().map(|corner| corner.dot(direction));
    along.clone().fold(f32::MIN, f32::max) - along.fold(f32::MAX, f32::min)
}

/// The line of the barrel, in either sense. The axes that the weapon was modelled on win a near tie.
///
/// A gun is mostly profiles drawn out along its barrel, so that is the long direction which the most surface
/// runs parallel to. The longest extent alone would lean toward a pistol's grip.
pub fn long_axis(faces: &[Face], own_axes: impl Iterator<Item = Vec3>) -> Option<Vec3> {
    const EDGES: usize = 60;
    let mut edges: Vec<Vec3> = faces.iter().flat_map(|&[a, b, c]| [b - a, c - b, a - c]).collect();
    edges.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
    let areas: Vec<Vec3> = some_of(faces).map(|&face| area_vector(face)).collect();
    let score = |direction: Vec3| {
        let parallel = |area: &Vec3| (area.length() - area.dot(direction).abs() / 0.05).max(0.0);
        (areas.iter().map(parallel).sum::<f32>() + f32::MIN_POSITIVE) * extent(faces, direction)
    };
    let longest_edges = edges.iter().take(EDGES * 8).step_by(8).map(|&edge| (edge, 1.0));
    let candidates = own_axes.map(|axis| (axis, 1.03)).chain(longest_edges);
    let candidates = candidates.filter_map(|(axis, favour)| Some((axis.try_normalize()?, favour)));
    most_by(candidates, |(axis, favour)| score(*axis) * favour).map(|(axis, _)| axis)
}

fn axes_of(barrel: Vec3, up: Vec3) -> Mat3 {
    let up = square_or_any(up, barrel);
    Mat3::from_cols(barrel.cross(up), barrel, up)
}

/// Right, barrel and up, rolled a little from `up` until the weapon's flat sides stand upright.
pub(super) fn levelled(faces: &[Face], barrel: Vec3, up: Vec3) -> Mat3 {
    let areas: Vec<Vec3> = some_of(faces).map(|&face| area_vector(face)).collect();
    let rolled = |degrees: i32| Quat::from_axis_angle(barrel, (degrees as f32).to_radians()) * up;
    let flatness = |&degrees: &i32| {
        let right = axes_of(barrel, rolled(degrees)).x_axis;
        let facing = areas.iter().map(|area| (area.dot(right).abs() - 0.99 * area.length()).max(0.0));
        facing.sum::<f32>() * if degrees == 0 { 1.1 } else { 1.0 }
    };
    let best = axes_of(barrel, rolled(most_by([0].into_iter().chain(-25..=25), flatness).unwrap_or(0)));
    // The sides' own normal is exact where the search's steps are not.
    let sides = areas.iter().filter(|area| area.dot(best.x_axis).abs() > 0.998 * area.length());
    let right: Vec3 = sides.map(|area| area * area.dot(best.x_axis).signum()).sum();
    right.try_normalize().map_or(best, |right| axes_of(barrel, right.cross(barrel)))
}

/// The right, barrel and up of a weapon that nobody holds. What is stated is kept.
pub fn upright_axes(faces: &[Face], barrel: Option<Vec3>, up: Option<Vec3>) -> Option<Mat3> {
    ways_up(faces, barrel, up).first().map(|(axes, _)| *axes)
}

/// Each way that the weapon might stand, and how much it looks like a gun so. The likeliest comes first.
pub fn ways_up(faces: &[Face], barrel: Option<Vec3>, up: Option<Vec3>) -> Vec<(Mat3, f32)> {
    let Some(line) = barrel.or_else(|| long_axis(faces, Vec3::AXES.into_iter())) else { return Vec::new() };
    let standing = up.unwrap_or_else(|| {
        let start = axes_of(line, Vec3::Z).z_axis;
        let ups = (0..36).map(|step| Quat::from_axis_angle(line, (5.0 * step as f32).to_radians()) * start);
        levelled(faces, line, least_by(ups, |up| extent(faces, line.cross(*up))).unwrap_or(start)).z_axis
    });
    let senses = |stated: Option<Vec3>| if stated.is_some() { &[1.0][..] } else { &[1.0, -1.0] };
    let candidates =
        senses(barrel).iter().flat_map(|&a| senses(up).iter().map(move |&b| axes_of(line * a, standing * b)));
    let mut ways = Vec::from_iter(
        candidates.map(|axes| (axes, Silhouette::new(faces, axes).uprightness() + 0.2 * axes.z_axis.z)),
    );
    ways.sort_by(|a, b| b.1.total_cmp(&a.1));
    ways
}

impl Silhouette {
    /// More hangs under a barrel than stands over it, the muzzle is the slimmer end, and a grip leans forward.
    fn uprightness(&self) -> f32 {
        let (columns, rows) = (self.size.x, self.size.y);
        // A skeleton stock is as high as a solid one, and has far less in it.
        let height = |range: std::ops::Range<i32>| {
            let is_filled = |&row: &i32| range.clone().any(|column| self.is_filled(ivec2(column, row)));
            (0..rows).find(is_filled).zip((0..rows).rfind(is_filled)).map_or(0, |(low, high)| high - low)
                as f32
        };
        let taper = |length: i32| {
            let (rear, front) = (height(0..length), height(columns - length..columns));
            (rear - front) / (rear + front + 1.0)
        };
        let grip = Handles::of(self).grip.map_or(0.0, |grip| grip.likeness);
        2.0 * self.spine() as f32 / rows as f32 + taper(columns / 5) + taper(columns / 50 + 1) + grip
    }
}
