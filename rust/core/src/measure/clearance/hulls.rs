//! A box round the skin of each segment, which tells quickly where the weapon cannot be inside it.

use crate::geometry::{Bounds, Wide};
use crate::math::frame_along;
use crate::model::{Limb, Posed, Segment, Segments, Side};
use glam::{Mat3A, Vec3, Vec4};

/// The flesh under a segment's skin reaches a little past it, where that is no whole tube.
const MARGIN_CM: f32 = 0.5;

/// Four boxes at a time: along each of their axes, its direction and where they start and end.
pub struct Hulls(Vec<[(Wide, Vec4, Vec4); 3]>);

impl Hulls {
    pub fn new(posed: &Posed, side: Side, segments: Segments) -> Self {
        let (skin, joints) = (posed.skin(side), &posed.joints[side]);
        // A coarse forearm may have no vertices of its own, and then its faces are the upper arm's.
        let is_wanted = |own: Segment| {
            segments.contains(own)
                || own.limb == Limb::UpperArm && segments.contains(Segment { limb: Limb::Forearm, side })
        };
        let palm_normal = joints.palm_normal();
        let hull = |segment: Segment| {
            let along = joints.axis(segment.limb).map_or(Vec3::X, |[from, to]| to - from);
            let undo = Mat3A::from_quat(frame_along(along, palm_normal).conjugate());
            let bounds = Bounds::of(skin.points_of(segment).map(|point| undo * point));
            (undo, Bounds { min: bounds.min - MARGIN_CM, max: bounds.max + MARGIN_CM })
        };
        let hulls = Vec::from_iter(Segments::of_side(side).filter(is_wanted).iter().map(hull));
        let packed = |some: &[(Mat3A, Bounds)]| {
            let four: [_; 4] = std::array::from_fn(|lane| some[lane.min(some.len() - 1)]);
            std::array::from_fn(|axis| {
                (
                    Wide::from_lanes(four.map(|(undo, _)| undo.row(axis).into())),
                    four.map(|(_, bounds)| bounds.min[axis]).into(),
                    four.map(|(_, bounds)| bounds.max[axis]).into(),
                )
            })
        };
        Self(hulls.chunks(4).map(packed).collect())
    }

    #[inline]
    pub fn meet(&self, centre: Vec3, radius: f32) -> bool {
        let centre = Wide::splat(centre);
        let squared = |(axis, min, max): (Wide, Vec4, Vec4)| {
            let along = axis.dot(centre);
            let outside = (min - along).max(along - max).max(Vec4::ZERO);
            outside * outside
        };
        self.0.iter().any(|&[x, y, z]| {
            (squared(x) + squared(y) + squared(z)).cmple(Vec4::splat(radius * radius)).any()
        })
    }
}
