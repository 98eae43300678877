//! Two points stay together.

use super::{Built, Check, Reading, Remedy, Request};
use crate::measure::timeline::Moment;
use crate::model::{Frame, Point, PointRef, Posed, Side};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    a: PointRef,
    b: PointRef,
    max_cm: Option<f32>,
    /// The arm that a mend may move. Measuring has no use for it.
    side: Option<Side>,
}

struct Distance {
    ends: [Point; 2],
    max_cm: f32,
    side: Side,
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let Keys { a, b, max_cm, side } = request.keys()?;
    let ends = [request.rig.point(&a, Frame::Gun)?, request.rig.point(&b, Frame::Gun)?];
    let side = side_of(request, &a).or(side).or(side_of(request, &b)).unwrap_or(Side::Left);
    let side = request.rig.arms.get(side).unwrap_or(request.rig.main_arm()).side;
    Ok(Box::new(Distance { ends, max_cm: max_cm.unwrap_or(0.5), side }))
}

/// The hand that a point is on, by its bone or else by the end of its name.
fn side_of(request: &Request, point: &PointRef) -> Option<Side> {
    let (rig, PointRef::Name(name)) = (request.rig, point) else { return None };
    let is_on = |side: &Side| {
        rig.node_named(name).is_some_and(|node| rig.arms[*side].bones().any(|(_, bone)| bone == node))
    };
    rig.sides().find(is_on).or_else(|| Side::parse(name.rsplit_once('_')?.1))
}

impl Check for Distance {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_most(self.ends[0].at(posed).distance(self.ends[1].at(posed)), self.max_cm, 2, 5.0)
    }

    fn remedy(&self) -> Remedy {
        Remedy::Contact { side: self.side, ends: self.ends, max_cm: self.max_cm }
    }
}
