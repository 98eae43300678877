//! The capsules as wire.

use crate::math::unit;
use crate::measure::capsule_radius;
use crate::model::{Posed, Segments};
use glam::Vec3;
use std::f32::consts::PI;

const STEPS_PER_HALF_TURN: usize = 8;

pub fn lines(posed: &Posed) -> Vec<Vec3> {
    let capsules = Segments::ALL.iter().filter_map(|at| Some((posed.axis(at)?, capsule_radius(at.limb)?)));
    capsules.flat_map(|(axis, radius)| capsule(axis, radius)).collect()
}

fn capsule([from, to]: [Vec3; 2], radius: f32) -> Vec<Vec3> {
    let along = unit(to - from);
    let (u, v) = along.any_orthonormal_pair();
    let half_circle = |centre: Vec3, start: Vec3, over: Vec3| {
        (0..=STEPS_PER_HALF_TURN).map(move |step| {
            let (sine, cosine) = (PI * step as f32 / STEPS_PER_HALF_TURN as f32).sin_cos();
            centre + (start * cosine + over * sine) * radius
        })
    };
    let loops = [(to, from, u, along), (to, from, v, along), (from, from, u, v), (to, to, u, v)];
    let closed = |(first, second, start, over): (Vec3, Vec3, Vec3, Vec3)| {
        let points: Vec<_> =
            half_circle(first, start, over).chain(half_circle(second, -start, -over)).collect();
        (0..points.len())
            .flat_map(move |at| [points[at], points[(at + 1) % points.len()]])
            .collect::<Vec<_>>()
    };
    loops.into_iter().flat_map(closed).collect()
}
