//! The searches for skin inside the weapon, and for the weapon inside the skin.

use super::collectors::Collector;
use super::{Overlap, Penetration, is_on_pad};
use crate::geometry::{Bounds, Nearest, Touch};
use crate::math::{distance_to_segment, least_by};
use crate::model::{Contact, LIMBS, Limb, PlacedPiece, Posed, Segment, Segments, Side};
use glam::{Mat3A, Quat, Vec3, Vec3A};
use std::cell::LazyCell;

/// The search for the weapon's deepest point stops when no patch could be this much deeper.
const TOLERANCE_CM: f32 = 0.05;

pub fn skin_in_weapon(posed: &Posed, side: Side, segments: Segments, found: &mut impl Collector) {
    let (skin, weapon, overlap) = (posed.skin(side), posed.weapon(), Overlap::SkinInWeapon);
    for patch in skin.patches().filter(|patch| segments.contains(patch.segment)) {
        let (segment, centre, radius) = (patch.segment, patch.centre(), patch.radius());
        // No point is deeper than the centre by more than its distance from it.
        let Some(at_centre) = weapon.touch(centre, radius - found.floor()) else { continue };
        for point in patch.points() {
            let most = point.distance(centre) - at_centre.distance;
            if most <= found.floor() {
                continue;
            }
            let on_pad = is_on_pad(&posed.joints[side], segment.limb, point);
            let floor = found.floor_for(overlap, segment, on_pad);
            let contact = (most > floor).then(|| weapon.contact(point, 0.0)).flatten();
            if let Some(Contact { touch, part }) = contact.filter(|contact| -contact.touch.distance > floor) {
                let (depth, other_point, body_point) = (-touch.distance, touch.point, point);
                found.take(Penetration { overlap, segment, depth, other_point, body_point, part, on_pad });
            }
        }
    }
}

pub fn weapon_in_skin(posed: &Posed, side: Side, segments: Segments, found: &mut impl Collector) {
    /// A patch larger than this is nearly always split anyway, and far look-ups are the slow ones.
    const LOOKED_UP_CM: f32 = 2.0;
    let (skin, reach, overlap) = (posed.skin(side), Reach::new(posed, side, segments), Overlap::WeaponInSkin);
    // In the forearm's axes, a box parts the forearm from the hand.
    let upright = Mat3A::from_quat(Quat::from_rotation_arc(posed.joints[side].forearm_direction(), Vec3::Z));
    let wanted =
        LazyCell::new(|| Bounds::of(skin.points_round(reach_of(segments)).map(|point| upright * point)));
    let mut look = |piece: &PlacedPiece, point: Vec3, radius: f32, above: &Option<Sounding>| {
        let (point, radius) = (piece.to_lab.transform_point3(point), radius * piece.scale);
        let is_near = reach.meets(point, radius);
        if !is_near || radius > LOOKED_UP_CM {
            return is_near.then_some(None);
        }
        let is_moot = |depth: f32, floor: f32| depth <= floor && depth + radius <= floor + TOLERANCE_CM;
        let (volume, outside_cm) = (skin.volume(), radius - found.floor());
        // The patch above often tells the side, and always bounds the depth.
        let side_above = above.and_then(|above| above.is_inside_at(point));
        let (nearest, is_inside) = match above {
            None => {
                let is_inside = volume.contains(point);
                let reach = if is_inside { f32::INFINITY } else { outside_cm.max(0.0) };
                (volume.surface().nearest(point, reach)?, Some(is_inside))
            }
            Some(above) if side_above == Some(false) => {
                let beside = volume.surface().nearest_beside(&above.nearest, point);
                let nearer = volume.surface().nearest(point, beside.distance.min(outside_cm.max(0.0)));
                (nearer.unwrap_or(beside), side_above)
            }
            Some(above) => {
                let beside = volume.surface().nearest_beside(&above.nearest, point);
                if is_moot(beside.distance, above.floor) {
                    return None;
                }
                (volume.surface().nearest(point, beside.distance).unwrap_or(beside), side_above)
            }
        };
        if nearest.distance + radius <= found.floor() {
            return None;
        }
        let segment = segment_under(posed, side, &Touch::new(nearest, true));
        let on_pad = is_on_pad(&posed.joints[side], segment.limb, nearest.point);
        if is_moot(nearest.distance, found.floor_for(overlap, segment, on_pad)) {
            return None;
        }
        let is_inside = is_inside.unwrap_or_else(|| volume.contains(point));
        let depth = if is_inside { nearest.distance } else { -nearest.distance };
        if depth > found.floor_for(overlap, segment, on_pad) {
            let (other_point, body_point, part) = (point, nearest.point, piece.part);
            let penetration = Penetration { overlap, segment, depth, other_point, body_point, part, on_pad };
            if segments.contains(segment) { found.take(penetration) } else { found.note(&penetration) }
        }
        let floor = found.floor_for(overlap, segment, on_pad);
        // A penetration lies no further from its segment's skin than it is deep.
        let may_matter = depth + radius > floor + TOLERANCE_CM
            && wanted.distance(upright * point) - radius <= depth + radius;
        may_matter.then_some(Some(Sounding { point, nearest, is_inside, floor }))
    };
    for piece in &posed.weapon().pieces {
        let bounds = piece.shape.solid.bounds();
        if reach
            .meets(piece.to_lab.transform_point3(bounds.centre()), bounds.size().length() * piece.scale / 2.0)
        {
            let is_near = |centre: Vec3, radius: f32| {
                reach.meets(centre, radius) && wanted.distance(upright * centre) < radius + 1.0
            };
            let nearby = piece.is_bent.then(|| piece.shape.samples_of(is_near));
            nearby
                .as_ref()
                .unwrap_or_else(|| piece.shape.samples())
                .descend(|point, radius, above| look(piece, point, radius, above));
        }
    }
}

/// What was found at the middle of a patch of the weapon.
#[derive(Clone, Copy)]
struct Sounding {
    point: Vec3,
    nearest: Nearest,
    is_inside: bool,
    /// The depth that matters there.
    floor: f32,
}

impl Sounding {
    /// A point that is nearer than the skin is on the same side of it.
    fn is_inside_at(&self, point: Vec3) -> Option<bool> {
        (point.distance_squared(self.point) < self.nearest.distance.powi(2)).then_some(self.is_inside)
    }
}

/// A face of the upper arm may count as the forearm's: see [`segment_under`].
fn reach_of(segments: Segments) -> Segments {
    let spanned = |own: Segment| {
        own.limb == Limb::UpperArm && segments.contains(Segment { limb: Limb::Forearm, ..own })
    };
    segments | Segments::ALL.filter(spanned)
}

/// Capsules that together hold the skin of some segments of one arm.
struct Reach(Vec<(Rod, f32)>);

impl Reach {
    fn new(posed: &Posed, side: Side, segments: Segments) -> Self {
        let (skin, joints) = (posed.skin(side), &posed.joints[side]);
        let axes = [
            [joints.shoulder, joints.elbow],
            [joints.elbow, joints.wrist],
            [joints.wrist, joints.middle_knuckle()],
        ];
        let radius = |index: usize| {
            let rod = Rod::new(axes[index]);
            let squares = skin.of_limb(index).map(|(_, point)| rod.distance_squared(point));
            squares.fold(0.0, |most, own| if own > most { own } else { most }).sqrt()
        };
        // A coarse forearm may have no vertices of its own, and its faces reach up to the elbow's.
        let capsule = |index| {
            (
                Rod::new(axes[index]),
                if index == 1 { radius(1).max(radius(0).min(9.0)) } else { radius(index) },
            )
        };
        let wanted = |index: &usize| {
            (segments & Segments::of_side(side)).iter().any(|segment| segment.limb.or_hand() == LIMBS[*index])
        };
        Self((0..3).filter(wanted).map(capsule).collect())
    }

    #[inline]
    fn meets(&self, point: Vec3, radius: f32) -> bool {
        self.0.iter().any(|(rod, own)| rod.distance_squared(point) < (own + radius).powi(2))
    }
}

/// A line segment, made ready for many distances.
struct Rod {
    from: Vec3A,
    span: Vec3A,
    /// Its dot product with an offset is the share of the way along.
    measure: Vec3A,
}

impl Rod {
    fn new([from, to]: [Vec3; 2]) -> Self {
        let span = Vec3A::from(to - from);
        Self { from: from.into(), span, measure: span / span.length_squared().max(f32::MIN_POSITIVE) }
    }

    #[inline]
    fn distance_squared(&self, point: Vec3) -> f32 {
        let offset = Vec3A::from(point) - self.from;
        let share = offset.dot_into_vec(self.measure).clamp(Vec3A::ZERO, Vec3A::ONE);
        (offset - self.span * share).length_squared()
    }
}

/// The segment whose skin a touch is on. A long face can span a whole forearm, so there the bones decide.
fn segment_under(posed: &Posed, side: Side, touch: &Touch) -> Segment {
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
