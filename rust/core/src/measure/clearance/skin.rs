//! The searches for skin inside the weapon, and for the weapon inside the skin.

use super::collectors::Collector;
use super::{Dent, Overlap, is_on_pad};
use crate::body::{Limb, Segment, Segments, Side};
use crate::math::{distance_to_segment, least_by};
use crate::rig::{PlacedPiece, Posed};
use glam::Vec3;

/// The search for the weapon's deepest point stops when no patch could be this much deeper.
const TOLERANCE_CM: f32 = 0.05;

pub fn skin_in_weapon(posed: &Posed, side: Side, segments: Segments, found: &mut impl Collector) {
    let (skin, weapon) = (posed.skin(side), posed.weapon());
    for patch in
        skin.arm.patches.iter().filter(|patch| segments.contains(skin.arm.segments[patch[0] as usize]))
    {
        let (segment, centre) = (skin.arm.segments[patch[0] as usize], skin.points[patch[0] as usize]);
        let points = || patch.iter().map(|&point| skin.points[point as usize]);
        let radius = points().map(|point| point.distance_squared(centre)).fold(0.0, f32::max).sqrt();
        // No point is deeper than the centre by more than its distance from it.
        let Some(at_centre) = weapon.touch(centre, radius - found.floor()) else { continue };
        for point in points() {
            if point.distance(centre) - at_centre.distance <= found.floor() {
                continue;
            }
            if let Some(contact) = weapon.contact(point, 0.0).filter(|c| -c.touch.distance > found.floor()) {
                found.take(Dent {
                    overlap: Overlap::SkinInWeapon,
                    segment,
                    depth: -contact.touch.distance,
                    other_point: contact.touch.point,
                    body_point: point,
                    part: contact.part,
                    on_pad: is_on_pad(&posed.joints[side], segment.limb, point),
                });
            }
        }
    }
}

pub fn weapon_in_skin(posed: &Posed, side: Side, segments: Segments, found: &mut impl Collector) {
    /// A patch larger than this is nearly always split anyway, and far look-ups are the slow ones.
    const LOOKED_UP_CM: f32 = 2.0;
    let (skin, reach, overlap) = (posed.skin(side), Reach::new(posed, side, segments), Overlap::WeaponInSkin);
    let mut look = |piece: &PlacedPiece, point: Vec3, radius: f32| {
        let (point, radius) = (piece.to_lab.transform_point3(point), radius * piece.scale);
        let is_near = reach.meets(point, radius);
        if !is_near || radius > LOOKED_UP_CM {
            return is_near;
        }
        let Some(touch) = skin.volume().touch(point, radius - found.floor()) else { return false };
        let (segment, depth) = (segment_under(posed, side, &touch), -touch.distance);
        if depth > found.floor_for(overlap, segment) && segments.contains(segment) {
            found.take(Dent {
                overlap,
                segment,
                depth,
                other_point: point,
                body_point: touch.point,
                part: piece.part,
                on_pad: is_on_pad(&posed.joints[side], segment.limb, touch.point),
            });
        }
        depth + radius > found.floor_for(overlap, segment) + TOLERANCE_CM
    };
    for piece in &posed.weapon().pieces {
        let bounds = piece.shape.solid.bounds();
        if reach
            .meets(piece.to_lab.transform_point3(bounds.centre()), bounds.size().length() * piece.scale / 2.0)
        {
            piece.shape.samples().descend(|point, radius| look(piece, point, radius));
        }
    }
}

/// Capsules that together hold the skin of some segments of one arm.
struct Reach(Vec<([Vec3; 2], f32)>);

impl Reach {
    fn new(posed: &Posed, side: Side, segments: Segments) -> Self {
        let (skin, joints) = (posed.skin(side), &posed.joints[side]);
        let axes = [
            [joints.shoulder, joints.elbow],
            [joints.elbow, joints.wrist],
            [joints.wrist, joints.middle_knuckle()],
        ];
        let group = |segment: Segment| (segment.index() % (Segment::COUNT / 2)).min(2);
        let mut radii = [0f32; 3];
        for (segment, point) in skin.labelled() {
            let [from, to] = axes[group(segment)];
            radii[group(segment)] = radii[group(segment)].max(distance_to_segment(point, from, to));
        }
        // A coarse forearm may have no vertices of its own, and its faces reach up to the elbow's.
        radii[1] = radii[1].max(radii[0].min(9.0));
        let wanted = |index: &usize| {
            (segments & Segments::of_side(side)).iter().any(|segment| group(segment) == *index)
        };
        Self((0..3).filter(wanted).map(|index| (axes[index], radii[index])).collect())
    }

    #[inline]
    fn meets(&self, point: Vec3, radius: f32) -> bool {
        self.0.iter().any(|&([from, to], own)| distance_to_segment(point, from, to) < own + radius)
    }
}

/// The segment whose skin a touch is on. A long face can span a whole forearm, so there the bones decide.
fn segment_under(posed: &Posed, side: Side, touch: &crate::geometry::Touch) -> Segment {
    let skin = posed.skin(side);
    let limbs = skin.arm.shell.triangles[touch.triangle as usize]
        .map(|corner| skin.arm.segments[corner as usize].limb);
    if limbs[0] == limbs[1] && limbs[1] == limbs[2] {
        return Segment { side, limb: limbs[0] };
    }
    let spanned = limbs.contains(&Limb::UpperArm).then_some(Limb::Forearm);
    let distance = |&limb: &Limb| {
        posed.joints[side].axis(limb).map_or(f32::MAX, |[a, b]| distance_to_segment(touch.point, a, b))
    };
    Segment { side, limb: least_by(limbs.into_iter().chain(spanned), distance).unwrap_or(limbs[0]) }
}
