//! The nearest surface at each pixel.

use crate::geometry::{Bounds, Boxes, Raster, Wide, lanes};
use crate::model::{Eye, Posed};
use glam::{Affine3A, Mat3, Mat4, UVec2, Vec2, Vec3, Vec3A, Vec4, vec3, vec4};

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

/// Some of a window's pixels, as far as a depth.
#[derive(Debug, Clone, Copy)]
pub struct Area {
    pub corner: UVec2,
    pub size: UVec2,
    pub far_cm: f32,
}

impl Area {
    pub fn with(self, other: Self) -> Self {
        let (corner, end) =
            (self.corner.min(other.corner), (self.corner + self.size).max(other.corner + other.size));
        Self { corner, size: end - corner, far_cm: self.far_cm.max(other.far_cm) }
    }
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

    /// The pixels on which these points fall, or anything within `margin_cm` of them.
    pub fn area_round(&self, points: impl Iterator<Item = Vec3>, margin_cm: f32) -> Option<Area> {
        let mut flat = Bounds::EMPTY;
        for point in points.map(|point| self.project.transform_point3a(point.into())) {
            let place = (point / point.z).with_z(point.z);
            flat = flat.with(Bounds { min: place, max: place });
        }
        let (size, far_cm) = (self.size.as_vec2(), flat.max.z + margin_cm);
        if far_cm < self.near_cm {
            return None;
        }
        // What reaches past the eye can be drawn anywhere.
        if flat.min.z < self.near_cm + margin_cm {
            return Some(Area { corner: UVec2::ZERO, size: self.size, far_cm });
        }
        let margin = margin_cm * self.project.matrix3.row(0).length() / flat.min.z + 1.0;
        let [low, high] =
            [flat.min - margin, flat.max + margin].map(|at| at.truncate().clamp(Vec2::ZERO, size).as_uvec2());
        low.cmplt(high).all().then(|| Area { corner: low, size: high - low, far_cm })
    }

    pub fn part(&self, Area { corner, size, far_cm }: Area) -> Self {
        let shift = Mat3::from_cols(Vec3::X, Vec3::Y, (-corner.as_vec2()).extend(1.0));
        Self { size, far_cm, project: Affine3A::from_mat3(shift) * self.project, ..*self }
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

    /// A bit for each of those planes that a projected point is outside of.
    #[inline]
    fn planes_outside(&self, point: Vec3A) -> u32 {
        let most = (Vec3A::from((self.size.as_vec2(), 0.0)) * point.z).with_z(self.far_cm);
        point.cmplt(Vec3A::new(0.0, 0.0, self.near_cm)).bitmask() << 3 | point.cmpgt(most).bitmask()
    }
}

pub struct DepthImage {
    pub window: Window,
    unproject: Affine3A,
    raster: Raster,
}

impl DepthImage {
    pub fn new(window: Window) -> Self {
        Self { window, unproject: window.project.inverse(), raster: Raster::new(window.size) }
    }

    #[inline]
    pub fn is_drawn(&self, pixel: usize) -> bool {
        self.raster.closeness(pixel) > 0.0
    }

    /// Infinite where nothing is drawn.
    #[inline]
    pub fn depth(&self, pixel: usize) -> f32 {
        1.0 / self.raster.closeness(pixel)
    }

    #[inline]
    pub fn tag(&self, pixel: usize) -> Option<u32> {
        self.is_drawn(pixel).then(|| self.raster.tag(pixel))
    }

    /// The surface point drawn at a pixel.
    pub fn point(&self, pixel: usize) -> Vec3 {
        self.point_at(pixel, self.depth(pixel))
    }

    /// The point at this depth behind a pixel's centre.
    pub fn point_at(&self, pixel: usize, depth: f32) -> Vec3 {
        self.unproject.transform_point3((self.window.place_of(pixel).as_vec2() + 0.5).extend(1.0) * depth)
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
        let window = self.window;
        let points = posed.drawn_skin().iter().map(|&point| window.project.transform_point3a(point.into()));
        let projected: Vec<Vec3A> = points.collect();
        let outside: Vec<u32> = projected.iter().map(|&point| window.planes_outside(point)).collect();
        if outside.iter().fold(u32::MAX, |all, own| all & own) != 0 {
            return;
        }
        // With the eye at the origin, a triangle faces it when its corners' determinant has this sign.
        let facing_sign = -window.project.matrix3.determinant().signum();
        for (index, &[a, b, c]) in posed.rig.skin.triangles.iter().enumerate() {
            let (a, b, c) = (a as usize, b as usize, c as usize);
            if outside[a] & outside[b] & outside[c] == 0 && !posed.hides_skin(index) {
                let (a, b, c) = (projected[a], projected[b], projected[c]);
                if !(front_only && a.dot(b.cross(c)) * facing_sign < 0.0) {
                    self.draw([a, b, c], index as u32);
                }
            }
        }
    }

    /// Each is tagged with its index.
    pub fn with_triangles(mut self, triangles: impl Iterator<Item = [Vec3; 3]>) -> Self {
        for (index, corners) in triangles.enumerate() {
            self.draw(
                corners.map(|corner| self.window.project.transform_point3a(corner.into())),
                index as u32,
            );
        }
        self
    }

    pub fn with_weapon(mut self, posed: &Posed) -> Self {
        for piece in &posed.weapon().pieces {
            let project = self.window.project * piece.to_lab;
            let planes = self.window.planes().map(|plane| Mat4::from(project).transpose() * plane);
            let in_view =
                |boxes: &Boxes| planes.iter().fold(0b1111, |lanes, &plane| lanes & boxes.reaching(plane));
            piece.shape.solid.visit_drawn(in_view, |[a, b, c], used| {
                self.draw_four(
                    [a.transformed(&project), b.transformed(&project), c.transformed(&project)],
                    used,
                )
            });
        }
        self
    }

    /// Most triangles of a fine mesh cover no pixel's centre, and are ruled out four at a time.
    #[inline]
    fn draw_four(&mut self, [a, b, c]: [Wide; 3], used: u32) {
        let nearest = a.z.min(b.z).min(c.z);
        let used = used & nearest.cmple(Vec4::splat(self.window.far_cm)).bitmask();
        let cut = nearest.cmplt(Vec4::splat(self.window.near_cm)).bitmask();
        let flat = |p: Wide| Wide { x: p.x / p.z - 0.5, y: p.y / p.z - 0.5, z: p.z.recip() };
        let (p, q, r) = (flat(a), flat(b), flat(c));
        for lane in lanes(used & !cut & self.raster.may_cover(p.min(q).min(r), p.max(q).max(r))) {
            self.raster.fill([p.lane(lane).into(), q.lane(lane).into(), r.lane(lane).into()], WEAPON);
        }
        for lane in lanes(used & cut) {
            self.draw([a.lane(lane).into(), b.lane(lane).into(), c.lane(lane).into()], WEAPON);
        }
    }

    /// Draws what of a projected triangle lies beyond the near plane.
    #[inline]
    fn draw(&mut self, [a, b, c]: [Vec3A; 3], tag: u32) {
        let near = self.window.near_cm;
        let flat = |corner: Vec3A| corner.with_z(1.0) / corner.z - Vec3A::new(0.5, 0.5, 0.0);
        if a.z >= near && b.z >= near && c.z >= near {
            return self.raster.fill([flat(a), flat(b), flat(c)], tag);
        }
        let mut kept = Vec::with_capacity(4);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            kept.extend((from.z >= near).then_some(from));
            kept.extend(
                ((from.z >= near) != (to.z >= near))
                    .then(|| from.lerp(to, (near - from.z) / (to.z - from.z)).with_z(near)),
            );
        }
        for last in 2..kept.len() {
            self.raster.fill([flat(kept[0]), flat(kept[last - 1]), flat(kept[last])], tag);
        }
    }
}
