//! What breaks the illusion of a first-person view: the cut end of an arm, and the near plane.

use super::Picture;
use super::depth_image::{DepthImage, WEAPON, Window};
use crate::math::{least_by, mean};
use crate::model::{Eye, Posed, Side};
use glam::Vec3;

/// The share of the rim round an arm's cut end that the eye sees, and a point in the middle of that stretch.
pub fn sleeve_end_seen(posed: &Posed, side: Side) -> Option<(f32, Vec3)> {
    let (skin, eye) = (&posed.rig.skin, posed.eye());
    let rim =
        skin.sleeve_ends[side].iter().map(|&point| posed.skinner().place(skin.vertices[point as usize]));
    let mut seen: Vec<Vec3> = rim.filter(|&point| posed.shown.0[side] && eye.frames(point)).collect();
    if !seen.is_empty() {
        let picture = Picture::new(posed);
        seen.retain(|&point| picture.shows(point, 1.0));
    }
    let (share, middle) =
        (seen.len() as f32 / skin.sleeve_ends[side].len() as f32, mean(seen.iter().copied())?);
    Some((share, least_by(seen, |point| point.distance(middle))?))
}

#[derive(Debug, Clone, Copy)]
pub struct NearCut {
    /// How far the mesh reaches through the near plane, toward the eye.
    pub depth: f32,
    pub point: Vec3,
    pub is_weapon: bool,
    /// The arm, if it is one.
    pub side: Option<Side>,
}

/// The surface in view that is nearest to the eye, if the near plane would cut it away.
pub fn near_plane_cut(posed: &Posed) -> Option<NearCut> {
    nearer_than(posed, posed.eye().near_cm)
}

/// The same for a near plane at this distance.
pub fn nearer_than(posed: &Posed, near_cm: f32) -> Option<NearCut> {
    let eye = Eye { near_cm, ..posed.eye() };
    let mut window = Window::screen(&eye, 96);
    (window.near_cm, window.far_cm) = (eye.near_cm / 50.0, eye.near_cm);
    let image = DepthImage::new(window).with_skin(posed).with_weapon(posed);
    let cut = (0..window.pixels()).filter(|&pixel| image.depth(pixel) < eye.near_cm);
    let pixel = least_by(cut, |&pixel| image.depth(pixel))?;
    let (tag, skin) = (image.tag(pixel)?, &posed.rig.skin);
    let segment = skin.triangles.get(tag as usize).and_then(|triangle| skin.segments[triangle[0] as usize]);
    let side = segment.map(|segment| segment.side);
    Some(NearCut {
        depth: eye.near_cm - image.depth(pixel),
        point: image.point(pixel),
        is_weapon: tag == WEAPON,
        side,
    })
}
