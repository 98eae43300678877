//! From target angles to keys. Each bone turns about the one axis of its own that faces the viewer.

use super::binding::{Binding, Link};
use crate::figure::Figure;
use crate::numbers::{heading, near, round};
use crate::view::View;
use glam::{DAffine3, DVec2, DVec3};
use poselab_core::model::NodeId;

/// All that is known of one mapped bone, for each key.
#[derive(Debug, Clone)]
pub struct Track {
    pub link: Link,
    /// In the bone's own space. A positive turn about it looks counter-clockwise.
    pub axis: DVec3,
    /// The direction that its aim must have.
    pub targets: Vec<f64>,
    /// For a trunk that reaches: the place in the view's plane to aim at, from which the targets follow.
    pub reach: Option<Vec<DVec2>>,
    /// The limits that keys are clamped to.
    pub limits: Vec<Option<[f64; 2]>>,
    /// How far Blender's result was off the solver's, as when a constraint turns a parent.
    pub drift: Vec<f64>,
    /// Degrees from the setup pose.
    pub keys: Vec<f64>,
    /// The keys before any clamping.
    pub unclamped: Vec<f64>,
    /// Which of the keys a rig-c motion lists.
    pub kept: Vec<usize>,
    /// The share of its setup length that the bone must have, and the scale that gives it that under its
    /// parents. Both are empty for a bone that keeps its length.
    pub lengths: Vec<f64>,
    pub scales: Vec<f64>,
}

impl Track {
    pub fn new(link: Link, figure: &Figure, view: &View, targets: Vec<f64>) -> Self {
        let pivot = (figure.world[link.bone] * figure.stretch(link.bone).inverse()).matrix3;
        let axis = (pivot.inverse() * view.toward_viewer()).normalize() * pivot.determinant().signum();
        let (zeros, limits) = (vec![0.0; targets.len()], vec![None; targets.len()]);
        Self {
            link,
            axis,
            kept: (0..targets.len()).collect(),
            targets,
            reach: None,
            limits,
            drift: zeros.clone(),
            keys: zeros.clone(),
            unclamped: zeros,
            lengths: Vec::new(),
            scales: Vec::new(),
        }
    }

    pub fn stretch(&self, key: usize) -> DAffine3 {
        DAffine3::from_scale(DVec3::ONE.with_y(self.scales.get(key).copied().unwrap_or(1.0)))
    }

    pub fn turn(&self, degrees: f64) -> DAffine3 {
        DAffine3::from_axis_angle(self.axis, degrees.to_radians())
    }
}

/// A watched bone before its key and its own scale: in the world, and in its parent's space.
struct Pivot {
    bone: NodeId,
    world: DAffine3,
    local: DAffine3,
    /// A mapped bone's track, and its aim in the space of the pivot.
    track: Option<(usize, [DVec3; 2])>,
}

/// Sets every track's keys. `shifts` move the root bone, in the view's plane. `on_key` sees each pose.
pub fn solve(
    figure: &Figure,
    binding: &Binding,
    tracks: &mut [Track],
    shifts: &[DVec2],
    mut on_key: impl FnMut(&[DAffine3]),
) {
    let pivot_of = |&bone: &NodeId| {
        let world = figure.world[bone] * figure.stretch(bone).inverse();
        let local = figure.parent(bone).map_or(world, |parent| figure.world[parent].inverse() * world);
        let aim = |index: usize| {
            tracks[index].link.aim.map(|end| world.inverse().transform_point3(figure.place(end)))
        };
        let track = tracks.iter().position(|track| track.link.bone == bone).map(|index| (index, aim(index)));
        Pivot { bone, world, local, track }
    };
    let pivots: Vec<_> = binding.watched.iter().map(pivot_of).collect();
    let (view, mut posed) = (&binding.view, figure.world.clone());
    for (key, &shift) in shifts.iter().enumerate() {
        for &Pivot { bone, world, local, track } in &pivots {
            let mut pivot = figure.parent(bone).map_or(world, |parent| posed[parent] * local);
            if !figure.details.bones[bone].inherits_turn {
                pivot.matrix3 = world.matrix3;
            }
            if binding.root.is_some_and(|root| root.bone == bone) {
                pivot.translation += view.in_world(shift);
            }
            if let Some((index, aim)) = track {
                let track = &mut tracks[index];
                pivot *= set_key(track, key, pivot, aim, view);
                if let Some(length) = track.lengths.get(key) {
                    let inherited = pivot.matrix3.y_axis.length() / world.matrix3.y_axis.length();
                    track.scales.resize(shifts.len(), 1.0);
                    track.scales[key] = round(length / inherited, 6);
                    pivot *= track.stretch(key);
                }
            }
            posed[bone] = pivot * figure.stretch(bone);
        }
        on_key(&posed);
    }
}

/// Finds one key, and returns its turn.
fn set_key(track: &mut Track, key: usize, pivot: DAffine3, aim: [DVec3; 2], view: &View) -> DAffine3 {
    if let Some(places) = &track.reach {
        track.targets[key] = heading(places[key] - view.flat(pivot.translation));
    }
    let axis = track.axis;
    let seen = |cos: f64, sin: f64| {
        let turned = |point: DVec3| {
            let along = axis * point.dot(axis);
            pivot.transform_point3(along + (point - along) * cos + axis.cross(point) * sin)
        };
        view.direction(aim.map(turned))
    };
    // As seen, the aim is centre + even cos + odd sin, whatever the lens or the scale of the parents.
    let centre = seen(0.0, 0.0);
    let (even, odd) = (seen(1.0, 0.0) - centre, seen(0.0, 1.0) - centre);
    let wanted = DVec2::from_angle((track.targets[key] - track.drift[key]).to_radians());
    let across = DVec2::new(wanted.perp_dot(even), wanted.perp_dot(odd));
    let opening = (-wanted.perp_dot(centre) / across.length().max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0).acos();
    let forward = |angle: f64| wanted.dot(even * angle.cos() + odd * angle.sin());
    let [one, other] = [across.to_angle() + opening, across.to_angle() - opening];
    let angle = if forward(one) >= forward(other) { one } else { other }.to_degrees();

    let free = round(near(angle, key.checked_sub(1).map_or(0.0, |before| track.unclamped[before])), 3);
    let clamped =
        track.limits[key].map_or(free, |[low, high]| near(free, low.midpoint(high)).clamp(low, high));
    (track.unclamped[key], track.keys[key]) = (free, clamped);
    if (near(free, clamped) - clamped).abs() > 1e-6 {
        let (sin, cos) = clamped.to_radians().sin_cos();
        track.targets[key] = heading(seen(cos, sin)) + track.drift[key];
    }
    track.turn(clamped)
}
