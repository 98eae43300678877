//! The costs that depend on joints alone: limits, natural curls, and staying near the animator's pose.

use super::fit::Fit;
use crate::math::{asin_deg, square_to, twist_deg, unit};
use crate::measure::anatomy::{Anatomy, Rule};
use crate::model::{Digit, Joints, Posed, Side};
use glam::Quat;
use parry3d::query::details::closest_points_segment_segment_with_locations_nD;

/// Digits are kept this many degrees inside their limits.
const MARGIN_DEG: f32 = 2.5;
/// A finger's end joint curls about this share of its middle joint, as one tendon pulls both.
const COUPLING: f32 = 0.65;

/// The range that an arm's rule has in this fit.
pub struct Allowance {
    rule: Rule,
    least: f32,
    most: f32,
    now: f32,
}

/// The arm's rules, a little tightened.
pub fn limits(posed: &Posed, side: Side) -> Vec<Allowance> {
    let rules = Anatomy::measure(posed, side, false).bounded(&posed.rig.limits).into_iter();
    rules
        .map(|b| Allowance { rule: b.rule, least: b.least + 1.5, most: b.most - 1.5, now: b.value })
        .collect()
}

/// The same, widened to take in the present pose.
pub fn allowances(posed: &Posed, side: Side) -> Vec<Allowance> {
    let widened = |a: Allowance| Allowance { least: a.least.min(a.now), most: a.most.max(a.now), ..a };
    limits(posed, side).into_iter().map(widened).collect()
}

/// The turn of the thumb's first bone against the hand, since rest.
pub fn thumb_turn(posed: &Posed, side: Side) -> Quat {
    let (skeleton, arm) = (&posed.rig.skeleton, &posed.rig.arms[side]);
    skeleton.turn(posed.pose, arm.hand).conjugate() * skeleton.turn(posed.pose, arm.digits[0].joints[0])
}

/// Always as many, and in the same order, so that two poses' lists can be compared.
pub fn residuals(fit: &Fit, posed: &Posed, stiffness: f32) -> Vec<f32> {
    let (anatomy, hand) = (Anatomy::measure(posed, fit.side, true), &posed.joints[fit.side]);
    let rules = anatomy.bounded(&posed.rig.limits);
    let beyond = |value: f32, least: f32, most: f32| value - value.min(most).max(least);
    let mut all = Vec::with_capacity(160);
    for allowed in &fit.arm_allowances {
        let value = rules.iter().find(|bounded| bounded.rule == allowed.rule).map(|bounded| bounded.value);
        all.push(value.map_or(0.0, |value| 0.03 * stiffness * beyond(value, allowed.least, allowed.most)));
    }
    for bounded in rules.iter().filter(|bounded| bounded.rule.digit().is_some()) {
        all.push(
            0.06 * stiffness * beyond(bounded.value, bounded.least + MARGIN_DEG, bounded.most - MARGIN_DEG),
        );
    }
    for finger in anatomy.digits.iter().filter(|digit| digit.digit != Digit::Thumb) {
        let curls: Vec<f32> = finger.joints().map(|(_, angles)| angles.curl).collect();
        if let [_, middle, end] = curls[..] {
            all.push(0.012 * (end - COUPLING * middle));
        }
    }
    // The outer joints are hinges. The rule for an end joint jumps as the finger straightens, and this does not.
    for finger in hand.fingers() {
        let hinge = square_to(hand.across(), finger.direction(0));
        let aside = |bone: usize| asin_deg(finger.direction(bone).dot(hinge));
        all.extend((1..finger.bones).map(|bone| 0.02 * bone as f32 * (aside(bone) - aside(bone - 1))));
    }
    all.extend(crowding(hand, &fit.original).map(|cm| 0.5 * stiffness * cm));

    // No rule limits the thumb's roll, but it wrings the ball of the hand.
    let (rest, thumb) = (&posed.rig.skeleton.neutral, &posed.rig.arms[fit.side].digits[0].joints);
    let since = fit.thumb_turn.conjugate() * thumb_turn(posed, fit.side);
    all.push(0.025 * twist_deg(since, unit(rest.at(thumb[1]) - rest.at(thumb[0]))));
    all.extend(((hand.elbow - fit.original.elbow) * 0.05).to_array());
    all.extend(((hand.wrist - fit.original.wrist) * fit.wrist_firmness).to_array());
    for (digit, original) in hand.digits().zip(fit.original.digits()) {
        all.extend(
            digit
                .points
                .iter()
                .zip(original.points)
                .flat_map(|(now, before)| ((*now - before) * 0.12).to_array()),
        );
    }
    all
}

/// How much nearer each bone is to the neighbouring digit's than two fingers side by side can be.
fn crowding(hand: &Joints, original: &Joints) -> impl Iterator<Item = f32> {
    let [index, pinky] = original.outer_knuckles();
    let spacing = 0.8 * index.distance(pinky) / (original.fingers().count() - 1) as f32;
    let bones = |hand: &Joints, digit: usize| {
        let digit = hand.digits().nth(digit).copied();
        digit
            .into_iter()
            .flat_map(|digit| (1..digit.bones).map(move |bone| [digit.points[bone], digit.points[bone + 1]]))
    };
    let gaps = |hand: &Joints| -> Vec<f32> {
        let pairs = (1..hand.digits().count()).flat_map(|digit| {
            bones(hand, digit - 1).flat_map(move |a| bones(hand, digit).map(move |b| (a, b)))
        });
        pairs.map(|(a, b)| gap(a, b)).collect()
    };
    gaps(hand).into_iter().zip(gaps(original)).map(move |(now, before)| (spacing.min(before) - now).max(0.0))
}

fn gap([a, b]: [glam::Vec3; 2], [c, d]: [glam::Vec3; 2]) -> f32 {
    let (first, second) = closest_points_segment_segment_with_locations_nD((&a, &b), (&c, &d));
    a.lerp(b, first.barycentric_coordinates()[1]).distance(c.lerp(d, second.barycentric_coordinates()[1]))
}
