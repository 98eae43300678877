//! The solver's own constraints, which keep the performance: contacts, reach, and fingers and arms that stay apart.

use crate::contacts::TOUCHING_CM;
use crate::math::{least_by, share_along, unit};
use crate::measure::clearance::{Gap, Obstacle, least_gap, nearest_gap};
use crate::model::{Digit, Joints, Limb, Segment, Segments, Side};
use crate::posing::{Gradient, Group, Linearised, SHIFT, SWING};
use crate::rules::{Constraint, Goal, Key, Scope, Unit};
use glam::Vec3;
use parry3d::query::details::closest_points_segment_segment_with_locations_nD as closest_points;

/// Skin that has touched a surface still does at this distance.
const TOUCH_CM: f32 = 0.35;
pub const APART: &str = "apart";
pub const BURIED: &str = "buried";
pub const CONTACT: &str = "contact";
pub const CROWDING: &str = "crowding";
pub const REACH: &str = "reach";

/// How far the user lets things move.
#[derive(Debug, Clone, Copy, Default)]
pub struct Allowances {
    pub swing_deg: f32,
    pub shoulder_cm: f32,
    pub gun_cm: f32,
}

/// The gap under each of these segments, which must go on touching.
pub fn contacts(at: &Linearised, segments: Segments, minds_other_hand: bool) -> Vec<Constraint> {
    /// A hand that has moved this far draws its fingertips into what they are wrapped round.
    const LIFTED_CM: f32 = 0.9;
    let mut all = gaps_under(at, CONTACT, segments, minds_other_hand, |_| true);
    let is_sunk = |Constraint { key: Key { segment, .. }, value, .. }: &&Constraint| {
        let is_lifted = at.correction.shift(Group::Wrist(segment.side)).length() > LIFTED_CM;
        is_lifted && segment.limb > Limb::Palm && *value < 0.0
    };
    let sunk = Vec::from_iter(all.iter().filter(is_sunk).filter_map(|each| unburied(at, each.key.segment)));
    all.extend(sunk);
    all
}

/// How far a fingertip's nearest vertex is from the surface, so that one that presses still lies on a prop and not in it.
pub fn unburied(at: &Linearised, segment: Segment) -> Option<Constraint> {
    let gap = nearest_gap(at.posed, segment, TOUCH_CM / 3.0, 4.0 * TOUCH_CM)?;
    let gradient = at.row().into_gap(&Gap { outward: -gap.outward * gap.cm.signum(), ..gap }).gradient();
    let key = Key { rule: BURIED, segment, variant: 0 };
    Some(Constraint { key, value: gap.cm.abs(), limit: TOUCH_CM, unit: Unit::Cm, gradient })
}

/// Brings a segment to the props' surface.
pub fn touching(segment: Segment) -> Goal<'static> {
    const RULE: &str = "touch";
    let own = Segments::from_iter([segment]);
    Goal::new(own, |each| (each.key.rule == RULE).then_some(TOUCHING_CM))
        .measuring(move |at, scope| gaps_under(at, RULE, own & scope.segments, false, |_| true))
}

/// The gap under each of these segments, as far as its points `count`.
pub fn gaps_under(
    at: &Linearised,
    rule: &'static str,
    segments: Segments,
    minds_other_hand: bool,
    counts: fn(&Gap) -> bool,
) -> Vec<Constraint> {
    const REACH_CM: f32 = 4.0;
    let obstacles = &[Obstacle::Props, Obstacle::OtherArm][..1 + usize::from(minds_other_hand)];
    let of_segment = |segment| {
        // A near look is much quicker, and mostly finds it.
        let gap = [TOUCH_CM, REACH_CM]
            .into_iter()
            .find_map(|reach| least_gap(at.posed, segment, obstacles, reach, counts))?;
        let gradient = at.row().into_gap(&Gap { outward: -gap.outward, ..gap }).gradient();
        let limit = if rule == CONTACT { TOUCH_CM } else { REACH_CM };
        Some(Constraint {
            key: Key { rule, segment, variant: 0 },
            value: gap.cm,
            limit,
            unit: Unit::Cm,
            gradient,
        })
    };
    segments.iter().filter_map(of_segment).collect()
}

/// How much nearer each outer bone is to the neighbouring digit's than two fingers side by side can be.
pub fn crowding(at: &Linearised, Scope { side, segments }: Scope) -> Vec<Constraint> {
    const NEAR_CM: f32 = 1.2;
    let (hand, arm) = (&at.posed.joints[side], &at.posed.rig.arms[side]);
    let [first, last] = hand.outer_knuckles();
    let spacing =
        (0.75 * first.distance(last) / hand.fingers().count().saturating_sub(1).max(1) as f32).min(1.6);
    let bones = |digit: Digit| (1..3).map(move |bone| Limb::Phalanx(digit, bone));
    let digits = Vec::from_iter(hand.digits().map(|digit| digit.digit));
    let pairs = digits
        .windows(2)
        .flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]])
        .flat_map(|pair| bones(pair[0]).flat_map(move |a| bones(pair[1]).map(move |b| (a, b))));
    let of_pair = |(index, (a, b)): (usize, (Limb, Limb))| {
        let ([from, to], [start, end]) = (hand.axis(a)?, hand.axis(b)?);
        let (on_a, on_b) = closest_points((&from, &to), (&start, &end));
        let (on_a, on_b) = (
            from.lerp(to, on_a.barycentric_coordinates()[1]),
            start.lerp(end, on_b.barycentric_coordinates()[1]),
        );
        let (value, toward) =
            (Some(spacing - on_a.distance(on_b)).filter(|&cm| cm > -NEAR_CM)?, unit(on_b - on_a));
        let gradient = at
            .row()
            .on_node(arm.bone_of(a)?, on_a, toward)
            .on_node(arm.bone_of(b)?, on_b, -toward)
            .gradient();
        Some(Constraint {
            key: Key::new(CROWDING, side, a, index as u8),
            value,
            limit: 0.0,
            unit: Unit::Cm,
            gradient,
        })
    };
    pairs
        .enumerate()
        .filter(|(_, (limb, _))| segments.contains(Segment { side, limb: *limb }))
        .filter_map(of_pair)
        .collect()
}

/// How much nearer a few places along an arm are to the other arm's axis than two arms side by side can be. Skin
/// tells of the other arm only when it is near, and of no one way out when it is deep.
pub fn apart(at: &Linearised, side: Side) -> Vec<Constraint> {
    const SIDE_BY_SIDE_CM: f32 = 7.0;
    const NEAR_CM: f32 = 8.0;
    const PLACES: [(Limb, f32); 5] = [
        (Limb::UpperArm, 0.0),
        (Limb::UpperArm, 0.5),
        (Limb::Forearm, 0.0),
        (Limb::Forearm, 0.33),
        (Limb::Forearm, 0.66),
    ];
    let (posed, arms) = (at.posed, &at.posed.rig.arms);
    let constraint = |(place, (limb, share)): (u8, (Limb, f32))| {
        let (point, other) =
            (posed.joints[side].axis(limb).map(|[from, to]| from.lerp(to, share))?, posed.other(side)?);
        let nearest_on = |limb: Limb| {
            let [from, to] = posed.joints[other].axis(limb)?;
            Some((arms[other].bone_of(limb)?, from.lerp(to, share_along(point, from, to))))
        };
        let on_other = [Limb::UpperArm, Limb::Forearm].into_iter().filter_map(nearest_on);
        let (other_bone, nearest) = least_by(on_other, |(_, nearest)| nearest.distance(point))?;
        let (value, toward) = (
            Some(SIDE_BY_SIDE_CM - nearest.distance(point)).filter(|&cm| cm > -NEAR_CM)?,
            unit(nearest - point),
        );
        let gradient = at
            .row()
            .on_node(arms[side].bone_of(limb)?, point, toward)
            .on_node(other_bone, nearest, -toward)
            .gradient();
        Some(Constraint {
            key: Key::new(APART, side, limb, place),
            value,
            limit: 0.0,
            unit: Unit::Cm,
            gradient,
        })
    };
    (0..).zip(PLACES).filter_map(constraint).collect()
}

impl Allowances {
    /// An arm does not stretch. Nor does a slide make it straight, where no small step can tell which way it bends.
    pub fn reach(&self, at: &Linearised, side: Side) -> Option<Constraint> {
        /// This share of its length leaves an elbow bent by 16°.
        const SLACK: f32 = 0.01;
        let (arm, Joints { shoulder, wrist, .. }) = (&at.posed.rig.arms[side], at.posed.joints[side]);
        let (out, length) = (unit(wrist - shoulder), at.base.reach(side));
        let gradient = at.row().on_node(arm.hand, wrist, out).on_node(arm.upper?, shoulder, -out).gradient();
        let (key, value) = (Key::new(REACH, side, Limb::Forearm, 0), wrist.distance(shoulder) - length);
        let limit = if self.shoulder_cm > 0.0 { -SLACK * length } else { 0.0 };
        Some(Constraint { key, value, limit, unit: Unit::Cm, gradient })
    }

    /// Each is named by the option that widens it. First guesses have slid the shoulder by `slid_cm`.
    pub fn constraints(&self, at: &Linearised, side: Side, slid_cm: f32) -> Vec<Constraint> {
        let constraint = |option, value, limit, unit, gradient: Gradient| Constraint {
            key: Key::new(option, side, Limb::UpperArm, 0),
            value,
            limit,
            unit,
            gradient,
        };
        let length = |option, group: Group, spent_cm: f32, limit| {
            let shift: Vec3 = at.correction.shift(group);
            let gradient = SHIFT.map(|axis| (group.dof(axis), unit(shift)[axis])).collect();
            constraint(option, spent_cm + shift.length(), limit, Unit::Cm, gradient)
        };
        let swing = at.correction.of(Group::Arm(side))[SWING];
        let of_swing = [(Group::Arm(side).dof(SWING), swing.signum())].into();
        vec![
            length("shoulder_cm", Group::Arm(side), slid_cm, self.shoulder_cm),
            length("gun_cm", Group::Props, 0.0, self.gun_cm),
            constraint("max_swing_deg", swing.abs(), self.swing_deg, Unit::Degrees, of_swing),
        ]
    }

    /// Brings a block's numbers within them. A curve stays between its knots, so it is then within them too.
    pub fn clamp(&self, group: Group, spent_cm: f32, values: &mut [f32]) {
        let most = match group {
            Group::Arm(_) => self.shoulder_cm,
            Group::Props => self.gun_cm,
            _ => return,
        };
        Vec3::from_slice(values).clamp_length_max((most - spent_cm).max(0.0)).write_to_slice(values);
        values[SWING] = values[SWING].clamp(-self.swing_deg, self.swing_deg);
    }
}
