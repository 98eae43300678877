//! A small picture of everything the eye sees, to tell what is on screen from what is hidden.

use super::depth_image::{DepthImage, WEAPON, Window};
use crate::model::{Posed, Segments};
use glam::Vec3;

pub struct Picture {
    image: DepthImage,
    /// The segments that some pixel shows.
    pub shown: Segments,
}

impl Picture {
    pub fn new(posed: &Posed) -> Self {
        let image = DepthImage::new(Window::screen(&posed.eye(), 384)).with_skin(posed).with_weapon(posed);
        let skin = &posed.rig.skin;
        let triangles =
            (0..image.window.pixels()).filter_map(|pixel| image.tag(pixel)).filter(|&tag| tag != WEAPON);
        let shown = triangles
            .filter_map(|triangle| skin.segments[skin.triangles[triangle as usize][0] as usize])
            .collect();
        Self { image, shown }
    }

    /// Whether a point is in view and at most `behind_cm` behind what is drawn there.
    pub fn shows(&self, point: Vec3, behind_cm: f32) -> bool {
        self.image
            .window
            .locate(point)
            .is_some_and(|(pixel, depth)| depth <= self.image.depth(pixel) + behind_cm)
    }
}
