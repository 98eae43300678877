//! The cut end of an arm stays out of sight.

use super::{Built, Check, Reading, Remedy, Request};
use crate::measure::timeline::Moment;
use crate::measure::view::sleeve_end_seen;
use crate::model::{Posed, Sides};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SleeveEnd {
    side: Sides,
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    request.rig.require_skin()?;
    let check: SleeveEnd = request.keys()?;
    request.rig.require_sides(check.side)?;
    Ok(Box::new(check))
}

impl Check for SleeveEnd {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let shares = self.side.iter().filter_map(|side| sleeve_end_seen(posed, side)).map(|(share, _)| share);
        Reading::at_most(shares.fold(0.0, f32::max), 0.0, 3, 1.0)
    }

    fn remedy(&self) -> Remedy {
        Remedy::SleeveEnd(self.side)
    }
}
