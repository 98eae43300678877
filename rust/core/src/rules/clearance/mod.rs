//! The arms stay out of the weapon.

mod deepest;
mod looks;
mod shown;

pub use looks::is_plain;
pub use shown::{CUT, spot_depths, uncovering};

use self::deepest::{deepest, is_past_any_limit};
use self::looks::{Look, NEARLY_PLAIN, is_swallowed, looks};
use super::*;
use crate::math::{as_printed, least_by, mean, most_by, unit};
use crate::measure::Body;
use crate::measure::clearance::{Obstacle, Penetration, Penetrations, gaps, intrusions, worst_with_weapon};
use crate::measure::timeline::{Grain, Moment};
use crate::measure::view::{GIVE_CM, seen_clipping};
use crate::model::{Limb, NO_WEAPON, Names, Posed, Segments, Sides};
use crate::posing::Linearised;
use indexmap::IndexMap;
use serde::Deserialize;

pub const RULE: Rule = Rule {
    check: Some((&["clearance"], parser::<Given>)),
    at_moment: Some(faults),
    constraints: Some(bounds),
    skips: |rig, skips| skips.add(rig.weapon.is_none(), &["clearance"], NO_WEAPON),
    ..Rule::NONE
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    parts: Sides,
    ignore: Names,
    max_cm: f32,
    body: Body,
}

struct Clearance {
    segments: Segments,
    max_cm: f32,
    body: Body,
}

impl Keys for Given {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        let segments = select_segments(rig, self.body, self.parts, &self.ignore)?;
        Ok(Box::new(Clearance { segments, max_cm: self.max_cm, body: self.body.require(rig)? }))
    }
}

impl Check for Clearance {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading {
        Reading::at_most(
            worst_with_weapon(posed, self.body, self.segments & moment.moving),
            self.max_cm,
            2,
            2.0,
        )
    }

    fn grain(&self) -> Grain {
        Grain::Fine
    }

    fn goal(&self) -> Option<Goal<'static>> {
        Some(goal_of(self.body, self.max_cm, self.segments))
    }
}

pub const CLIPPING: &str = "clipping";
pub const CAPSULE: &str = "capsule";

/// Capsules are too rough a measure to change a grip by.
pub fn goal_of(body: Body, max_cm: f32, segments: Segments) -> Goal<'static> {
    match body {
        Body::Skin => {
            Goal::new(segments, move |each| (each.key.rule == CLIPPING).then_some(max_cm)).moving_hand()
        }
        Body::Capsules => Goal::within_limits(CAPSULE, segments)
            .measuring(move |at, scope| of_capsules(at, CAPSULE, segments & scope.segments, |_| max_cm)),
    }
}

/// Skin this near is watched, so that a step of the solver does not take it in.
pub fn watched_cm(scope: Scope) -> f32 {
    if scope.is_hand() { 0.35 } else { 2.0 }
}

fn bounds(at: &Linearised, scope: Scope) -> Vec<Constraint> {
    let (posed, side, segments) = (at.posed, scope.side, scope.segments);
    let limit = |on_pad: bool| if on_pad { PRESS_CM } else { GIVE_CM };
    if Body::of(posed.rig) == Body::Capsules {
        return of_capsules(at, CLIPPING, segments, limit);
    }
    let mut all = gaps(posed, side, segments, Obstacle::Props, watched_cm(scope));
    all.extend(intrusions(posed, side, segments, GIVE_CM / 4.0, [GIVE_CM, PRESS_CM]));
    let all = all.into_iter().map(|gap| gap.led_by_bone(posed)).collect();
    let mut all = Constraint::of_gaps(at, CLIPPING, all, limit);
    for own in all.chunk_by_mut(|a, b| a.key.segment == b.key.segment) {
        let pressed =
            own.iter().filter(|each| each.key.variant == 1).map(|each| each.value).fold(0.0, f32::max);
        own.iter_mut()
            .for_each(|each| each.limit = each.limit.max(limit_of_back(each.key.segment.limb, pressed)));
    }
    all
}

/// An edge that presses a pad in as far as the bone is as near to the digit's back.
fn limit_of_back(limb: Limb, pad_pressed_cm: f32) -> f32 {
    if limb > Limb::Palm { (2.0 * pad_pressed_cm - GIVE_CM).clamp(GIVE_CM, PRESS_CM) } else { GIVE_CM }
}

fn of_capsules(
    at: &Linearised,
    rule: &'static str,
    segments: Segments,
    limit: impl Fn(bool) -> f32,
) -> Vec<Constraint> {
    let constraint = |penetration: Penetration| {
        let (Penetration { segment, body_point, .. }, radius) =
            (penetration, crate::measure::capsule_radius(penetration.segment.limb)?);
        let deeper = unit(penetration.other_point - body_point) * (radius - penetration.depth).signum();
        let bone = at.posed.rig.arms[segment.side].bone_of(segment.limb)?;
        let gradient = at.row().on_node(bone, body_point, deeper).on_props(body_point, -deeper).gradient();
        let key = Key { rule, segment, variant: penetration.on_pad.into() };
        Some(Constraint {
            key,
            value: penetration.depth,
            limit: limit(penetration.on_pad),
            unit: Unit::Cm,
            gradient,
        })
    };
    Penetrations::with_weapon(at.posed, Body::Capsules, segments, -2.0)
        .0
        .into_iter()
        .filter_map(constraint)
        .collect()
}

/// A pad may go on pressing, unless it is seen to be swallowed.
fn goal(&Fault { segments, excess, .. }: &Fault) -> Goal<'static> {
    let most = if excess >= NEARLY_PLAIN { GIVE_CM } else { PRESS_CM };
    Goal::new(segments, move |each| (each.key.rule == CLIPPING).then_some(each.limit.min(most))).moving_hand()
}

/// Artists sink the palm and pads into a grip, as flesh would give.
pub const PRESS_CM: f32 = 1.0;
/// Fewer pixels of seam than this, of 1920 by 1080, cannot be made out.
const NOTICED_PIXELS: usize = 40;

/// A press within a pad's allowance is slow to measure, and matters only where it shows.
fn on_skin(
    &Inspection { posed, moment, changed, .. }: &Inspection,
) -> (Vec<Penetration>, IndexMap<BodyPart, Look>) {
    let mut all = deepest(posed, moment, changed, PRESS_CM);
    let sunk = all.iter().fold(changed.filter(|segment| segment.is_hand()), |sunk, each| {
        sunk | BodyPart::of(each.segment).segments()
    });
    let looks = if moment.grain == Grain::Frame { looks(posed, sunk) } else { IndexMap::new() };
    let is_deep =
        |part: BodyPart| all.iter().any(|each| BodyPart::of(each.segment) == part && is_past_any_limit(each));
    let plain = looks.iter().filter(|&(&part, look)| look.plainness >= NEARLY_PLAIN && !is_deep(part));
    let plain = Segments::from_iter(plain.flat_map(|(part, _)| part.segments().iter()));
    all.extend(deepest(posed, moment, plain, GIVE_CM));
    (all, looks)
}

fn faults(inspection: &Inspection) -> Vec<Fault> {
    let &Inspection { posed, moment, changed, .. } = inspection;
    let (penetrations, looks) = match Body::of(posed.rig) {
        _ if posed.rig.weapon.is_none() => return Vec::new(),
        Body::Skin => on_skin(inspection),
        body => (Penetrations::with_weapon(posed, body, moment.moving & changed, GIVE_CM).0, IndexMap::new()),
    };
    let mut by_part: IndexMap<BodyPart, Vec<Penetration>> = IndexMap::new();
    for penetration in penetrations {
        by_part.entry(BodyPart::of(penetration.segment)).or_default().push(penetration);
    }
    let fault = |(part, penetrations): (BodyPart, Vec<Penetration>)| {
        fault(inspection, part, &penetrations, looks.get(&part).unwrap_or(&Look::default()))
    };
    by_part.into_iter().filter_map(fault).collect()
}

fn fault(
    inspection: &Inspection,
    part: BodyPart,
    penetrations: &[Penetration],
    &Look { ref buried, plainness }: &Look,
) -> Option<Fault> {
    let (posed, weapon) = (inspection.posed, inspection.posed.rig.weapon.as_ref()?);
    let swallowed = Vec::from_iter(buried.iter().filter(|skin| is_swallowed(skin)));
    let limit = |penetration: &Penetration| {
        let pads = penetrations.iter().filter(|other| other.on_pad && other.segment == penetration.segment);
        match (plainness < NEARLY_PLAIN, penetration.on_pad) {
            (true, true) => PRESS_CM,
            (true, false) => {
                limit_of_back(penetration.segment.limb, pads.map(|pad| pad.depth).fold(0.0, f32::max))
            }
            (false, _) => GIVE_CM,
        }
    };
    let penetration = most_by(
        penetrations.iter().filter(|penetration| as_printed(penetration.depth, 2) > limit(penetration)),
        |penetration| penetration.depth,
    )?;
    let shown = if swallowed.is_empty() {
        buried.iter().filter(|skin| skin.behind < 0.3).collect()
    } else {
        swallowed
    };
    let middle = mean(shown.iter().map(|skin| skin.seen_point)).unwrap_or_default();
    let seen = least_by(shown.iter().map(|skin| skin.seen_point), |point| point.distance(middle));
    let has_skin = posed.rig.skin.is_measurable();
    let seen =
        seen.or(Some(penetration.other_point).filter(|&point| !has_skin && inspection.shows(point, 0.5)));
    let over = penetration.depth - limit(penetration);
    let arm = &posed.rig.arms[penetration.segment.side];
    Some(Fault {
        check: "clearance",
        rule: CLIPPING,
        side: Some(arm.side),
        subject: part.subject(),
        seconds: inspection.moment.seconds,
        value: penetration.depth,
        limit: limit(penetration),
        unit: "cm",
        excess: plainness.max(NEARLY_PLAIN * over / (over + 1.0)).min(4.0),
        on_screen: seen.is_some(),
        what: format!(
            "The {} overlaps {} by {:.2} cm",
            part.phrase(),
            weapon.phrase(penetration.part),
            penetration.depth
        ),
        advice: advice(penetration).to_string(),
        node: arm.bone_of(penetration.segment.limb).unwrap_or(arm.hand),
        place: seen.unwrap_or(penetration.other_point.midpoint(penetration.body_point)),
        segments: part.segments(),
        blame: if penetration.segment.is_hand() { Blame::Hand } else { Blame::Arm },
        look_closer: Some(draw_in_full),
        goal: Some(goal),
        first_guess: penetration.segment.is_hand().then_some((Precedence::Pose, hold::steady as _)),
        ..Fault::default()
    })
}

/// Drawing at full size is slow, so it waits for a finding's worst moment.
fn draw_in_full(posed: &Posed, fault: &mut Fault) {
    if posed.rig.skin.is_measurable() {
        let cuts = seen_clipping(posed, fault.segments);
        fault.seen_pixels = Some(cuts.pixels.len());
        if !fault.is_plain() {
            let seen = cuts.centre(fault.segments).filter(|_| cuts.pixels.len() >= NOTICED_PIXELS);
            (fault.on_screen, fault.place) = (seen.is_some(), seen.unwrap_or(fault.place));
        }
    }
    fault.what += if fault.on_screen { ", and the cut shows." } else { ", out of sight." };
}

fn advice(penetration: &Penetration) -> &'static str {
    match penetration.segment.limb {
        Limb::UpperArm | Limb::Forearm => "Swing the elbow or slide the shoulder clear.",
        Limb::Palm => "Lift the hand off the surface.",
        Limb::Phalanx(..) if penetration.on_pad => "Open it until it rests on the surface.",
        Limb::Phalanx(..) => "Move it clear.",
    }
}
