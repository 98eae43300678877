//! How deep the arms are in the weapon, the weapon in the arms, and one arm in the other.

mod collectors;
mod depth_map;
mod gaps;
mod hulls;
mod skin;

pub use collectors::Collector;
pub use depth_map::skin_depths;
pub use gaps::{Gap, Obstacle, gaps, intrusions, least_gap, nearest_gap};

use self::collectors::{BySegment, Worst};
use self::skin::{skin_in_weapon, weapon_in_skin};
use super::{Body, capsule_radius};
use crate::model::{Digit, Joints, LIMBS, Limb, Posed, Segment, Segments, Side};
use glam::Vec3;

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
pub struct Penetration {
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

/// For each kind of overlap and each segment, the deepest penetration on the pad side and off it.
#[derive(Debug, Clone, Default)]
pub struct Penetrations(pub Vec<Penetration>);

impl Penetrations {
    /// The arms against the weapon, for these segments, wherever that is deeper than `floor`.
    pub fn with_weapon(posed: &Posed, body: Body, segments: Segments, floor: f32) -> Self {
        if body == Body::Capsules {
            return Self(
                segments.iter().filter_map(|segment| capsule_penetration(posed, segment, floor)).collect(),
            );
        }
        let mut found = BySegment::deeper_than(floor);
        search_skin(posed, segments, &mut found);
        found.penetrations
    }

    /// At least the `count` capsules that are deepest in the weapon. What cannot be among them is passed over.
    pub fn deepest_capsules(posed: &Posed, segments: Segments, count: usize) -> Self {
        let mut penetrations: Vec<Penetration> = Vec::new();
        // The deepest go first, judged by their middles, so that the floor rises early.
        let at_middle = |segment: Segment| {
            let ([from, to], radius) = (posed.axis(segment)?, capsule_radius(segment.limb)?);
            let touch = posed.weapon().touch(from.midpoint(to), radius + from.distance(to) / 2.0)?;
            Some((segment, radius - touch.distance, from.distance(to) / 2.0))
        };
        let mut near: Vec<_> = segments.iter().filter_map(at_middle).collect();
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (segment, depth, half_length) in near {
            let floor = penetrations.get(count.max(1) - 1).map_or(0.0, |last| last.depth);
            if let Some(penetration) =
                (depth + half_length > floor).then(|| capsule_penetration(posed, segment, floor)).flatten()
            {
                penetrations.insert(
                    penetrations.partition_point(|other| other.depth >= penetration.depth),
                    penetration,
                );
            }
        }
        Self(penetrations)
    }

    /// The skin of these segments inside the other arm.
    pub fn between_arms(posed: &Posed, segments: Segments) -> Self {
        let mut penetrations = Self::default();
        for side in sides_in(posed, segments).filter(|&side| posed.other(side).is_some()) {
            let (other, hand) = (posed.skin(side.other()), &posed.joints[side]);
            let own = posed.skin(side);
            let meets_other = |&limb: &usize| {
                other.limb_bounds().iter().any(|bounds| bounds.overlaps(&own.limb_bounds()[limb]))
            };
            let points = (0..LIMBS.len()).filter(meets_other).flat_map(|limb| own.of_limb(limb));
            for (segment, point) in
                points.filter(|&(segment, point)| other.may_contain(point) && segments.contains(segment))
            {
                if let Some(exit) = other.volume().exit(point) {
                    let under = other.segment_at(&exit);
                    let on_pad = is_on_pad(hand, segment.limb, point)
                        || is_on_pad(&posed.joints[under.side], under.limb, exit.point);
                    let (overlap, depth) = (Overlap::HandInHand, -exit.distance);
                    penetrations.add(Penetration {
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
        penetrations
    }

    /// 0 if nothing overlaps.
    pub fn worst(&self) -> f32 {
        self.0.iter().map(|penetration| penetration.depth).fold(0.0, f32::max)
    }

    pub fn worst_of(&self, overlap: Overlap) -> f32 {
        self.0
            .iter()
            .filter(|penetration| penetration.overlap == overlap)
            .map(|penetration| penetration.depth)
            .fold(0.0, f32::max)
    }

    /// One penetration for each kind of overlap and segment, deepest first.
    pub fn ranked(&self) -> Vec<Penetration> {
        let mut penetrations = self.0.clone();
        penetrations.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        let mut seen = std::collections::BTreeSet::new();
        penetrations.retain(|penetration| seen.insert((penetration.overlap as usize, penetration.segment)));
        penetrations
    }

    fn add(&mut self, penetration: Penetration) {
        let is_same = |other: &&mut Penetration| {
            (other.overlap, other.segment, other.on_pad)
                == (penetration.overlap, penetration.segment, penetration.on_pad)
        };
        match self.0.iter_mut().rev().find(is_same) {
            Some(other) if other.depth < penetration.depth => *other = penetration,
            Some(_) => {}
            None => self.0.push(penetration),
        }
    }
}

/// The greatest depth of [`Penetrations::with_weapon`]. Whatever cannot beat the deepest so far is passed over.
pub fn worst_with_weapon(posed: &Posed, body: Body, segments: Segments) -> f32 {
    if body == Body::Capsules {
        let deeper = |worst: f32, segment| {
            capsule_penetration(posed, segment, worst).map_or(worst, |penetration| penetration.depth)
        };
        return segments.iter().fold(0.0, deeper);
    }
    let mut worst = Worst(0.0);
    search_skin(posed, segments, &mut worst);
    worst.0
}

/// The skin's vertices go first, as they are quick to test and raise the floors.
pub fn search_skin(posed: &Posed, segments: Segments, found: &mut impl Collector) {
    sides_in(posed, segments).for_each(|side| skin_in_weapon(posed, side, segments, found));
    sides_in(posed, segments).for_each(|side| weapon_in_skin(posed, side, segments, found));
}

fn sides_in(posed: &Posed, segments: Segments) -> impl Iterator<Item = Side> + use<> {
    posed.sides().filter(move |&side| !(segments & Segments::of_side(side)).is_empty())
}

fn capsule_penetration(posed: &Posed, segment: Segment, floor: f32) -> Option<Penetration> {
    let ([from, to], radius, weapon) = (posed.axis(segment)?, capsule_radius(segment.limb)?, posed.weapon());
    let (point, contact) = weapon.contact_along([from, to], radius - floor)?;
    let on_pad =
        is_on_pad(&posed.joints[segment.side], segment.limb, point - contact.touch.outward(point) * radius);
    let (depth, other_point) = (radius - contact.touch.distance, contact.touch.point);
    Some(Penetration {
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
    /// The pad reaches round the flank as far as this cosine past square.
    const FLANK: f32 = 0.25;
    match (limb, hand.axis(limb)) {
        (Limb::Phalanx(Digit::Thumb, _), _) => true,
        (Limb::Palm | Limb::Phalanx(..), _) if !hand.has_palm_side => true,
        (Limb::Palm | Limb::Phalanx(..), Some([from, to])) => {
            // This is the innermost test of every search, so it takes no square root.
            let (along, [index, pinky]) = (to - from, hand.outer_knuckles());
            let (outward, pad) = (point - from, (index - pinky).cross(along) * hand.side.sign());
            let toward = outward.dot(pad);
            toward >= 0.0
                || toward.powi(2) * along.length_squared()
                    <= FLANK.powi(2) * outward.cross(along).length_squared() * pad.length_squared()
        }
        _ => false,
    }
}
