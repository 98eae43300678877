//! No joint is outside its limits.

mod excursion;
mod following;

use super::*;
use crate::contacts::Touching;
use crate::measure::anatomy::{
    Anatomy, Bounded, Breach, LinkEnd, Rule as Joint, ThumbPlane, forearm_rotation,
};
use crate::measure::timeline::{Grain, Moment};
use crate::model::{
    Arm, Digit, Joints, Limb, NO_BARREL, NO_WEAPON, Posed, Rig, Segment, Segments, Side, Sides,
};
use crate::posing::{Gradient, Group, Linearised};
use glam::Vec3;
use serde::Deserialize;

pub const RULE: Rule = Rule {
    check: Some((&["anatomy"], parser::<AnatomyCheck>)),
    at_moment: Some(faults),
    constraints: Some(|at, scope| angles_in(at, scope, ThumbPlane::Fixed)),
    skips,
    ..Rule::NONE
};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AnatomyCheck {
    side: Sides,
    fingers: bool,
}

impl Default for AnatomyCheck {
    fn default() -> Self {
        Self { side: Sides::BOTH, fingers: true }
    }
}

impl Keys for AnatomyCheck {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        Ok(Box::new(Self { side: rig.require_sides(self.side)?, ..*self }))
    }
}

impl Check for AnatomyCheck {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let breaches = |side| Anatomy::measure(posed, side, self.fingers).breaches(&posed.rig.limits).len();
        Reading::count((self.side & posed.shown).iter().map(breaches).sum())
    }

    fn goal(&self) -> Option<Goal<'static>> {
        let segments = Segments::of(self.side).filter(|segment| self.fingers || !segment.is_hand());
        Some(Goal::new(segments, |each| is_joint_rule(each.key.rule).then_some(each.limit)))
    }
}

/// The limits that an arm breaks. A raised elbow is poor style only on an arm that works a gun: an archer's belongs there.
pub fn breaches(anatomy: &Anatomy, rig: &Rig, is_holding: impl Fn() -> bool) -> Vec<Breach> {
    let mut breaches = anatomy.breaches(&rig.limits);
    let has_gun = rig.weapon.as_ref().is_some_and(|weapon| weapon.barrel.is_some());
    breaches.retain(|breach| breach.rule != Joint::ElbowHeight || has_gun && is_holding());
    breaches
}

fn faults(inspection: &Inspection) -> Vec<Fault> {
    let of_arm = |side: Side| {
        let (posed, is_holding) = (inspection.posed, || Touching::of(inspection.posed, side).is_holding);
        let mut breaches = breaches(&Anatomy::judge(posed, side), posed.rig, is_holding);
        if inspection.moment.grain == Grain::Coarse
            && !breaches.is_empty()
            && adds_nothing(inspection, side, &breaches)
        {
            return Vec::new();
        }
        // A wrist that is off the forearm's line and out of its range too has one fault, with one cure.
        let is_off_line = breaches.iter().any(|breach| breach.rule == Joint::WristBend);
        let range =
            breaches.extract_if(.., |breach| is_off_line && breach.rule.name() == "wrist_range").next();
        let with_range =
            |breach: &Breach| fault(inspection, breach, range.filter(|_| breach.rule == Joint::WristBend));
        Vec::from_iter(breaches.iter().map(with_range))
    };
    inspection.posed.sides().filter(|_| inspection.moment.grain <= Grain::Coarse).flat_map(of_arm).collect()
}

/// Whether the frames on both sides of a moment have each of its breaches, and as badly.
fn adds_nothing(Inspection { survey, moment, .. }: &Inspection, side: Side, between: &[Breach]) -> bool {
    let Some(survey) = survey else { return false };
    let round = [moment.frame, moment.frame + 1].map(|frame| {
        let posed = survey.posed(frame);
        let own = posed.shown.0[side].then(|| Anatomy::judge(&posed, side).breaches(&posed.rig.limits));
        own.unwrap_or_default()
    });
    between.iter().all(|own| {
        let excesses =
            round.each_ref().map(|all| all.iter().find(|other| other.rule == own.rule).map(Breach::excess));
        matches!(excesses, [Some(a), Some(b)] if a.max(b) >= own.excess() && (a - b).abs() <= 1.0)
    })
}

/// 1 where a joint is so far past its limit that a player would notice. A matter of style never gets there.
fn excess(breach: &Breach) -> f32 {
    let (over, is_under) = (breach.excess(), breach.value < breach.limit);
    let style = |scale: f32| over / (over + scale);
    match breach.rule {
        Joint::ElbowHeight => style(8.0),
        Joint::ElbowBend if is_under => style(20.0),
        Joint::WristBend => style(30.0),
        // It is measured from the upper arm, which a player hardly sees.
        Joint::ForearmRotation => style(60.0),
        Joint::ElbowBend => over / 20.0,
        Joint::WristFlexion => over / 30.0,
        Joint::WristDeviation => over / 45.0,
        Joint::WristTwist => over / 50.0,
        Joint::ForearmLink(LinkEnd::Wrist) => over / 30.0,
        // Further up, the twist is spread over a long stretch of sleeve.
        Joint::ForearmLink(_) => over / 80.0,
        // The thumb's hinges have no fixed plane, so their angles are the least sure.
        rule if rule.digit() == Some(Digit::Thumb) => over / 50.0,
        // A knuckle's limit already allows for the supplest hands.
        Joint::Curl(_, 0) if is_under => over / 5.0,
        Joint::Curl(..) if is_under => over / 25.0,
        // A fingertip that curls too far is lost in the fist.
        Joint::Curl(_, 2) | Joint::Sideways(_, 2) => style(60.0),
        Joint::Curl(..) => over / 35.0,
        _ => over / 60.0,
    }
}

fn fault(inspection: &Inspection, breach: &Breach, also: Option<Breach>) -> Fault {
    let (posed, rig, side) = (inspection.posed, inspection.posed.rig, breach.side);
    let of = |limbs: [Limb; 2]| Segments::from_iter(limbs.map(|limb| Segment { side, limb }));
    let digit = |digit: Digit, joint: usize| {
        let part = BodyPart::digit(side, digit);
        (part.subject(), Limb::Phalanx(digit, joint as u8), part.segments())
    };
    let (subject, limb, segments) = match breach.rule {
        Joint::ElbowHeight | Joint::ElbowBend => {
            (format!("elbow_{side}"), Limb::Forearm, of([Limb::UpperArm, Limb::Forearm]))
        }
        Joint::ForearmRotation | Joint::ForearmLink(_) => {
            (format!("forearm_{side}"), Limb::Palm, of([Limb::Forearm, Limb::Palm]))
        }
        Joint::Curl(which, joint) | Joint::Sideways(which, joint) => digit(which, joint),
        Joint::ThumbSpread | Joint::ThumbBehindPalm => digit(Digit::Thumb, 0),
        _ => (format!("wrist_{side}"), Limb::Palm, of([Limb::Forearm, Limb::Palm])),
    };
    let node = rig.arms[side].bone_of(limb).unwrap_or(rig.arms[side].hand);
    let joint = posed.joints[side].axis(limb).map_or(posed.pose.at(node), |axis| axis[0]);
    let seen = inspection.first_seen(telling_points(&posed.joints[side], breach.rule, limb, joint), segments);
    // Near a right angle, the bend's parts can each read as more than the whole.
    let within_bend = |part: Breach| Breach { value: part.value.clamp(-breach.value, breach.value), ..part };
    let also = also.map(within_bend).filter(|part| part.value.abs() > part.limit.abs());
    let also_text = also.map(|also| also.text(rig).replacen("wrist is", " and", 1)).unwrap_or_default();
    Fault {
        check: "anatomy",
        rule: breach.rule.name(),
        side: Some(side),
        subject,
        seconds: inspection.moment.seconds,
        value: breach.value,
        limit: breach.limit,
        unit: if breach.rule == Joint::ElbowHeight { "cm" } else { "deg" },
        excess: excess(breach).max(also.as_ref().map_or(0.0, excess)),
        on_screen: seen.is_some(),
        what: format!("The {} {}{also_text}.", side.word(), breach.text(rig)),
        advice: advice(breach).to_string(),
        node,
        place: seen.unwrap_or(joint),
        segments,
        blame: if breach.rule.digit().is_some() { Blame::Hand } else { Blame::Arm },
        is_minor: breach.rule == Joint::ForearmRotation || breach.rule.digit().is_none() && seen.is_none(),
        goal: Some(goal),
        first_guess: breach.rule.digit().map(|_| (Precedence::Pose, excursion::bridge as _)),
        ..Fault::default()
    }
}

/// Where a fault of a joint shows: at the joint, and along what it bends or wrings.
fn telling_points(joints: &Joints, rule: Joint, limb: Limb, joint: Vec3) -> Vec<Vec3> {
    match (rule, limb) {
        (_, Limb::Phalanx(digit, first)) => {
            let bones = (first..3).filter_map(|bone| joints.axis(Limb::Phalanx(digit, bone)));
            bones.flat_map(|[from, to]| [from, from.midpoint(to)]).collect()
        }
        (Joint::ForearmLink(LinkEnd::Elbow), _) => vec![joints.elbow],
        (Joint::ForearmLink(_) | Joint::WristTwist, _) => vec![joint, joint.lerp(joints.elbow, 0.15)],
        _ => vec![joint],
    }
}

fn advice(breach: &Breach) -> &'static str {
    let is_under = breach.value < breach.limit;
    match breach.rule {
        Joint::ElbowHeight => "Swing the elbow down, or raise the shoulder.",
        Joint::ElbowBend if is_under => "Bring the shoulder closer to the hand.",
        Joint::ElbowBend => "Move the shoulder away from the hand.",
        Joint::WristBend | Joint::WristFlexion | Joint::WristDeviation => {
            "Swing the elbow or slide the shoulder until the forearm lines up with the hand."
        }
        Joint::ForearmRotation => "Swing the elbow round, or roll the hand back.",
        Joint::WristTwist => "Roll the forearm with the hand.",
        Joint::ForearmLink(_) => "Share the roll along the twist bones.",
        Joint::Curl(..) if is_under => "Curl the joint toward the palm.",
        Joint::Curl(..) => "Open the joint, and curl its neighbours instead.",
        Joint::Sideways(..) => "Turn the joint back into the plane that it curls in.",
        Joint::ThumbSpread => "Bring the thumb toward the index finger.",
        Joint::ThumbBehindPalm => "Bring the thumb round to the palm's side.",
    }
}

pub fn is_joint_rule(rule: &str) -> bool {
    rule == "forearm_twist" || NEEDS.iter().any(|(rules, ..)| rules.contains(&rule))
}

const THUMB_HINGE_RULES: [&str; 2] = ["thumb_curl", "thumb_sideways"];
/// Added to a key's variant, it tells a thumb's angle in its own plane from that in the fixed one.
const IN_OWN_PLANE: u8 = 2;

/// A fault of the wrist's line also stands for one of its range.
fn goal(&Fault { rule, segments, blame, .. }: &Fault) -> Goal<'static> {
    let segments = segments.filter(|segment| segment.is_hand() == (blame == Blame::Hand));
    if THUMB_HINGE_RULES.contains(&rule) {
        let is_meant = move |key: Key| key.rule == rule && key.variant >= IN_OWN_PLANE;
        return Goal::new(segments, move |each| is_meant(each.key).then_some(each.limit))
            .measuring(thumb_in_own_plane);
    }
    if rule == Joint::ForearmRotation.name() {
        let is_meant = move |key: Key| key.rule == rule && key.variant == HOWEVER_BENT;
        return Goal::new(segments, move |each| is_meant(each.key).then_some(each.limit))
            .measuring(|at, scope| Vec::from_iter(rotation_however_bent(at, scope)));
    }
    let is_meant = move |other: &str| other == rule || (rule, other) == ("wrist_bend", "wrist_range");
    Goal::new(segments, move |each| is_meant(each.key.rule).then_some(each.limit))
}

/// As a key's variant, it tells the goal's measure of a forearm's rotation from the rule's.
const HOWEVER_BENT: u8 = 1;

/// The rule passes a nearly straight arm. A goal that did so too would stop pulling as the arm straightens, and then let it
/// fall back.
pub fn rotation_however_bent(at: &Linearised, scope: Scope) -> Option<Constraint> {
    const LEAST_BEND_DEG: f32 = 5.0;
    let (side, allowed) = (scope.side, &at.posed.rig.limits.arm);
    let measure = |posed: &Posed| forearm_rotation(&posed.joints[side], LEAST_BEND_DEG);
    let degrees = measure(at.posed).filter(|_| !scope.is_hand())?;
    let limit = if degrees < 0.0 { allowed.pronation_deg } else { allowed.supination_deg };
    let limbs = movers_of_arm(side);
    let gradient =
        at.differences(&limbs, |posed| Vec::from_iter(measure(posed).map(f32::abs)), |_, _| true).pop()?;
    let key = Key::new(Joint::ForearmRotation.name(), side, Limb::Forearm, HOWEVER_BENT);
    Some(Constraint { key, value: degrees.abs(), limit, unit: Unit::Degrees, gradient })
}

fn thumb_in_own_plane(at: &Linearised, scope: Scope) -> Vec<Constraint> {
    let plane = ThumbPlane::likeliest(&at.posed.joints[scope.side], &at.posed.rig.limits);
    let mut all = angles_in(at, scope, plane);
    all.retain(|each| THUMB_HINGE_RULES.contains(&each.key.rule));
    all.iter_mut().for_each(|each| each.key.variant += IN_OWN_PLANE);
    all
}

/// The groups that an arm's angles change with.
fn movers_of_arm(side: Side) -> [Group; 3] {
    [Group::Arm(side), Group::Wrist(side), Group::Props]
}

/// Each angle against the nearer end of its range.
fn angles_in(at: &Linearised, scope: Scope, plane: ThumbPlane) -> Vec<Constraint> {
    const NEAR: f32 = 30.0;
    let (side, of_hand) = (scope.side, scope.is_hand());
    let measure = |posed: &Posed| {
        let mut all = Anatomy::in_plane(posed, side, of_hand, plane).bounded(&posed.rig.limits);
        ranges_at_allowed_bend(&mut all);
        Vec::from_iter(all.into_iter().filter(|each| each.rule.digit().is_some() == of_hand))
    };
    let (now, digits) = (measure(at.posed), Digit::ALL.map(|digit| Group::Digit(side, digit)));
    let limbs = movers_of_arm(side);
    let gradients = at.differences(
        if of_hand { &digits } else { &limbs },
        |posed| measure(posed).iter().map(|each| each.value).collect(),
        |index, group| now[index].rule.digit().is_none_or(|digit| group == Group::Digit(side, digit)),
    );
    let constraint = |(&Bounded { rule, value, least, most }, gradient): (&Bounded, &Gradient)| {
        let is_under = least - value > value - most;
        let (value, limit) = if is_under { (-value, -least) } else { (value, most) };
        let row = at.row().plus(gradient, if is_under { -1.0 } else { 1.0 });
        let (limb, which) = match rule {
            Joint::Curl(digit, joint) | Joint::Sideways(digit, joint) => {
                (Limb::Phalanx(digit, joint as u8), 0)
            }
            Joint::ThumbSpread => (Limb::Phalanx(Digit::Thumb, 0), 0),
            Joint::ThumbBehindPalm => (Limb::Phalanx(Digit::Thumb, 0), 1),
            Joint::WristDeviation | Joint::ForearmLink(LinkEnd::Wrist) => (Limb::Forearm, 1),
            Joint::ForearmLink(LinkEnd::TwistBone(bone)) => (Limb::Forearm, 2 + (bone % 100) as u8),
            _ => (Limb::Forearm, 0),
        };
        let unit = if rule == Joint::ElbowHeight { Unit::ElbowCm } else { Unit::Degrees };
        // A forearm that turns past 180° is no worse for reading as turned the other way.
        let end = u8::from(is_under && rule != Joint::ForearmRotation);
        let key = Key::new(rule.name(), side, limb, 2 * which + end);
        // A range that is as wide as the bend's own limit adds nothing to that, and would only bar the way round.
        let is_implied = rule.name() == "wrist_range" && limit >= at.posed.rig.limits.arm.wrist_max_deg;
        (value > limit - NEAR && !is_implied).then(|| Constraint {
            key,
            value,
            limit,
            unit,
            gradient: row.gradient(),
        })
    };
    now.iter().zip(&gradients).filter_map(constraint).collect()
}

/// Toward a right angle the parts of a wrist's bend swing wildly. So past the bend's own limit, they are those that it
/// would have at that limit, and tell only which way it is bent.
fn ranges_at_allowed_bend(all: &mut [Bounded]) {
    let is_past = |each: &&Bounded| each.rule == Joint::WristBend && each.value > each.most;
    let Some(&Bounded { value: bend, most, .. }) = all.iter().find(is_past) else { return };
    let tan = |degrees: f32| degrees.to_radians().tan();
    for part in all.iter_mut().filter(|each| each.rule.name() == "wrist_range") {
        part.value = ((tan(part.value) / tan(bend)).clamp(-1.0, 1.0) * tan(most)).atan().to_degrees();
    }
}

/// Rules, what an arm needs for them, and the words for that.
type Need = (&'static [&'static str], fn(&Arm) -> bool, &'static str);

const NEEDS: [Need; 5] = [
    (&["elbow_height", "elbow_bend", "forearm_rotation"], |arm| arm.upper.is_some(), "upper arm"),
    (&["wrist_bend", "wrist_range", "wrist_twist"], |arm| arm.above_wrist().is_some(), "wrist joint"),
    (&["finger_curl", "finger_sideways"], |arm| !arm.fingers().is_empty(), "finger bones"),
    (&["thumb_base", "thumb_curl", "thumb_sideways"], |arm| arm.thumb().is_some(), "thumb bones"),
    (
        &["wrist_range", "forearm_rotation", "finger_curl", "finger_sideways"],
        |arm| arm.palm.is_none_or(|palm| palm.has_thumb_side),
        "digit bones that tell the palm's side",
    ),
];

/// A rule that one arm lacks the bones for still runs on the other.
fn skips(rig: &Rig, skips: &mut Skips) {
    skips.add(rig.weapon.is_none(), &["elbow_height"], NO_WEAPON);
    skips.add(rig.weapon.as_ref().is_some_and(|own| own.barrel.is_none()), &["elbow_height"], NO_BARREL);
    for (rules, is_met, needed) in NEEDS {
        match Vec::from_iter(rig.arms.iter().filter(|arm| !is_met(arm)))[..] {
            [] => {}
            [arm] => skips.add(true, rules, &format!("The {} arm has no {needed}.", arm.side.word())),
            _ => skips.add(true, rules, &format!("The arms have no {needed}.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrist_that_is_bent_further_the_same_way_has_the_same_ranges() {
        let ranges = |bend: f32| {
            let (across, along) = bend.to_radians().sin_cos();
            let part = |share: f32| (share * across).atan2(along).to_degrees();
            let angles = [
                (Joint::WristBend, bend),
                (Joint::WristFlexion, part(0.8)),
                (Joint::WristDeviation, part(-0.6)),
            ];
            let mut all = angles.map(|(rule, value)| Bounded { rule, value, least: -30.0, most: 30.0 });
            ranges_at_allowed_bend(&mut all);
            [all[1].value, all[2].value]
        };
        for bend in [30.0, 31.0, 60.0, 89.0, 91.0, 140.0] {
            let [flexion, deviation] = ranges(bend);
            assert!((flexion - 24.79).abs() < 0.01 && (deviation + 19.11).abs() < 0.01, "{bend}");
        }
        assert!(ranges(20.0)[0] < 17.0);
    }
}
