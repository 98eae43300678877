//! Two points stay together.

use super::{Built, Check, Reading, Request};
use crate::rig::Posed;
use crate::rig::{Frame, Point, PointRef};
use crate::timeline::Moment;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    a: PointRef,
    b: PointRef,
    max_cm: Option<f32>,
    /// The arm that a mend may move. Measuring has no use for it.
    #[serde(rename = "side")]
    _side: Option<crate::body::Side>,
}

struct Distance {
    ends: [Point; 2],
    max_cm: f32,
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let Keys { a, b, max_cm, .. } = request.keys()?;
    let ends = [request.rig.point(&a, Frame::Gun)?, request.rig.point(&b, Frame::Gun)?];
    Ok(Box::new(Distance { ends, max_cm: max_cm.unwrap_or(0.5) }))
}

impl Check for Distance {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_most(self.ends[0].at(posed).distance(self.ends[1].at(posed)), self.max_cm, 2, 5.0)
    }
}
