//! A small picture of everything the eye sees, to tell what is on screen from what is hidden.

use super::depth_image::{Area, DepthImage, Window};
use crate::geometry::{area_vector, corners};
use crate::math::unit;
use crate::measure::clearance::is_on_pad;
use crate::model::{Posed, Segment, Segments};
use glam::Vec3;

const WIDTH: u32 = 384;

/// Only the skin is drawn. Few pixels of a prop matter, and for a dense one it is quicker to cast a ray through each.
pub struct Picture<'a, 'rig> {
    posed: &'a Posed<'rig>,
    skin: DepthImage,
}

/// A pixel's worth of skin that the eye would see if it were not inside a prop.
#[derive(Debug, Clone, Copy)]
pub struct Buried {
    pub segment: Segment,
    /// The point of the prop that is seen in its place.
    pub seen_point: Vec3,
    pub area_cm2: f32,
    /// Under the prop's nearest surface.
    pub depth: f32,
    /// Along the line of sight.
    pub behind: f32,
    /// The cosine between the skin's normal and the way out of the prop. Flesh that only presses on it has -1.
    pub alignment: f32,
    pub on_pad: bool,
}

impl<'a, 'rig> Picture<'a, 'rig> {
    pub fn new(posed: &'a Posed<'rig>) -> Self {
        Self::through(posed, Window::screen(&posed.eye(), WIDTH))
    }

    /// Only as much of it as these points fall on, and as far as they are. `None` if they are out of view.
    pub fn round(posed: &'a Posed<'rig>, points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        /// The skin that is seen over a joint may lie a little behind it.
        const BEYOND_CM: f32 = 3.0;
        let screen = Window::screen(&posed.eye(), WIDTH);
        let area = screen.area_round(points.into_iter(), 0.0)?;
        Some(Self::through(posed, screen.part(Area { far_cm: area.far_cm + BEYOND_CM, ..area })))
    }

    fn through(posed: &'a Posed<'rig>, window: Window) -> Self {
        Self { posed, skin: DepthImage::new(window).with_front_of_skin(posed) }
    }

    /// The depth of the first prop at a pixel, if it is less than this.
    fn prop_before(&self, pixel: usize, depth: f32) -> Option<f32> {
        let near = Some(self.skin.window.near_cm).filter(|&near| near < depth)?;
        let [from, to] = [near, depth].map(|depth| self.skin.point_at(pixel, depth));
        self.posed.weapon().first_hit(from, to).map(|share| near + share * (depth - near))
    }

    /// Whether a point is in view and at most `behind_cm` behind what is drawn there.
    pub fn shows(&self, point: Vec3, behind_cm: f32) -> bool {
        let is_in_front = |(pixel, depth): (usize, f32)| {
            depth - behind_cm <= self.skin.depth(pixel)
                && self.prop_before(pixel, depth - behind_cm).is_none()
        };
        self.skin.window.locate(point).is_some_and(is_in_front)
    }

    /// Whether the skin of one of these segments is seen where a point is.
    pub fn shows_over(&self, point: Vec3, segments: Segments) -> bool {
        let is_in_front = |pixel: usize| self.prop_before(pixel, self.skin.depth(pixel)).is_none();
        let is_own = |pixel: usize| self.segment_at(pixel).is_some_and(|segment| segments.contains(segment));
        self.skin.window.locate(point).is_some_and(|(pixel, _)| is_own(pixel) && is_in_front(pixel))
    }

    fn segment_at(&self, pixel: usize) -> Option<Segment> {
        let skin = &self.posed.rig.skin;
        skin.segments[skin.triangles[self.skin.tag(pixel)? as usize][0] as usize]
    }

    pub fn buried(&self, segments: Segments) -> Vec<Buried> {
        /// Skin further behind a prop's near side would be hidden by it anyway.
        const BEHIND_CM: f32 = 4.0;
        let posed = self.posed;
        let pixel_cm = 2.0 * posed.eye().half_screen().x / WIDTH as f32;
        let buried = |pixel: usize| {
            let segment = self.segment_at(pixel).filter(|&segment| segments.contains(segment))?;
            let (point, depth) = (self.skin.point(pixel), self.skin.depth(pixel));
            posed.weapon().estimate(point, 0.0)?;
            let behind = Some(depth - self.prop_before(pixel, depth)?).filter(|&cm| cm < BEHIND_CM)?;
            let exit = posed.weapon().contact_under(point, 0.0)?.touch;
            let triangle = posed.rig.skin.triangles[self.skin.tag(pixel)? as usize];
            Some(Buried {
                segment,
                seen_point: self.skin.point_at(pixel, depth - behind),
                area_cm2: (pixel_cm * depth).powi(2),
                depth: -exit.distance,
                behind,
                alignment: unit(area_vector(corners(posed.drawn_skin(), triangle))).dot(exit.outward(point)),
                on_pad: is_on_pad(&posed.joints[segment.side], segment.limb, point),
            })
        };
        (0..self.skin.window.pixels()).filter_map(buried).collect()
    }
}
