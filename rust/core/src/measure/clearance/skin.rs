//! The searches for skin inside the weapon, and for the weapon inside the skin.

use super::collectors::Collector;
use super::hulls::Hulls;
use super::{Overlap, Penetration, is_on_pad};
use crate::geometry::{Nearest, Samples, Touch, area_vector, corners};
use crate::math::{distance_to_segment, least_by};
use crate::measure::capsule_radius;
use crate::model::{Limb, PlacedPiece, Posed, Segment, Segments, Side};
use glam::Vec3;
use std::cell::LazyCell;

/// The search for the weapon's deepest point stops when no patch could be this much deeper.
const TOLERANCE_CM: f32 = 0.05;
/// A patch's samples bound it tightly, so there all of a tolerance would be lost.
const SAMPLE_TOLERANCE_CM: f32 = 0.01;
/// A patch larger than this is nearly always split anyway, and far look-ups are the slow ones.
const LOOKED_UP_CM: f32 = 3.0;
/// One smaller than this has few samples, and mostly lies under one segment.
const SMALL_CM: f32 = 0.6;
const ROUNDING_CM: f32 = 1e-3;

pub fn skin_in_weapon(posed: &Posed, side: Side, segments: Segments, found: &mut impl Collector) {
    let (skin, overlap) = (posed.skin(side), Overlap::SkinInWeapon);
    let pieces = pieces_to_search(posed, side, found);
    for patch in skin.patches().filter(|patch| segments.contains(patch.segment)) {
        let (segment, centre, radius) = (patch.segment, patch.centre(), patch.radius());
        let floor = found.floor_for(overlap, segment, false).min(found.floor_for(overlap, segment, true));
        for piece in &pieces {
            // No point is deeper than the centre by more than its distance from it.
            let at_centre = piece.least_distance(centre, radius - floor);
            if radius - at_centre <= floor {
                continue;
            }
            for point in patch.points().filter(|point| point.distance(centre) - at_centre > floor) {
                let most = -piece.least_distance(point, -floor);
                if most <= floor {
                    continue;
                }
                let on_pad = is_on_pad(&posed.joints[side], segment.limb, point);
                let floor = found.floor_for(overlap, segment, on_pad);
                let exit = (most > floor).then(|| piece.touch(point, 0.0, false)).flatten();
                if let Some(exit) = exit.filter(|exit| -exit.distance > floor) {
                    let (depth, other_point, body_point, part) =
                        (-exit.distance, exit.point, point, piece.part);
                    found.take(Penetration {
                        overlap,
                        segment,
                        depth,
                        other_point,
                        body_point,
                        part,
                        on_pad,
                    });
                }
            }
        }
    }
}

pub fn weapon_in_skin(posed: &Posed, side: Side, segments: Segments, found: &mut impl Collector) {
    let pieces = pieces_to_search(posed, side, found);
    let hulls = LazyCell::new(|| Hulls::new(posed, side, segments));
    let mut search = Search { posed, side, segments, found, last: None };
    for piece in pieces {
        let is_near = |centre: Vec3, radius: f32| {
            hulls.meet(piece.to_lab.transform_point3(centre), radius * piece.scale)
        };
        let bounds = piece.shape.solid.bounds();
        if is_near(bounds.centre(), bounds.size().length() / 2.0) {
            let nearby = piece.is_bent.then(|| piece.shape.samples_within(is_near));
            nearby.as_ref().unwrap_or_else(|| piece.shape.samples()).descend(|patch, above| {
                let is_large = patch.radius * piece.scale > LOOKED_UP_CM;
                match is_near(patch.central, patch.radius) {
                    true if is_large => Some(None),
                    true => search.sound(piece, patch, above.as_ref()).map(Some),
                    false => None,
                }
            });
        }
    }
}

fn pieces_to_search<'a>(posed: &'a Posed, side: Side, found: &impl Collector) -> Vec<&'a PlacedPiece> {
    let parts = found.parts_for(side);
    posed.weapon().pieces.iter().filter(|piece| parts.contains(piece.part)).collect()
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
    /// The side of a point that has no skin within `clear_cm`. Two such balls that overlap are on one side.
    fn is_inside_at(&self, point: Vec3, clear_cm: f32) -> Option<bool> {
        let reach = self.nearest.distance + clear_cm - ROUNDING_CM;
        (point.distance(self.point) < reach).then_some(self.is_inside)
    }
}

struct Search<'a, 'rig, Found> {
    posed: &'a Posed<'rig>,
    side: Side,
    segments: Segments,
    found: &'a mut Found,
    /// The next patch mostly lies beside it.
    last: Option<Sounding>,
}

impl<Found: Collector> Search<'_, '_, Found> {
    /// Takes the depth at a patch's middle, and answers if the rest of it may matter.
    fn sound(&mut self, piece: &PlacedPiece, patch: Samples, above: Option<&Sounding>) -> Option<Sounding> {
        let (posed, side, overlap) = (self.posed, self.side, Overlap::WeaponInSkin);
        let (point, radius) = (piece.to_lab.transform_point3(patch.central), patch.radius * piece.scale);
        // No point is deeper than it is far from any one point of the skin.
        let is_shallow = |skin: &Nearest, floor: f32| {
            let to_samples = (floor + SAMPLE_TOLERANCE_CM) / piece.scale;
            skin.distance + radius <= floor + TOLERANCE_CM
                || radius < SMALL_CM
                    && patch.are_within(to_samples, piece.from_lab.transform_point3(skin.point))
        };
        let is_moot = |skin: &Nearest, floor: f32| skin.distance <= floor && is_shallow(skin, floor);
        let (volume, surface) = (posed.skin(side).volume(), posed.skin(side).volume().surface());
        let beside = above.or(self.last.as_ref()).map(|near| surface.nearest_beside(&near.nearest, point));
        if beside.zip(above).is_some_and(|(beside, above)| is_moot(&beside, above.floor)) {
            return None;
        }
        let known = || above.into_iter().chain(&self.last);
        let outside = known().filter(|near| !near.is_inside);
        let clear = outside
            .map(|near| near.nearest.distance - point.distance(near.point) - ROUNDING_CM)
            .fold(volume.bounds().distance(point), f32::max);
        let is_outside = clear > 0.0;
        // From outside, only skin this near lets the patch get in deep enough to matter.
        let near_cm = radius - above.map_or(0.0, |above| above.floor) - TOLERANCE_CM;
        let reach = beside.map_or(f32::INFINITY, |beside| beside.distance);
        let nearest = match is_outside && near_cm < reach {
            true => (clear < near_cm).then(|| surface.nearest(point, near_cm))??,
            false => surface.nearest(point, reach).or(beside)?,
        };
        let segment = segment_under(posed, side, &Touch::new(nearest, true));
        let on_pad = is_on_pad(&posed.joints[side], segment.limb, nearest.point);
        if is_moot(&nearest, self.found.floor_for(overlap, segment, on_pad)) {
            return None;
        }
        let inferred = known().find_map(|near| near.is_inside_at(point, nearest.distance));
        let is_inside = !is_outside && inferred.unwrap_or_else(|| volume.contains(point));
        let depth = if is_inside { nearest.distance } else { -nearest.distance };
        let round = is_inside.then(|| segment_round(posed, segment, &nearest, point)).flatten();
        // A fingertip is buried in the pad of the palm.
        let (segment, on_pad) = round.map_or((segment, on_pad), |round| (round, true));
        if depth > self.found.floor_for(overlap, segment, on_pad) {
            let (other_point, body_point, part) = (point, nearest.point, piece.part);
            let penetration = Penetration { overlap, segment, depth, other_point, body_point, part, on_pad };
            if self.segments.contains(segment) {
                self.found.take(penetration)
            } else {
                self.found.note(&penetration)
            }
        }
        let floor = self.found.floor_for(overlap, segment, on_pad);
        self.last = Some(Sounding { point, nearest, is_inside, floor });
        self.last.filter(|_| depth + radius > floor + TOLERANCE_CM && !is_shallow(&nearest, floor))
    }
}

/// The segment whose skin a touch is on. A long face can span a whole forearm, so there the bones decide.
pub fn segment_under(posed: &Posed, side: Side, touch: &Touch) -> Segment {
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

/// In a fist, the skin nearest to a point in the palm can be that of a fingertip that is pressed into it. The point is
/// then on that skin's outer side, and this is the segment that it is in.
fn segment_round(posed: &Posed, under: Segment, nearest: &Nearest, point: Vec3) -> Option<Segment> {
    let (skin, Limb::Phalanx(digit, _)) = (posed.skin(under.side), under.limb) else { return None };
    let normal = area_vector(corners(&skin.points, skin.arm.shell.triangles[nearest.triangle as usize]));
    if normal.dot(point - nearest.point) <= 0.0 {
        return None;
    }
    let gap = |segment: Segment| {
        let [from, to] = posed.axis(segment)?;
        Some((segment, distance_to_segment(point, from, to) - capsule_radius(segment.limb)?))
    };
    let (round, _) = least_by(Segments::hand(under.side).iter().filter_map(gap), |&(_, cm)| cm)?;
    Some(round).filter(|round| !matches!(round.limb, Limb::Phalanx(own, _) if own == digit))
}
