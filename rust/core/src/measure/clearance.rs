//! How deep the arms are in the weapon, the weapon in the arms, and one arm in the other.

use super::{Body, capsule_radius};
use crate::body::{Digit, Limb, Segment, Segments, Side};
use crate::geometry::{Bounds, lowest_along};
use crate::math::{distance_to_segment, least_by, share_along, unit};
use crate::rig::{Joints, PlacedPiece, Posed};
use glam::Vec3;

/// The search for the weapon's deepest point stops when no patch could be this much deeper.
const TOLERANCE_CM: f32 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    SkinInWeapon,
    WeaponInSkin,
    HandInHand,
}

impl Overlap {
    pub const ALL: [Self; 3] = [Self::SkinInWeapon, Self::WeaponInSkin, Self::HandInHand];

    pub fn name(self) -> &'static str {
        ["skin_in_weapon", "weapon_in_skin", "hand_in_hand"][self as usize]
    }
}

/// The deepest point of one overlap.
#[derive(Debug, Clone, Copy)]
pub struct Dent {
    pub overlap: Overlap,
    pub segment: Segment,
    pub depth: f32,
    /// On the surface of the weapon, or of the other arm.
    pub other_point: Vec3,
    /// On the skin, or on the capsule's axis.
    pub body_point: Vec3,
    pub part: Option<usize>,
    /// On the side of the hand that grips, where flesh gives.
    pub on_pad: bool,
}

/// For each kind of overlap and each segment, the deepest dent on the pad side and off it.
#[derive(Debug, Clone, Default)]
pub struct Dents(pub Vec<Dent>);

impl Dents {
    /// The arms against the weapon, for these segments.
    pub fn with_weapon(posed: &Posed, body: Body, segments: Segments) -> Self {
        let mut dents = Self::default();
        match body {
            Body::Capsules => {
                dents.0.extend(segments.iter().filter_map(|segment| capsule_dent(posed, segment)))
            }
            Body::Skin => {
                for side in sides_in(segments) {
                    dents.add_skin_in_weapon(posed, side, segments);
                    dents.add_weapon_in_skin(posed, side, segments);
                }
            }
        }
        dents
    }

    /// The skin of these segments inside the other arm.
    pub fn between_arms(posed: &Posed, segments: Segments) -> Self {
        let mut dents = Self::default();
        for side in sides_in(segments) {
            let (other, hand) = (posed.skin(side.other()), &posed.joints[side]);
            let around = Bounds::of(other.points.iter().copied());
            for (segment, point) in
                posed.skin(side).labelled().filter(|(s, p)| segments.contains(*s) && around.contains(*p))
            {
                if let Some(exit) = other.volume().exit(point) {
                    let under = other.segment_at(&exit);
                    let on_pad = is_on_pad(hand, segment.limb, point)
                        || is_on_pad(&posed.joints[under.side], under.limb, exit.point);
                    let (overlap, depth) = (Overlap::HandInHand, -exit.distance);
                    dents.add(Dent {
                        overlap,
                        segment,
                        depth,
                        other_point: exit.point,
                        body_point: point,
                        part: None,
                        on_pad,
                    });
                }
            }
        }
        dents
    }

    /// 0 if nothing overlaps.
    pub fn worst(&self) -> f32 {
        self.0.iter().map(|dent| dent.depth).fold(0.0, f32::max)
    }

    pub fn worst_of(&self, overlap: Overlap) -> f32 {
        self.0.iter().filter(|dent| dent.overlap == overlap).map(|dent| dent.depth).fold(0.0, f32::max)
    }

    /// One dent for each kind of overlap and segment, deepest first.
    pub fn ranked(&self) -> Vec<Dent> {
        let mut dents = self.0.clone();
        dents.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        let mut seen = std::collections::BTreeSet::new();
        dents.retain(|dent| seen.insert((dent.overlap as usize, dent.segment)));
        dents
    }

    fn add(&mut self, dent: Dent) {
        let is_same = |other: &&mut Dent| {
            (other.overlap, other.segment, other.on_pad) == (dent.overlap, dent.segment, dent.on_pad)
        };
        match self.0.iter_mut().rev().find(is_same) {
            Some(other) if other.depth < dent.depth => *other = dent,
            Some(_) => {}
            None => self.0.push(dent),
        }
    }

    fn add_skin_in_weapon(&mut self, posed: &Posed, side: Side, segments: Segments) {
        let weapon = posed.weapon();
        for (segment, point) in posed.skin(side).labelled().filter(|(segment, _)| segments.contains(*segment))
        {
            if let Some(contact) = weapon.contact(point, 0.0) {
                self.add(Dent {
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

    fn add_weapon_in_skin(&mut self, posed: &Posed, side: Side, segments: Segments) {
        let skin = posed.skin(side);
        let reach = Reach::new(posed, side, segments);
        let mut deepest = [0f32; Segment::COUNT];
        let mut look = |piece: &PlacedPiece, point: Vec3, radius: f32| {
            let (point, radius) = (piece.to_lab.transform_point3(point), radius * piece.scale);
            if !reach.meets(point, radius) {
                return false;
            }
            // A large patch is nearly always split anyway, and far look-ups are the slow ones.
            if radius > 2.0 {
                return true;
            }
            let Some(touch) = skin.volume().touch(point, radius) else { return false };
            let (segment, depth) = (segment_under(posed, side, &touch), -touch.distance);
            if depth > deepest[segment.index()] && segments.contains(segment) {
                deepest[segment.index()] = depth;
                let (overlap, on_pad) =
                    (Overlap::WeaponInSkin, is_on_pad(&posed.joints[side], segment.limb, touch.point));
                self.add(Dent {
                    overlap,
                    segment,
                    depth,
                    other_point: point,
                    body_point: touch.point,
                    part: piece.part,
                    on_pad,
                });
            }
            depth + radius > deepest[segment.index()] + TOLERANCE_CM
        };
        for piece in &posed.weapon().pieces {
            let bounds = piece.shape.solid.bounds();
            if reach.meets(
                piece.to_lab.transform_point3(bounds.centre()),
                bounds.size().length() * piece.scale / 2.0,
            ) {
                piece.shape.samples().descend(|point, radius| look(piece, point, radius));
            }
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

fn sides_in(segments: Segments) -> impl Iterator<Item = Side> {
    Side::BOTH.into_iter().filter(move |&side| !(segments & Segments::of_side(side)).is_empty())
}

fn capsule_dent(posed: &Posed, segment: Segment) -> Option<Dent> {
    let ([from, to], radius, weapon) = (posed.axis(segment)?, capsule_radius(segment.limb)?, posed.weapon());
    let (point, contact) =
        lowest_along(from, to, radius, |point, reach| weapon.contact(point, reach), |c| c.touch.distance)?;
    let on_pad =
        is_on_pad(&posed.joints[segment.side], segment.limb, point - contact.touch.outward(point) * radius);
    let (depth, other_point) = (radius - contact.touch.distance, contact.touch.point);
    Some(Dent {
        overlap: Overlap::SkinInWeapon,
        segment,
        depth,
        other_point,
        body_point: point,
        part: contact.part,
        on_pad,
    })
}

/// Whether a point on the skin of a limb is on the palm, a finger's pad or flank, or the thumb.
pub fn is_on_pad(hand: &Joints, limb: Limb, point: Vec3) -> bool {
    match (limb, hand.axis(limb)) {
        (Limb::Phalanx(Digit::Thumb, _), _) => true,
        (Limb::Palm | Limb::Phalanx(..), Some(axis @ [from, to])) => {
            let outward = point - from.lerp(to, share_along(point, from, to));
            crate::math::square_to(outward, unit(to - from)).dot(hand.pad_normal(axis)) >= -0.25
        }
        _ => false,
    }
}

/// For each point of the whole skin, how deep it is in the weapon or the other arm.
pub fn skin_depths(posed: &Posed, dents: &Dents) -> Vec<f32> {
    let mut depths = vec![0.0; posed.rig.skin.vertices.len()];
    for side in Side::BOTH {
        let skin = posed.skin(side);
        for (&index, &point) in skin.arm.skin_points.iter().zip(&skin.points) {
            let exits = [posed.weapon().touch(point, 0.0), posed.skin(side.other()).volume().exit(point)];
            depths[index as usize] = exits.iter().flatten().map(|exit| -exit.distance).fold(0.0, f32::max);
        }
    }
    // The weapon can be inside the skin with no vertex inside the weapon. The nearest vertex then shows it.
    for dent in dents.0.iter().filter(|dent| dent.overlap == Overlap::WeaponInSkin) {
        let skin = posed.skin(dent.segment.side);
        if let Some(nearest) =
            least_by(0..skin.points.len(), |&point| skin.points[point].distance(dent.body_point))
        {
            let depth = &mut depths[skin.arm.skin_points[nearest] as usize];
            *depth = depth.max(dent.depth);
        }
    }
    depths
}
