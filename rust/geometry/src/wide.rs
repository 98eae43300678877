//! Four vectors at once, one in each SIMD lane.

use glam::{Affine3A, BVec4A, Mat4, Vec3, Vec4};
use std::ops::{Add, Mul, Sub};

#[derive(Debug, Clone, Copy, Default)]
pub struct Wide {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
}

impl Wide {
    #[inline]
    pub fn splat(v: Vec3) -> Self {
        Self { x: Vec4::splat(v.x), y: Vec4::splat(v.y), z: Vec4::splat(v.z) }
    }

    #[inline]
    pub fn from_lanes([a, b, c, d]: [Vec3; 4]) -> Self {
        Self {
            x: Vec4::new(a.x, b.x, c.x, d.x),
            y: Vec4::new(a.y, b.y, c.y, d.y),
            z: Vec4::new(a.z, b.z, c.z, d.z),
        }
    }

    /// In each lane, all the lanes of one of these, combined.
    #[inline]
    pub fn across_lanes([a, b, c, d]: [Self; 4], combine: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        let of = |a, b, c, d| {
            let rows = Mat4::from_cols(a, b, c, d).transpose();
            combine(combine(rows.x_axis, rows.y_axis), combine(rows.z_axis, rows.w_axis))
        };
        Self { x: of(a.x, b.x, c.x, d.x), y: of(a.y, b.y, c.y, d.y), z: of(a.z, b.z, c.z, d.z) }
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }

    #[inline]
    pub fn transformed(self, by: &Affine3A) -> Self {
        let column = |column: glam::Vec3A| Self::splat(column.into());
        column(by.x_axis) * self.x
            + column(by.y_axis) * self.y
            + column(by.z_axis) * self.z
            + column(by.translation)
    }

    #[inline]
    pub fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    #[inline]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, Vec4::min)
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, Vec4::max)
    }

    #[inline]
    pub fn select(mask: BVec4A, yes: Self, no: Self) -> Self {
        yes.zip(no, |yes, no| Vec4::select(mask, yes, no))
    }

    #[inline]
    fn zip(self, other: Self, combine: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        Self { x: combine(self.x, other.x), y: combine(self.y, other.y), z: combine(self.z, other.z) }
    }
}

impl Add for Wide {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, Vec4::add)
    }
}

impl Sub for Wide {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, Vec4::sub)
    }
}

impl Mul<Vec4> for Wide {
    type Output = Self;
    #[inline]
    fn mul(self, factor: Vec4) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// The axis that a ray runs along.
#[derive(Debug, Clone, Copy)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub fn shortest_of(size: Vec3) -> Self {
        [Self::X, Self::Y, Self::Z][size.min_position()]
    }

    /// Coordinates in the right-handed order that has this axis last.
    #[inline]
    pub fn last<T>(self, [x, y, z]: [T; 3]) -> [T; 3] {
        match self {
            Self::X => [y, z, x],
            Self::Y => [z, x, y],
            Self::Z => [x, y, z],
        }
    }

    /// A point turned so that this axis becomes Z.
    #[inline]
    pub fn upright(self, point: Vec3) -> Vec3 {
        self.last(point.to_array()).into()
    }
}

/// The lanes whose bits are set in a comparison's bitmask.
#[inline]
pub fn lanes(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize & 3);
        bits &= bits.wrapping_sub(1);
        lane
    })
}
