//! Nothing in view crosses the near plane.

use super::{Built, Check, Fault, Inspection, Keys, Reading, Rule, Target, parser};
use crate::measure::timeline::{Grain, Moment};
use crate::measure::view::near_plane_cut;
use crate::model::Posed;
use serde::Deserialize;

pub const RULE: Rule = Rule {
    check: Some((&["near_plane"], parser::<NearPlane>)),
    at_moment: Some(|inspection| Vec::from_iter(fault(inspection))),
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
        ..Fault::default()
    })
}
