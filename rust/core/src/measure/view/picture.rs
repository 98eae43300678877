//! A small picture of everything the eye sees, to tell what is on screen from what is hidden.

use super::depth_image::{Area, DepthImage, Window};
use crate::geometry::{area_vector, corners};
use crate::math::unit;
use crate::measure::clearance::is_on_pad;
use crate::model::{Posed, Segment, Segments};
use glam::{UVec2, Vec3};
use std::cell::OnceCell;

const WIDTH: u32 = 384;

/// Skin and props are drawn apart, so that it also tells which skin lies just behind a prop's surface.
pub struct Picture<'a, 'rig> {
    posed: &'a Posed<'rig>,
    skin: DepthImage,
    props: OnceCell<DepthImage>,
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
        Self { posed, skin: DepthImage::new(window).with_front_of_skin(posed), props: OnceCell::new() }
    }

    fn props(&self) -> &DepthImage {
        self.props.get_or_init(|| DepthImage::new(self.skin.window).with_weapon(self.posed))
    }

    /// Whether a point is in view and at most `behind_cm` behind what is drawn there.
    pub fn shows(&self, point: Vec3, behind_cm: f32) -> bool {
        let is_in_front =
            |(pixel, depth)| depth <= self.skin.depth(pixel).min(self.props().depth(pixel)) + behind_cm;
        self.skin.window.locate(point).is_some_and(is_in_front)
    }

    /// Whether the skin of one of these segments is seen where a point is.
    pub fn shows_over(&self, point: Vec3, segments: Segments) -> bool {
        let window = self.skin.window;
        // A dense weapon is slow to draw, and only this pixel of it matters.
        let is_in_front = |pixel: usize| {
            let area =
                Area { corner: window.place_of(pixel), size: UVec2::ONE, far_cm: self.skin.depth(pixel) };
            area.far_cm < DepthImage::new(window.part(area)).with_weapon(self.posed).depth(0)
        };
        let is_own = |pixel: usize| self.segment_at(pixel).is_some_and(|segment| segments.contains(segment));
        window.locate(point).is_some_and(|(pixel, _)| is_own(pixel) && is_in_front(pixel))
    }

    fn segment_at(&self, pixel: usize) -> Option<Segment> {
        let skin = &self.posed.rig.skin;
        skin.segments[skin.triangles[self.skin.tag(pixel)? as usize][0] as usize]
    }

    pub fn buried(&self, segments: Segments) -> Vec<Buried> {
        /// Skin further behind a prop's near side would be hidden by it anyway.
        const BEHIND_CM: f32 = 4.0;
        let (posed, props) = (self.posed, self.props());
        let pixel_cm = 2.0 * posed.eye().half_screen().x / WIDTH as f32;
        let buried = |pixel: usize| {
            let behind = self.skin.depth(pixel) - props.depth(pixel);
            let segment = (0.0..BEHIND_CM).contains(&behind).then(|| self.segment_at(pixel))??;
            let point = segments.contains(segment).then(|| self.skin.point(pixel))?;
            let exit = posed.weapon().contact_under(point, 0.0)?.touch;
            let triangle = posed.rig.skin.triangles[self.skin.tag(pixel)? as usize];
            Some(Buried {
                segment,
                seen_point: props.point(pixel),
                area_cm2: (pixel_cm * self.skin.depth(pixel)).powi(2),
                depth: -exit.distance,
                behind,
                alignment: unit(area_vector(corners(posed.drawn_skin(), triangle))).dot(exit.outward(point)),
                on_pad: is_on_pad(&posed.joints[segment.side], segment.limb, point),
            })
        };
        (0..self.skin.window.pixels()).filter_map(buried).collect()
    }
}
