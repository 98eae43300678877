//! The eye sees a point.

use super::{Built, Check, Keys, Reading, Rule, Target, not_negative, parser};
use crate::measure::timeline::Moment;
use crate::model::{Frame, Point, PointRef, Posed};
use serde::Deserialize;

pub const RULE: Rule = Rule { check: Some((&["visible"], parser::<Given>)), ..Rule::NONE };

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    #[serde(default = "PointRef::port")]
    point: PointRef,
    min: Option<f32>,
    radius_cm: Option<f32>,
}

struct Visible {
    point: Point,
    min: f32,
    radius_cm: f32,
}

impl Keys for Given {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        let point = rig.point(&self.point, Frame::Gun)?;
        let radius_cm = not_negative("The 'visible' check", "radius_cm", self.radius_cm.unwrap_or(0.6))?;
        Ok(Box::new(Visible { point, min: self.min.unwrap_or(0.5), radius_cm }))
    }
}

impl Check for Visible {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_least(
            crate::measure::view::visible_share(posed, self.point.at(posed), self.radius_cm),
            self.min,
        )
    }

    fn wants_more(&self) -> bool {
        true
    }
}
