//! Axis-aligned boxes.

use glam::{Vec3, Vec3A};

#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, p| bounds.with(Self { min: p.into(), max: p.into() }))
    }

    #[inline]
    pub fn with(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn centre(&self) -> Vec3 {
        ((self.min + self.max) * 0.5).into()
    }

    pub fn size(&self) -> Vec3 {
        (self.max - self.min).max(Vec3A::ZERO).into()
    }

    pub fn half_area(&self) -> f32 {
        let size = self.size();
        size.x * size.y + size.y * size.z + size.z * size.x
    }

    #[inline]
    pub fn contains(&self, point: Vec3) -> bool {
        let point = Vec3A::from(point);
        (point.cmpge(self.min) & point.cmple(self.max)).all()
    }

    /// 0 inside the box.
    #[inline]
    pub fn distance(&self, point: Vec3) -> f32 {
        let point = Vec3A::from(point);
        (self.min - point).max(point - self.max).max(Vec3A::ZERO).length()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }
}
