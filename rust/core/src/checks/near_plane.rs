//! Nothing in view crosses the near plane.

use super::{Built, Check, Reading, Remedy, Request};
use crate::measure::timeline::Moment;
use crate::model::Posed;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NearPlane {}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    request.rig.require_skin().or(request.rig.require_weapon().map(drop))?;
    Ok(Box::new(request.keys::<NearPlane>()?))
}

impl Check for NearPlane {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_most(
            crate::measure::view::near_plane_cut(posed).map_or(0.0, |cut| cut.depth),
            0.0,
            2,
            2.0,
        )
    }

    fn remedy(&self) -> Remedy {
        Remedy::NearPlane
    }
}
