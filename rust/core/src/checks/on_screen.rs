//! A point is within the screen.

use super::{Built, Check, Reading, Request};
use crate::measure::timeline::Moment;
use crate::model::{Frame, Point, PointRef, Posed};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    point: PointRef,
}

struct OnScreen(Point);

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    Ok(Box::new(OnScreen(request.rig.point(&request.keys::<Keys>()?.point, Frame::Gun)?)))
}

impl Check for OnScreen {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_least(f32::from(posed.eye().frames(self.0.at(posed))), 1.0)
    }

    fn wants_more(&self) -> bool {
        true
    }
}
