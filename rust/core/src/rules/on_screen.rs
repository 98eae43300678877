//! A point is within the screen.

use super::{Built, Check, Keys, Reading, Rule, Target, parser};
use crate::measure::timeline::Moment;
use crate::model::{Frame, Point, PointRef, Posed};
use serde::Deserialize;

pub const RULE: Rule = Rule { check: Some((&["on_screen"], parser::<Given>)), ..Rule::NONE };

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    point: PointRef,
}

struct OnScreen(Point);

impl Keys for Given {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        Ok(Box::new(OnScreen(rig.point(&self.point, Frame::Gun)?)))
    }
}

impl Check for OnScreen {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_least(f32::from(posed.eye().frames(self.0.at(posed))), 1.0)
    }

    fn wants_more(&self) -> bool {
        true
    }
}
