//! The nearest surface at each pixel.

use super::Eye;
use crate::geometry::Boxes;
use crate::rig::Posed;
use glam::{Affine3A, Mat3, Mat4, UVec2, Vec2, Vec3, Vec4, vec2, vec3, vec4};

/// The tag of the weapon. Skin is tagged with its triangle's index.
pub const WEAPON: u32 = u32::MAX;

/// A rectangle of pixels in front of an eye, top row first.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub size: UVec2,
    /// From lab space to (column × depth, row × depth, depth).
    project: Affine3A,
    pub near_cm: f32,
    pub far_cm: f32,
}

impl Window {
    /// The eye's whole screen, `width` pixels across.
    pub fn screen(eye: &Eye, width: u32) -> Self {
        let size = UVec2::new(width, (width as f32 / eye.aspect).round() as u32);
        let (centre, zoom) = (size.as_vec2() / 2.0, size.as_vec2() / 2.0 / eye.half_screen());
        let lens = Mat3::from_cols(vec3(zoom.x, 0.0, 0.0), centre.extend(1.0), vec3(0.0, -zoom.y, 0.0));
        let project = Affine3A::from_mat3(lens * Mat3::from_quat(eye.turn.conjugate()))
            * Affine3A::from_translation(-eye.position);
        Self { size, project, near_cm: eye.near_cm, far_cm: 1e6 }
    }

    /// The pixels from `corner` on, `size` of them.
    pub fn part(&self, corner: UVec2, size: UVec2) -> Self {
        let shift = Mat3::from_cols(Vec3::X, Vec3::Y, (-corner.as_vec2()).extend(1.0));
        Self { size, project: Affine3A::from_mat3(shift) * self.project, ..*self }
    }

    pub fn pixels(&self) -> usize {
        self.size.element_product() as usize
    }

    pub fn place_of(&self, pixel: usize) -> UVec2 {
        UVec2::new(pixel as u32 % self.size.x, pixel as u32 / self.size.x)
    }

    /// The pixel a point falls on and its depth, if it is in the window.
    pub fn locate(&self, point: Vec3) -> Option<(usize, f32)> {
        let projected = self.project.transform_point3(point);
        let place = projected.truncate() / projected.z;
        let inside = projected.z >= self.near_cm
            && place.cmpge(Vec2::ZERO).all()
            && place.cmplt(self.size.as_vec2()).all();
        inside.then(|| (place.y as usize * self.size.x as usize + place.x as usize, projected.z))
    }

    /// The planes that bound what is drawn, in projected space, facing inward.
    fn planes(&self) -> [Vec4; 6] {
        let size = self.size.as_vec2();
        let (near, far) = (vec4(0.0, 0.0, 1.0, -self.near_cm), vec4(0.0, 0.0, -1.0, self.far_cm));
        [far, Vec4::X, vec4(-1.0, 0.0, size.x, 0.0), Vec4::Y, vec4(0.0, -1.0, size.y, 0.0), near]
    }
}

pub struct DepthImage {
    pub window: Window,
    unproject: Affine3A,
    /// 1 / depth, which runs evenly across a triangle. It is 0 where nothing is drawn.
    closeness: Vec<f32>,
    tags: Vec<u32>,
}

impl DepthImage {
    pub fn new(window: Window) -> Self {
        let pixels = window.pixels();
        Self {
            window,
            unproject: window.project.inverse(),
            closeness: vec![0.0; pixels],
            tags: vec![0; pixels],
        }
    }

    #[inline]
    pub fn is_drawn(&self, pixel: usize) -> bool {
        self.closeness[pixel] > 0.0
    }

    /// Infinite where nothing is drawn.
    #[inline]
    pub fn depth(&self, pixel: usize) -> f32 {
        1.0 / self.closeness[pixel]
    }

    pub fn tag(&self, pixel: usize) -> Option<u32> {
        self.is_drawn(pixel).then(|| self.tags[pixel])
    }

    /// The surface point drawn at a pixel.
    pub fn point(&self, pixel: usize) -> Vec3 {
        self.unproject
            .transform_point3((self.window.place_of(pixel).as_vec2() + 0.5).extend(1.0) * self.depth(pixel))
    }

    pub fn with_skin(mut self, posed: &Posed) -> Self {
        self.draw_skin(posed, false);
        self
    }

    /// As an engine draws it: the inside of a sleeve is not there.
    pub fn with_front_of_skin(mut self, posed: &Posed) -> Self {
        self.draw_skin(posed, true);
        self
    }

    fn draw_skin(&mut self, posed: &Posed, front_only: bool) {
        let planes = self.window.planes();
        let outside = |point: Vec3| {
            planes.iter().fold(0u8, |bits, plane| bits << 1 | u8::from(plane.dot(point.extend(1.0)) < 0.0))
        };
        let projected = posed.drawn_skin().iter().map(|&point| self.window.project.transform_point3(point));
        let projected: Vec<(Vec3, u8)> = projected.map(|point| (point, outside(point))).collect();
        // With the eye at the origin, a triangle faces it when its corners' determinant has this sign.
        let facing_sign = -self.window.project.matrix3.determinant().signum();
        for (index, triangle) in posed.rig.skin.triangles.iter().enumerate() {
            let [a, b, c] = triangle.map(|corner| projected[corner as usize]);
            if a.1 & b.1 & c.1 == 0 && !(front_only && a.0.dot(b.0.cross(c.0)) * facing_sign < 0.0) {
                self.draw([a.0, b.0, c.0], index as u32);
            }
        }
    }

    pub fn with_weapon(mut self, posed: &Posed) -> Self {
        for piece in &posed.weapon().pieces {
            let project = self.window.project * piece.to_lab;
            let planes = self.window.planes().map(|plane| Mat4::from(project).transpose() * plane);
            let in_view =
                |boxes: &Boxes| planes.iter().fold(0b1111, |lanes, &plane| lanes & boxes.reaching(plane));
            piece.shape.solid.visit_drawn(in_view, |corners| {
                self.draw(corners.map(|c| project.transform_point3(c)), WEAPON)
            });
        }
        self
    }

    /// Draws what of a projected triangle lies beyond the near plane.
    #[inline]
    fn draw(&mut self, corners: [Vec3; 3], tag: u32) {
        let near = self.window.near_cm;
        if corners.iter().all(|corner| corner.z >= near) {
            return self.fill(corners, tag);
        }
        let mut kept = Vec::with_capacity(4);
        for (from, to) in [(corners[0], corners[1]), (corners[1], corners[2]), (corners[2], corners[0])] {
            kept.extend((from.z >= near).then_some(from));
            kept.extend(
                ((from.z >= near) != (to.z >= near))
                    .then(|| from.lerp(to, (near - from.z) / (to.z - from.z)).with_z(near)),
            );
        }
        for last in 2..kept.len() {
            self.fill([kept[0], kept[last - 1], kept[last]], tag);
        }
    }

    /// Fills the pixels whose centres a triangle covers, row by row.
    #[inline]
    fn fill(&mut self, corners: [Vec3; 3], tag: u32) {
        let size = self.window.size;
        let mut flat =
            corners.map(|corner| vec3(corner.x / corner.z - 0.5, corner.y / corner.z - 0.5, 1.0 / corner.z));
        for (a, b) in [(0, 1), (1, 2), (0, 1)] {
            if flat[a].y > flat[b].y {
                flat.swap(a, b);
            }
        }
        let [top, middle, bottom] = flat;
        let rows = round_up(top.y, size.y)..round_up(bottom.y, size.y);
        for row in rows {
            // Always from an edge's upper end, so that two triangles agree on the edge they share.
            let on_edge = |from: Vec3, to: Vec3| {
                let at = from + (to - from) * ((row as f32 - from.y) / (to.y - from.y));
                vec2(at.x, at.z)
            };
            let (long, short) = (
                on_edge(top, bottom),
                if (row as f32) < middle.y { on_edge(top, middle) } else { on_edge(middle, bottom) },
            );
            let (left, right) = if long.x < short.x { (long, short) } else { (short, long) };
            let (first, end) = (round_up(left.x, size.x), round_up(right.x, size.x));
            if first >= end {
                continue;
            }
            let slope = (right.y - left.y) / (right.x - left.x);
            let start = left.y + slope * (first as f32 - left.x);
            let span = (row * size.x + first) as usize..(row * size.x + end) as usize;
            for (step, (closest, drawn)) in
                self.closeness[span.clone()].iter_mut().zip(&mut self.tags[span]).enumerate()
            {
                let closeness = start + slope * step as i32 as f32;
                let nearer = closeness > *closest;
                *drawn = if nearer { tag } else { *drawn };
                *closest = if nearer { closeness } else { *closest };
            }
        }
    }
}

/// The first whole number at or above `value`, kept within 0 to `most`.
#[inline]
fn round_up(value: f32, most: u32) -> u32 {
    let whole = (value as u32).min(most);
    (whole + u32::from((whole as f32) < value)).min(most)
}
