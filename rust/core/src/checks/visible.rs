//! The eye sees a point.

use super::{Built, Check, Reading, Request, not_negative};
use crate::measure::timeline::Moment;
use crate::model::{Frame, Point, PointRef, Posed};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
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

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let Keys { point, min, radius_cm } = request.keys()?;
    let point = request.rig.point(&point, Frame::Gun)?;
    let radius_cm = not_negative(&request.title(), "radius_cm", radius_cm.unwrap_or(0.6))?;
    Ok(Box::new(Visible { point, min: min.unwrap_or(0.5), radius_cm }))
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
