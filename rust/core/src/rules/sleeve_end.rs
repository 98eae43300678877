//! The cut end of an arm stays out of sight.

use super::*;
use crate::measure::timeline::{Grain, Moment};
use crate::measure::view::sleeve_end_seen;
use crate::model::{Limb, NO_SKIN, Posed, Segment, Segments, Side, Sides};
use crate::posing::Linearised;
use serde::Deserialize;

pub const RULE: Rule = Rule {
    check: Some((&["sleeve_end"], parser::<SleeveEnd>)),
    at_moment: Some(faults),
    constraints: Some(bounds),
    skips: |rig, skips| {
        skips.add(!rig.skin.is_measurable(), &["sleeve_end"], NO_SKIN);
        skips.add(
            rig.arms.iter().all(|arm| arm.lower.is_none()),
            &["sleeve_end"],
            "A hand with no arm has no sleeve to hide.",
        );
    },
    ..Rule::NONE
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SleeveEnd {
    side: Sides,
}

impl Keys for SleeveEnd {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        rig.require_skin()?;
        Ok(Box::new(Self { side: rig.require_sides(self.side)? }))
    }
}

impl Check for SleeveEnd {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let shares = self.side.iter().filter_map(|side| sleeve_end_seen(posed, side)).map(|(share, _)| share);
        Reading::at_most(shares.fold(0.0, f32::max), 0.0, 3, 1.0)
    }

    fn goal(&self) -> Option<Goal<'static>> {
        Some(Goal::within_limits("sleeve_end", Segments::of(self.side).filter(|segment| !segment.is_hand())))
    }
}

/// How far each point of the rim is inside the view.
fn bounds(at: &Linearised, scope: Scope) -> Vec<Constraint> {
    const NEAR_CM: f32 = 6.0;
    let (side, skin, eye) = (scope.side, &at.posed.rig.skin, at.posed.eye());
    let constraint = |&point: &u32| {
        let vertex = skin.vertices[point as usize];
        let place = at.posed.skinner().place(vertex);
        let (value, inward) = Some(eye.inset(place)).filter(|(cm, _)| *cm > -NEAR_CM)?;
        let (key, gradient) = (
            Key::new("sleeve_end", side, Limb::Forearm, 0),
            at.row().on_skin(vertex, place, inward).gradient(),
        );
        Some(Constraint { key, value, limit: 0.0, unit: Unit::Cm, gradient })
    };
    skin.sleeve_ends[side].iter().filter(|_| !scope.is_hand()).filter_map(constraint).collect()
}

fn faults(Inspection { posed, moment, .. }: &Inspection) -> Vec<Fault> {
    let fault = |side: Side| {
        let (share, place) = sleeve_end_seen(posed, side)?;
        Some(Fault {
            check: "sleeve_end",
            rule: "sleeve_end",
            side: Some(side),
            subject: format!("upperarm_{side}"),
            seconds: moment.seconds,
            value: (share * 100.0).ceil(),
            unit: "%",
            excess: 0.7 + 2.0 * share,
            on_screen: true,
            what: format!("The cut end of the {} arm is on screen.", side.word()),
            advice: format!("Slide the shoulder back or down.{}", posed.rig.eye.caveat()),
            node: posed.rig.arms[side].root(),
            place,
            segments: Segments::from_iter([Segment { side, limb: posed.joints[side].top }]),
            goal: Some(|fault| Goal::within_limits(fault.rule, fault.arms())),
            ..Fault::default()
        })
    };
    let has_sleeve = |&side: &Side| moment.grain <= Grain::Coarse && posed.rig.arms[side].lower.is_some();
    posed.sides().filter(has_sleeve).filter_map(fault).collect()
}
