//! The depth of every point of the skin, for a heat map.

use super::collectors::Collector;
use super::skin::weapon_in_skin;
use super::{Overlap, Penetration};
use crate::geometry::Touch;
use crate::math::least_by;
use crate::model::{Posed, PosedSkin, Segment, Segments};
use glam::Vec3;

/// For each point of the whole skin, how deep it is in the weapon or the other arm.
///
/// The weapon can be inside the skin with no vertex inside the weapon. Where it is more than `margin` cm
/// deeper than any vertex of that segment, the nearest vertex shows it.
pub fn skin_depths(posed: &Posed, margin: f32) -> Vec<f32> {
    let mut depths = vec![0.0; posed.rig.skin.vertices.len()];
    for side in posed.sides() {
        let (skin, other) = (posed.skin(side), posed.other(side).map(|other| posed.skin(other).volume()));
        let mut own = vec![0.0; skin.points.len()];
        sink(skin, &mut own, |point, reach| posed.weapon().touch(point, reach));

        let mut unshown =
            Unshown { margin, shown: [0.0; Segment::COUNT], penetrations: [None; Segment::COUNT] };
        for (segment, &depth) in skin.arm.segments.iter().zip(&own) {
            unshown.shown[segment.index()] = unshown.shown[segment.index()].max(depth);
        }
        weapon_in_skin(posed, side, Segments::ALL, &mut unshown);
        for penetration in unshown.penetrations.iter().flatten() {
            let nearest =
                least_by(0..own.len(), |&at| skin.points[at].distance_squared(penetration.body_point));
            nearest.into_iter().for_each(|at| own[at] = own[at].max(penetration.depth));
        }

        sink(skin, &mut own, |point, reach| other?.touch(point, reach));
        skin.arm.skin_points.iter().zip(own).for_each(|(&point, depth)| depths[point as usize] = depth);
    }
    depths
}

/// Raises each point's depth to what it has in one obstacle.
fn sink(skin: &PosedSkin, depths: &mut [f32], touch: impl Fn(Vec3, f32) -> Option<Touch>) {
    for patch in skin.patches() {
        let centre = patch.centre();
        let Some(at_centre) = touch(centre, patch.radius()) else { continue };
        for (&member, point) in patch.members.iter().zip(patch.points()) {
            if point.distance(centre) >= at_centre.distance {
                let own = if point == centre { Some(at_centre) } else { touch(point, 0.0) };
                depths[member as usize] = own.map_or(0.0, |own| -own.distance).max(depths[member as usize]);
            }
        }
    }
}

/// Keeps each segment's deepest penetration, if its vertices do not show as much.
struct Unshown {
    margin: f32,
    shown: [f32; Segment::COUNT],
    penetrations: [Option<Penetration>; Segment::COUNT],
}

impl Collector for Unshown {
    fn floor_for(&self, _: Overlap, segment: Segment, _: bool) -> f32 {
        self.shown[segment.index()] + self.margin
    }

    fn take(&mut self, penetration: Penetration) {
        self.shown[penetration.segment.index()] = penetration.depth;
        self.penetrations[penetration.segment.index()] = Some(penetration);
    }
}
