//! One arm's skin in a pose.

use super::skin::ArmSkin;
use crate::geometry::{Bounds, Touch, Volume};
use crate::math::least_by;
use crate::model::{Segment, Segments, Skinner};
use glam::Vec3;
use std::cell::OnceCell;

pub struct PosedSkin<'a> {
    pub arm: &'a ArmSkin,
    pub points: Vec<Vec3>,
    volume: OnceCell<Volume>,
    limb_bounds: OnceCell<[Bounds; 3]>,
}

impl<'a> PosedSkin<'a> {
    pub fn new(arm: &'a ArmSkin, skinner: &Skinner) -> Self {
        Self {
            arm,
            points: skinner.place_each(&arm.vertices),
            volume: OnceCell::new(),
            limb_bounds: OnceCell::new(),
        }
    }

    pub fn volume(&self) -> &Volume {
        self.volume.get_or_init(|| self.arm.at_idle.moved(&self.points, &self.arm.shell))
    }

    fn corner_at(&self, touch: &Touch) -> usize {
        let corners = self.arm.shell.triangles[touch.triangle as usize].map(|corner| corner as usize);
        least_by(corners, |&corner| self.points[corner].distance_squared(touch.point)).unwrap_or(corners[0])
    }

    /// The segment that a touch of [`Self::volume`] is on.
    pub fn segment_at(&self, touch: &Touch) -> Segment {
        self.arm.segments[self.corner_at(touch)]
    }

    /// The mesh vertex nearest to it.
    pub fn vertex_at(&self, touch: &Touch) -> u32 {
        self.arm.vertices[self.corner_at(touch)]
    }

    /// The corners of all triangles that are even partly of these segments.
    pub fn points_round(&self, segments: Segments) -> impl Iterator<Item = Vec3> {
        segments.iter().flat_map(|segment| self.points_of(segment))
    }

    /// The same for one segment.
    pub fn points_of(&self, segment: Segment) -> impl Iterator<Item = Vec3> {
        self.arm.surrounds[segment.index()].iter().map(|&corner| self.points[corner as usize])
    }

    /// Whether a point is near enough to be inside, by the boxes of upper arm, forearm and hand.
    #[inline]
    pub fn may_contain(&self, point: Vec3) -> bool {
        self.limb_bounds().iter().any(|bounds| bounds.contains(point))
    }

    /// Of each of [`super::LIMBS`].
    pub fn limb_bounds(&self) -> &[Bounds; 3] {
        let of_limb =
            |corners: &Vec<u32>| Bounds::of(corners.iter().map(|&corner| self.points[corner as usize]));
        self.limb_bounds.get_or_init(|| self.arm.limb_surrounds.each_ref().map(of_limb))
    }

    /// The points of one of [`super::LIMBS`], by its index.
    pub fn of_limb(&self, limb: usize) -> impl Iterator<Item = (Segment, Vec3)> {
        self.arm.limbs[limb]
            .iter()
            .map(|&point| (self.arm.segments[point as usize], self.points[point as usize]))
    }

    pub fn patches(&self) -> impl Iterator<Item = Patch<'_>> {
        let patches = self.arm.patches.iter();
        patches.map(|members| Patch {
            segment: self.arm.segments[members[0] as usize],
            members,
            points: &self.points,
        })
    }

    pub fn labelled(&self) -> impl Iterator<Item = (Segment, Vec3)> {
        self.arm.segments.iter().copied().zip(self.points.iter().copied())
    }
}

/// A few points of one segment that lie close together, so that one query can rule them all out.
pub struct Patch<'a> {
    pub segment: Segment,
    pub members: &'a [u32],
    points: &'a [Vec3],
}

impl<'a> Patch<'a> {
    #[inline]
    pub fn centre(&self) -> Vec3 {
        self.points[self.members[0] as usize]
    }

    #[inline]
    pub fn radius(&self) -> f32 {
        let centre = self.centre();
        self.points().map(|point| point.distance_squared(centre)).fold(0.0, f32::max).sqrt()
    }

    #[inline]
    pub fn points(&self) -> impl Iterator<Item = Vec3> + use<'a> {
        let points = self.points;
        self.members.iter().map(move |&member| points[member as usize])
    }
}
