//! Whether the eye sees a small patch, and how squarely.

use super::depth_image::{DepthImage, Window};
use crate::math::{square_or_any, unit};
use crate::model::{Eye, Posed};
use glam::{Quat, Vec3};

/// A disc's centre, and two rings of eight.
pub const DISC_SAMPLES: usize = 17;
/// What is drawn this close to a sample is the surface it lies on.
const OWN_SURFACE_CM: f32 = 0.6;

/// The share of a disc, turned to face the eye, that is on screen with nothing in front of it.
pub fn visible_share(posed: &Posed, centre: Vec3, radius: f32) -> f32 {
    const PIXELS: u32 = 29;
    let eye = posed.eye();
    let (forward, distance) = (centre - eye.position).normalize_and_length();
    let up = square_or_any(eye.turn * Vec3::Z, forward);
    let right = forward.cross(up);
    // A narrow view down the line of sight, with the disc's rim on the centres of its outer pixels.
    let half_width = radius.max(0.01) * PIXELS as f32 / (PIXELS - 1) as f32;
    let fov_deg = 2.0 * half_width.atan2(distance).to_degrees();
    let narrow = Eye { turn: Quat::from_rotation_axes(right, forward, up), fov_deg, aspect: 1.0, ..eye };
    let mut window = Window::screen(&narrow, PIXELS);
    window.far_cm = distance;
    let image = DepthImage::new(window).with_skin(posed).with_weapon(posed);

    let ring = |reach: f32| {
        (0..8)
            .map(move |step| (step as f32 * std::f32::consts::FRAC_PI_4).sin_cos())
            .map(move |(sin, cos)| (right * cos + up * sin) * reach)
    };
    let samples =
        [Vec3::ZERO].into_iter().chain(ring(radius / 2.0)).chain(ring(radius)).map(|offset| centre + offset);
    let is_seen = |&sample: &Vec3| {
        eye.frames(sample)
            && window
                .locate(sample)
                .is_some_and(|(pixel, depth)| image.depth(pixel) >= depth - OWN_SURFACE_CM)
    };
    samples.filter(is_seen).count() as f32 / DISC_SAMPLES as f32
}

/// 1 when a surface with this unit normal is square to the eye, 0 edge on, -1 turned away.
pub fn facing(posed: &Posed, point: Vec3, normal: Vec3) -> f32 {
    normal.dot(unit(posed.eye().position - point))
}
