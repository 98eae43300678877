//! Whether a hand holds the weapon, and with which side of itself.

use super::clearance::is_on_pad;
use super::{Body, capsule_radius};
use crate::math::{angle, as_printed, least_by, most_by, unit};
use crate::model::{Contact, Digit, Limb, PlacedWeapon, Posed, Rig, Segment, Segments, Side, Sides};
use glam::Vec3;
use serde::Deserialize;
use std::cell::LazyCell;

/// What a grip is asked to be.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GripRules {
    /// The hands that a check or a tool asks about.
    pub side: Sides,
    pub body: Body,
    pub back_max_cm: f32,
    pub palm_max_cm: f32,
    pub hold_within_cm: f32,
    pub palm_within_cm: f32,
    pub contact_cm: f32,
    pub friction: f32,
    /// Not holding is a fault.
    pub hold: bool,
    /// Not grasping is a fault.
    pub grasp: bool,
}

impl Default for GripRules {
    fn default() -> Self {
        Self {
            side: Sides::BOTH,
            body: Body::Capsules,
            back_max_cm: 0.1,
            palm_max_cm: 1.0,
            hold_within_cm: 1.0,
            palm_within_cm: 1.5,
            contact_cm: 0.3,
            friction: 0.5,
            hold: false,
            grasp: false,
        }
    }
}

impl GripRules {
    pub fn for_rig(rig: &Rig) -> Self {
        Self { body: Body::of(rig), ..Self::default() }
    }
}

/// One place on the hand, and the surface nearest to it.
#[derive(Debug, Clone, Copy)]
pub struct Probe {
    pub segment: Segment,
    /// Negative when the hand is in the surface.
    pub gap: f32,
    pub surface_point: Vec3,
    pub outward: Vec3,
    pub on_pad: bool,
    pub against: Against,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Against {
    /// A part, or the body.
    Weapon(Option<usize>),
    OtherHand,
}

#[derive(Debug, Clone)]
pub struct Grip {
    pub rules: GripRules,
    pub probes: Vec<Probe>,
    pub gap: f32,
    pub palm_gap: f32,
    /// 1 when the palm faces the surface squarely, negative when the back of the hand does.
    pub facing: f32,
    /// The hand cannot close, or has no known palm side, so to touch is to hold.
    pub is_rigid: bool,
}

impl Grip {
    pub fn measure(posed: &Posed, side: Side, rules: &GripRules) -> Self {
        Self::within(posed, side, rules, f32::INFINITY)
    }

    /// The same verdicts as [`Self::measure`]. Gaps too wide to matter read as infinite, as they are slow to find.
    pub fn judge(posed: &Posed, side: Side, rules: &GripRules) -> Self {
        let widest = rules.hold_within_cm.max(rules.palm_within_cm).max(rules.contact_cm);
        Self::within(posed, side, rules, widest.max(0.0) + 0.05)
    }

    fn within(posed: &Posed, side: Side, rules: &GripRules, reach: f32) -> Self {
        let (probes, palm_gap, facing) = match rules.body {
            _ if !posed.shown.0[side] => OUT_OF_REACH,
            Body::Capsules => by_capsules(posed, side, rules, reach),
            Body::Skin => by_skin(posed, side, rules, reach),
        };
        let gap = probes.iter().map(|probe| probe.gap).fold(f32::INFINITY, f32::min);
        let is_rigid = posed.rig.arms.get(side).is_some_and(|arm| arm.palm.is_some());
        Self { rules: *rules, probes, gap, palm_gap, facing, is_rigid }
    }

    pub fn is_touching(&self) -> bool {
        as_printed(self.gap, 2) <= self.rules.hold_within_cm
    }

    /// The palm lies on it. Skin can also hold with the fingers alone, as when it pinches a magazine.
    pub fn is_holding(&self) -> bool {
        let in_palm = self.facing > 0.0 && as_printed(self.palm_gap, 2) <= self.rules.palm_within_cm;
        let in_fingers = || {
            let pads = Digit::ALL.map(|digit| self.digit_contact(digit).is_some_and(|probe| probe.on_pad));
            self.is_grasping() || self.facing > 0.0 && pads.iter().filter(|&&touches| touches).count() >= 3
        };
        self.is_touching() && (self.is_rigid || in_palm || self.rules.body == Body::Skin && in_fingers())
    }

    /// The deepest place where the pad side, or the back, is in the weapon.
    pub fn deepest(&self, on_pad: bool) -> Option<&Probe> {
        let sunk = self
            .probes
            .iter()
            .filter(|p| p.gap < 0.0 && p.on_pad == on_pad && p.against != Against::OtherHand);
        least_by(sunk, |probe| probe.gap)
    }

    pub fn depth(&self, on_pad: bool) -> f32 {
        self.deepest(on_pad).map_or(0.0, |probe| as_printed(-probe.gap, 2))
    }

    /// Where a digit's outer bones come nearest, if they touch.
    pub fn digit_contact(&self, digit: Digit) -> Option<&Probe> {
        let outer = self
            .probes
            .iter()
            .filter(|probe| matches!(probe.segment.limb, Limb::Phalanx(own, 1..) if own == digit));
        least_by(outer, |probe| probe.gap).filter(|probe| probe.gap <= self.rules.contact_cm)
    }

    /// The names of the digits that touch, in alphabetical order.
    pub fn digits_touching(&self) -> Vec<&'static str> {
        let touching = Digit::ALL.into_iter().filter(|&digit| self.digit_contact(digit).is_some());
        let mut names: Vec<_> = touching.map(Digit::name).collect();
        names.sort_unstable();
        names
    }

    /// The widest angle between the thumb's push and a finger's.
    pub fn opposition(&self) -> Option<f32> {
        let thumb = self.digit_contact(Digit::Thumb)?;
        let fingers = Digit::ALL[1..].iter().filter_map(|&finger| self.digit_contact(finger));
        most_by(fingers.map(|finger| angle(thumb.outward, finger.outward)), |&degrees| degrees)
    }

    /// Thumb and a finger push against each other within their friction cones.
    pub fn is_grasping(&self) -> bool {
        self.opposition()
            .is_some_and(|degrees| degrees >= 180.0 - 2.0 * self.rules.friction.atan().to_degrees())
    }

    pub fn faults(&self) -> Vec<String> {
        let (rules, palm, back) = (&self.rules, self.depth(true), self.depth(false));
        let turned_away = self.is_touching() && self.facing <= 0.0 && !self.is_holding();
        let faults = [
            turned_away.then(|| "touches the weapon with the palm turned away".to_string()),
            (rules.hold && !self.is_holding())
                .then(|| format!("is not holding: the palm is {:.2} cm from the weapon", self.palm_gap)),
            (rules.grasp && !self.is_grasping())
                .then(|| "is not grasping: no finger pushes against the thumb".to_string()),
            (palm > rules.palm_max_cm).then(|| {
                format!("has its palm side {palm} cm in the weapon (limit {} cm)", rules.palm_max_cm)
            }),
            (back > rules.back_max_cm)
                .then(|| format!("has its back {back} cm in the weapon (limit {} cm)", rules.back_max_cm)),
        ];
        faults.into_iter().flatten().map(|fault| format!("hand {fault}")).collect()
    }
}

/// How far the fingers' joints are from the weapon, summed. Of two hands on a pistol, the outer is the further.
pub fn remoteness(posed: &Posed, side: Side) -> f32 {
    let joints = posed.joints[side].fingers().flat_map(|finger| &finger.points[1..]);
    joints.filter_map(|&joint| posed.weapon().touch(joint, f32::INFINITY)).map(|touch| touch.distance).sum()
}

/// The other hand's side, if it is near enough to be touched.
fn other_hand_near(posed: &Posed, side: Side) -> Option<Side> {
    const NEAR_CM: f32 = 20.0;
    let centre = posed.joints.get(side)?.palm_centre();
    posed.other(side).filter(|&other| posed.joints[other].palm_centre().distance(centre) < NEAR_CM)
}

/// Where the palm's gap is measured from: its face, not its edges, and not the wrist.
pub fn palm_points(posed: &Posed, side: Side, body: Body) -> Vec<Vec3> {
    let hand = &posed.joints[side];
    let (centre, normal) = (hand.palm_centre(), hand.palm_normal());
    if body == Body::Capsules {
        return vec![centre + normal * capsule_radius(Limb::Palm).unwrap_or_default()];
    }
    let (length, along) = (hand.wrist.distance(hand.middle_knuckle()), hand.hand_direction());
    let of_palm = posed.skin(side).labelled().filter(|(segment, _)| segment.limb == Limb::Palm);
    let is_on_face =
        |point: &Vec3| (point - centre).dot(normal) > 0.0 && (point - centre).dot(along) > -0.35 * length;
    of_palm.map(|(_, point)| point).filter(is_on_face).chain([centre + normal]).collect()
}

/// The probes, the palm's gap, and how the palm faces.
type Survey = (Vec<Probe>, f32, f32);
const OUT_OF_REACH: Survey = (Vec::new(), f32::INFINITY, 0.0);

fn by_capsules(posed: &Posed, side: Side, rules: &GripRules, furthest: f32) -> Survey {
    const STEP_CM: f32 = 0.3;
    let (hand, weapon) = (&posed.joints[side], posed.weapon());
    let (mut probes, mut least_gap) = (Vec::new(), furthest);
    for segment in Segments::hand(side).iter() {
        let (Some([from, to]), Some(radius)) = (hand.axis(segment.limb), capsule_radius(segment.limb)) else {
            continue;
        };
        let probe = |point: Vec3, Contact { touch, part }: Contact| {
            let outward = touch.outward(point);
            let on_pad = is_on_pad(hand, segment.limb, point - outward * radius);
            Probe {
                segment,
                gap: touch.distance - radius,
                surface_point: touch.point,
                outward,
                on_pad,
                against: Against::Weapon(part),
            }
        };
        let ceiling = least_gap.max(rules.contact_cm).max(0.0) + radius + 0.01;
        let lowest = weapon.contact_along([from, to], ceiling);
        let Some(nearest) = lowest.map(|(point, contact)| probe(point, contact)) else { continue };
        least_gap = least_gap.min(nearest.gap);
        probes.push(nearest);
        if nearest.gap < 0.0 {
            // The other side of the segment may be in the weapon too.
            let steps = (from.distance(to) / STEP_CM).clamp(2.0, 200.0) as u32;
            let samples = (0..=steps).map(|step| from.lerp(to, step as f32 / steps as f32));
            probes.extend(samples.filter_map(|point| Some(probe(point, weapon.contact(point, radius)?))));
        }
    }
    if probes.is_empty() {
        return OUT_OF_REACH;
    }
    let (centre, normal) = (hand.palm_centre(), hand.palm_normal());
    let palm = palm_points(posed, side, Body::Capsules)[0];
    let palm_gap = weapon.touch(palm, furthest).map_or(f32::INFINITY, |touch| touch.distance);
    (
        probes,
        palm_gap,
        weapon.touch(centre, f32::INFINITY).map_or(0.0, |touch| normal.dot(unit(touch.point - centre))),
    )
}

fn by_skin(posed: &Posed, side: Side, rules: &GripRules, furthest: f32) -> Survey {
    let (hand, weapon) = (&posed.joints[side], posed.weapon());
    let (centre, normal) = (hand.palm_centre(), hand.palm_normal());
    let other_hand = other_hand_near(posed, side).map(|other| posed.skin(other).volume());
    let probe = |segment: Segment, point: Vec3, reach: f32| {
        let on_pad = LazyCell::new(|| is_on_pad(hand, segment.limb, point));
        let on_weapon =
            weapon.contact_under(point, reach).map(|contact| (contact.touch, Against::Weapon(contact.part)));
        let reach = on_weapon.map_or(reach, |(touch, _)| touch.distance);
        let on_hand =
            other_hand.filter(|_| reach > 0.0 && *on_pad).and_then(|other| other.touch(point, reach));
        let (touch, against) = on_hand.map(|touch| (touch, Against::OtherHand)).or(on_weapon)?;
        Some(Probe {
            segment,
            gap: touch.distance,
            surface_point: touch.point,
            outward: touch.outward(point),
            on_pad: *on_pad,
            against,
        })
    };
    let skin = || posed.skin(side).labelled().filter(|(segment, _)| segment.is_hand());
    // A verdict needs only what touches, or else the one nearest point.
    let listed =
        if furthest.is_finite() { rules.contact_cm } else { rules.hold_within_cm.max(rules.contact_cm) };
    let near = listed.max(0.0) + 0.01;
    // Each point that may touch, with the least that its gap can be and what it is likely to be against.
    let mut candidates: Vec<(f32, Option<Against>, Segment, Vec3)> = Vec::new();
    let mut pieces = Vec::new();
    for patch in posed.skin(side).patches().filter(|patch| patch.segment.is_hand()) {
        let (centre, reach) = (patch.centre(), patch.radius() + near);
        let to_hand = other_hand.and_then(|other| other.touch(centre, reach));
        pieces.clear();
        pieces.extend(weapon.pieces.iter().filter(|piece| piece.least_distance(centre, reach) < reach));
        if to_hand.is_none() && pieces.is_empty() {
            continue;
        }
        candidates.extend(patch.points().filter_map(|point| {
            let to_hand =
                to_hand.map(|touch| touch.distance - point.distance(centre)).filter(|&cm| cm <= near);
            match (PlacedWeapon::estimate_among(pieces.iter().copied(), point, near), to_hand) {
                (Some((least, part)), None) => {
                    Some((least, Some(Against::Weapon(part)), patch.segment, point))
                }
                (None, Some(least)) => Some((least, Some(Against::OtherHand), patch.segment, point)),
                (both, _) => both.map(|(least, _)| (least, None, patch.segment, point)),
            }
        }));
    }
    let mut probes: Vec<Probe> = Vec::new();
    if furthest.is_finite() {
        // Of those alike, only the deepest counts.
        candidates.sort_unstable_by(|a, b| a.2.cmp(&b.2).then(a.0.total_cmp(&b.0)));
    }
    for (least, against, segment, point) in candidates {
        let on_pad = LazyCell::new(|| is_on_pad(hand, segment.limb, point));
        let mut own = probes.iter().rev().take_while(|other| other.segment == segment);
        let beats =
            |other: &Probe| other.gap <= least && Some(other.against) == against && other.on_pad == *on_pad;
        if !(furthest.is_finite() && own.any(beats)) {
            probes.extend(probe(segment, point, near));
        }
    }

    let nearest_of = |points: &mut dyn Iterator<Item = (Segment, Vec3)>| {
        points.fold(None, |best: Option<Probe>, (segment, point)| {
            let reach = best.map_or(furthest, |best| best.gap);
            probe(segment, point, reach).filter(|probe| probe.gap < reach).or(best)
        })
    };
    if probes.is_empty() {
        let Some(nearest) = nearest_of(&mut skin()) else { return OUT_OF_REACH };
        probes.push(nearest);
    }
    let palm = Segment { side, limb: Limb::Palm };
    let mut face = palm_points(posed, side, Body::Skin).into_iter().map(|point| (palm, point));
    let palm_gap = nearest_of(&mut face).map_or(f32::INFINITY, |p| p.gap);
    let facing =
        probe(palm, centre + normal * 0.1, f32::INFINITY).map_or(0.0, |probe| -normal.dot(probe.outward));
    (probes, palm_gap, facing)
}
