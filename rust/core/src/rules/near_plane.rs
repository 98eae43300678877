//! Nothing in view crosses the near plane.

use super::*;
use crate::geometry::Touch;
use crate::math::unit;
use crate::measure::timeline::{Grain, Moment};
use crate::measure::view::{near_plane_cut, nearer_than};
use crate::model::{Limb, Posed, Segments};
use crate::posing::Linearised;
use serde::Deserialize;

pub const RULE: Rule = Rule {
    check: Some((&["near_plane"], parser::<NearPlane>)),
    at_moment: Some(|inspection| Vec::from_iter(fault(inspection))),
    constraints: Some(|at, scope| Vec::from_iter(bound(at, scope))),
    ..Rule::NONE
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NearPlane {}

impl Keys for NearPlane {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        rig.require_skin().or(rig.require_weapon().map(drop))?;
        Ok(Box::new(Self {}))
    }
}

impl Check for NearPlane {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_most(near_plane_cut(posed).map_or(0.0, |cut| cut.depth), 0.0, 2, 2.0)
    }

    fn goal(&self) -> Option<Goal<'static>> {
        Some(Goal::within_limits("near_plane", Segments::ALL.filter(|segment| !segment.is_hand())))
    }
}

/// The props count with the main arm.
fn bound(at: &Linearised, scope: Scope) -> Option<Constraint> {
    const NEAR_CM: f32 = 1.5;
    let (side, posed, eye) = ((!scope.is_hand()).then_some(scope.side)?, at.posed, at.posed.eye());
    let (skin, near_cm) = (posed.skin(side), eye.near_cm + NEAR_CM);
    // Drawing is slow, and mostly nothing is near.
    let corner_cm = near_cm * eye.half_screen().extend(1.0).length();
    let has_props =
        side == posed.rig.main_arm().side && posed.weapon().touch(eye.position, corner_cm).is_some();
    let has_skin = skin.limb_bounds().iter().any(|bounds| bounds.distance(eye.position) < corner_cm)
        && skin.volume().touch(eye.position, corner_cm).is_some();
    let cut = (has_props || has_skin).then(|| nearer_than(posed, near_cm))??;
    // A surface that comes in from the picture's edge also leaves by moving aside, so its slope counts.
    let ray = (cut.point - eye.position) / (near_cm - cut.depth);
    let before = cut.point - ray * 0.02;
    let nearer = |touch: &Touch| {
        let normal = unit(touch.point - before);
        -normal / normal.dot(ray).max(0.25)
    };
    let row = if cut.is_weapon {
        let touch = posed.weapon().touch(before, 1.0).filter(|_| has_props)?;
        at.row().on_props(cut.point, nearer(&touch))
    } else {
        let touch = skin.volume().touch(before, 1.0).filter(|_| cut.side == Some(side))?;
        at.row().on_skin(skin.vertex_at(&touch), cut.point, nearer(&touch))
    };
    let key = Key::new("near_plane", side, Limb::Forearm, 0);
    Some(Constraint { key, value: cut.depth - NEAR_CM, limit: 0.0, unit: Unit::Cm, gradient: row.gradient() })
}

fn fault(Inspection { posed, moment, .. }: &Inspection) -> Option<Fault> {
    let (rig, cut) = (
        posed.rig,
        (moment.grain <= Grain::Coarse).then(|| near_plane_cut(posed))?.filter(|cut| cut.depth >= 0.005)?,
    );
    let (subject, phrase, node) = match (cut.side, rig.gun) {
        (Some(side), _) => (format!("arm_{side}"), format!("{} arm", side.word()), rig.arms[side].root()),
        (None, Some(gun)) if cut.is_weapon => ("weapon".to_string(), "weapon".to_string(), gun),
        _ => ("body".to_string(), "body".to_string(), rig.armature()),
    };
    Some(Fault {
        check: "near_plane",
        rule: "near_plane",
        side: cut.side,
        subject,
        seconds: moment.seconds,
        value: cut.depth,
        unit: "cm",
        excess: 0.9 + cut.depth / 3.0,
        on_screen: true,
        what: format!("The {phrase} comes {:.2} cm through the near plane, which cuts it open.", cut.depth),
        advice: format!("Move it away from the eye.{}", rig.eye.caveat()),
        node,
        place: cut.point,
        goal: Some(|fault| Goal::within_limits(fault.rule, fault.arms())),
        ..Fault::default()
    })
}
