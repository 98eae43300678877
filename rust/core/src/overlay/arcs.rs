//! A protractor on each joint that is near or past a limit.

use super::Overlay;
use crate::math::{square_to, unit};
use crate::measure::anatomy::{Bounded, Breach, Rule, ThumbPlane};
use crate::model::{Digit, Joints, Limb};
use glam::Vec3;

/// A joint is near its limit from this share of it.
const NEAR: f32 = 0.9;
const LEAST_ARC_DEG: f32 = 25.0;
const STEP_DEG: f32 = 6.0;

/// The plane that a rule's angle is measured in.
struct Dial {
    centre: Vec3,
    /// Along the bone, as long as the dial's radius.
    hand: Vec3,
    /// The way that the bone goes as the angle grows.
    rising: Vec3,
}

impl Dial {
    fn of(joints: &Joints, thumb_plane: ThumbPlane, rule: Rule) -> Option<Self> {
        let (forearm, hand) = (joints.forearm_direction(), joints.hand_direction());
        let (across, normal) = (joints.across(), joints.palm_normal());
        let palm = joints.wrist.distance(joints.middle_knuckle());
        let dial = |centre: Vec3, hand: Vec3, rising: Vec3| {
            Some(Self { centre, hand, rising: square_to(rising, unit(hand)) * hand.length() })
        };
        let on_digit = |digit: Digit, joint: usize, rising: &dyn Fn([Vec3; 2]) -> Vec3| {
            let axis @ [from, to] = joints.axis(Limb::Phalanx(digit, joint as u8))?;
            dial(from, unit(to - from) * palm * 0.25, rising(axis))
        };
        let closing = |joint: usize| {
            joints.digits[Digit::Thumb as usize]
                .map_or(normal, |thumb| thumb_plane.closing(joints, &thumb, joint))
        };
        match rule {
            Rule::ElbowHeight => None,
            Rule::ElbowBend => dial(joints.elbow, forearm * palm, joints.shoulder - joints.elbow),
            Rule::WristBend => dial(joints.wrist, hand * palm * 0.7, -forearm),
            Rule::WristFlexion => dial(joints.wrist, hand * palm * 0.5, normal),
            Rule::WristDeviation => dial(joints.wrist, hand * palm * 0.5, across),
            Rule::ForearmRotation | Rule::WristTwist | Rule::ForearmLink(_) => {
                let along = if rule == Rule::ForearmRotation { 0.6 } else { 0.85 };
                let thumbward = square_to(across, forearm) * palm * 0.55;
                let rising = forearm.cross(thumbward) * joints.side.sign();
                dial(joints.elbow.lerp(joints.wrist, along), thumbward, rising)
            }
            Rule::Curl(Digit::Thumb, joint) => on_digit(Digit::Thumb, joint, &|_| closing(joint)),
            Rule::Curl(digit, joint) => on_digit(digit, joint, &|axis| joints.pad_normal(axis)),
            Rule::Sideways(Digit::Thumb, joint) => {
                on_digit(Digit::Thumb, joint, &|[from, to]| (to - from).cross(closing(joint)))
            }
            Rule::Sideways(digit, joint) => on_digit(digit, joint, &|_| across),
            Rule::ThumbSpread => on_digit(Digit::Thumb, 0, &|_| joints.wrist - joints.outer_knuckles()[0]),
            Rule::ThumbBehindPalm => on_digit(Digit::Thumb, 0, &|_| normal),
        }
    }

    /// Points of the rim, between two angles counted from the bone.
    fn rim(&self, from: f32, to: f32) -> Vec<Vec3> {
        let steps = ((to - from).abs() / STEP_DEG).ceil().max(1.0);
        let point = |step: u32| {
            let (sine, cosine) = (from + (to - from) * step as f32 / steps).to_radians().sin_cos();
            self.centre + self.hand * cosine + self.rising * sine
        };
        (0..=steps as u32).map(point).collect()
    }
}

pub fn add(
    overlay: &mut Overlay,
    joints: &Joints,
    thumb_plane: ThumbPlane,
    rules: &[Bounded],
    breaches: &[Breach],
) {
    let is_broken = |rule: Rule| breaches.iter().any(|breach| breach.rule == rule);
    for &Bounded { rule, value, least, most } in rules {
        let is_near = (most > 0.0 && value > NEAR * most) || (least < 0.0 && value < NEAR * least);
        // So narrow a range would draw only a needle.
        let is_near = is_near && value.abs() >= LEAST_ARC_DEG;
        // As in the findings, a wrist that is off the forearm's line has that one fault.
        let is_told = matches!(rule, Rule::WristFlexion | Rule::WristDeviation) && is_broken(Rule::WristBend);
        let Some(dial) =
            Dial::of(joints, thumb_plane, rule).filter(|_| (is_near || is_broken(rule)) && !is_told)
        else {
            continue;
        };
        let allowed = value.min(most).max(least) - value;
        let outline = [vec![dial.centre], dial.rim(-value, allowed), vec![dial.centre]].concat();
        overlay.arcs.extend(outline.windows(2).flatten());
        if is_broken(rule) {
            let rim = dial.rim(allowed, 0.0);
            overlay.wedges.extend(rim.windows(2).flat_map(|edge| [dial.centre, edge[0], edge[1]]));
            overlay.angles.push((rim[rim.len() / 2], value.abs()));
        }
    }
}
