//! The arms stay out of the weapon.

use super::{Built, Check, Reading, Remedy, Request, select_segments};
use crate::measure::Body;
use crate::measure::clearance::worst_with_weapon;
use crate::measure::timeline::{Grain, Moment};
use crate::model::{Names, Posed, Segments, Sides};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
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

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let Keys { parts, ignore, max_cm, body } = request.keys()?;
    Ok(Box::new(Clearance {
        segments: select_segments(request.rig, body, parts, &ignore)?,
        max_cm,
        body: body.require(request.rig)?,
    }))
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

    fn remedy(&self) -> Remedy {
        Remedy::Clear { segments: self.segments, body: self.body, max_cm: self.max_cm }
    }
}
