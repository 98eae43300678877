//! Where the skin is in something or near it, point by point, and the way out.

use super::collectors::Collector;
use super::skin::{segment_under, weapon_in_skin};
use super::{Overlap, Penetration, is_on_pad};
use crate::geometry::{Bounds, Touch};
use crate::math::{least_by, share_along, unit};
use crate::model::{Limb, Patch, Posed, Segment, Segments, Side};
use glam::{IVec3, Vec3};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Props,
    OtherArm,
}

#[derive(Debug, Clone, Copy)]
pub struct Gap {
    pub segment: Segment,
    /// Negative where they overlap.
    pub cm: f32,
    pub point: Vec3,
    /// The way that the skin goes to widen it.
    pub outward: Vec3,
    /// The mesh vertex that `point` is skinned like.
    pub vertex: u32,
    /// The same on the other arm, if that is the obstacle.
    pub other_vertex: Option<u32>,
    pub on_pad: bool,
}

impl Gap {
    /// Once a prop is past a limb's middle, the nearest way out leads further in for some of the skin, and no depth
    /// grows. So where it has come near the bone, all the skin there takes the bone's way out. A palm has no one bone.
    pub fn led_by_bone(self, posed: &Posed) -> Self {
        /// A graze leads nowhere wrong.
        const DEEP_CM: f32 = 0.2;
        /// As a share of the way from a digit's bone to its skin. An arm has room to come out until its bone is in.
        const NEAR_BONE: f32 = 0.3;
        /// The cosine between two ways out that do not work against each other.
        const AGREES: f32 = 0.3;
        let led = || {
            let is_deep = self.segment.limb != Limb::Palm && self.cm < -DEEP_CM;
            let [from, to] = is_deep.then(|| posed.axis(self.segment))??;
            let on_bone = from.lerp(to, share_along(self.point, from, to));
            let share = if self.segment.is_hand() { NEAR_BONE } else { 0.0 };
            let touch = posed.weapon().contact_under(on_bone, share * on_bone.distance(self.point))?.touch;
            let outward = touch.outward(on_bone);
            let cm = (self.point - touch.point).dot(outward);
            (cm <= self.cm || outward.dot(self.outward) <= AGREES).then_some(Self { cm, outward, ..self })
        };
        led().unwrap_or(self)
    }
}

impl Obstacle {
    fn touch(self, posed: &Posed, side: Side, point: Vec3, reach: f32) -> Option<Touch> {
        if self == Self::Props {
            return posed.weapon().contact_under(point, reach).map(|contact| contact.touch);
        }
        let other = posed.skin(posed.other(side)?);
        let is_near = |bounds: &Bounds| bounds.distance(point) <= reach.max(0.0);
        other.limb_bounds().iter().any(is_near).then(|| other.volume().touch(point, reach))?
    }

    fn gaps_of(self, posed: &Posed, patch: &Patch, reach: f32) -> Vec<Gap> {
        let (segment, side, centre) = (patch.segment, patch.segment.side, patch.centre());
        let around = patch.radius() + reach;
        let at_centre = match self {
            Self::Props => posed.weapon().estimate(centre, around).map(|(least, _)| least),
            Self::OtherArm => self.touch(posed, side, centre, around).map(|touch| touch.distance),
        };
        let Some(at_centre) = at_centre else { return Vec::new() };
        let gap = |(&member, point): (&u32, Vec3)| {
            let may_reach = at_centre - point.distance(centre) < reach;
            let touch = may_reach.then(|| self.touch(posed, side, point, reach))??;
            let mut gap = Gap {
                segment,
                cm: touch.distance,
                point,
                outward: touch.outward(point),
                vertex: posed.skin(side).arm.vertices[member as usize],
                other_vertex: None,
                on_pad: is_on_pad(&posed.joints[side], segment.limb, point),
            };
            if self == Self::OtherArm {
                let under = posed.skin(side.other()).segment_at(&touch);
                gap.other_vertex = Some(posed.skin(under.side).vertex_at(&touch));
                gap.on_pad |= is_on_pad(&posed.joints[under.side], under.limb, touch.point);
            }
            (gap.cm < reach).then_some(gap)
        };
        patch.members.iter().zip(patch.points()).filter_map(gap).collect()
    }
}

/// For each patch of these segments, the least gap under `reach` on the pad side and off it.
pub fn gaps(posed: &Posed, side: Side, segments: Segments, obstacle: Obstacle, reach: f32) -> Vec<Gap> {
    let of_patch = |patch: Patch| {
        let all = obstacle.gaps_of(posed, &patch, reach);
        [false, true]
            .map(|on_pad| least_by(all.iter().filter(|gap| gap.on_pad == on_pad), |gap| gap.cm).copied())
    };
    let patches = posed.skin(side).patches().filter(|patch| segments.contains(patch.segment));
    patches.flat_map(of_patch).flatten().collect()
}

/// The least gap of one segment that `counts`, if that is under `reach`.
pub fn least_gap(
    posed: &Posed,
    segment: Segment,
    obstacles: &[Obstacle],
    reach: f32,
    counts: fn(&Gap) -> bool,
) -> Option<Gap> {
    let mut least: Option<Gap> = None;
    for patch in posed.skin(segment.side).patches().filter(|patch| patch.segment == segment) {
        for obstacle in obstacles {
            let nearer = obstacle.gaps_of(posed, &patch, least.map_or(reach, |gap| gap.cm));
            least = least_by(nearer.into_iter().filter(counts), |gap| gap.cm).or(least);
        }
    }
    least
}

/// The vertex of a segment that is nearest to the props' surface, on either side of it, and within `reach`.
/// The search ends at one that is `near_enough`.
pub fn nearest_gap(posed: &Posed, segment: Segment, near_enough: f32, reach: f32) -> Option<Gap> {
    let mut nearest: Option<Gap> = None;
    for patch in posed.skin(segment.side).patches().filter(|patch| patch.segment == segment) {
        let own = Obstacle::Props.gaps_of(posed, &patch, nearest.map_or(reach, |gap| gap.cm.abs()));
        nearest = least_by(own.into_iter().chain(nearest), |gap| gap.cm.abs());
        if nearest.is_some_and(|gap| gap.cm.abs() <= near_enough) {
            break;
        }
    }
    nearest
}

/// The deepest few places where a prop is further than `floor` inside the skin, as it can be between vertices.
/// The search strays under other segments, where only `floors_elsewhere` matter: on the back, and on the pad.
pub fn intrusions(
    posed: &Posed,
    side: Side,
    segments: Segments,
    floor: f32,
    floors_elsewhere: [f32; 2],
) -> Vec<Gap> {
    let mut found =
        NearDeepest { floors: [floors_elsewhere; Segment::COUNT], penetrations: IndexMap::default() };
    segments.iter().for_each(|segment| found.floors[segment.index()] = [floor; 2]);
    weapon_in_skin(posed, side, segments, &mut found);
    let gap = |penetration: &Penetration| {
        let touch = posed.skin(side).volume().exit(penetration.other_point)?;
        // To move skin that is buried in another segment would not bring that one out.
        (segment_under(posed, side, &touch) == penetration.segment).then(|| Gap {
            segment: penetration.segment,
            cm: -penetration.depth,
            point: penetration.body_point,
            outward: unit(penetration.other_point - penetration.body_point),
            vertex: posed.skin(side).vertex_at(&touch),
            other_vertex: None,
            on_pad: penetration.on_pad,
        })
    };
    let is_kept = |penetration: &&Penetration| {
        penetration.depth > found.floor_for(penetration.overlap, penetration.segment, penetration.on_pad)
    };
    found.penetrations.values().filter(is_kept).filter_map(gap).collect()
}

/// Keeps one penetration for each cubic cm, of those that are nearly the deepest of their segment.
struct NearDeepest {
    /// For each segment's back and pad.
    floors: [[f32; 2]; Segment::COUNT],
    penetrations: IndexMap<(Segment, bool, IVec3), Penetration, FxBuildHasher>,
}

impl Collector for NearDeepest {
    fn floor_for(&self, _: Overlap, segment: Segment, on_pad: bool) -> f32 {
        self.floors[segment.index()][usize::from(on_pad)]
    }

    fn take(&mut self, penetration: Penetration) {
        const NEARLY_CM: f32 = 0.08;
        let floor = &mut self.floors[penetration.segment.index()][usize::from(penetration.on_pad)];
        *floor = floor.max(penetration.depth - NEARLY_CM);
        let kept = self
            .penetrations
            .entry((penetration.segment, penetration.on_pad, penetration.other_point.floor().as_ivec3()))
            .or_insert(penetration);
        if kept.depth < penetration.depth {
            *kept = penetration;
        }
    }
}
