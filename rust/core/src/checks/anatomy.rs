//! No joint is outside its limits.

use super::{Built, Check, Reading, Remedy, Request};
use crate::body::Sides;
use crate::measure::anatomy::Anatomy;
use crate::rig::Posed;
use crate::timeline::Moment;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AnatomyCheck {
    side: Sides,
    fingers: bool,
}

impl Default for AnatomyCheck {
    fn default() -> Self {
        Self { side: Sides::BOTH, fingers: true }
    }
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let check: AnatomyCheck = request.keys()?;
    check.side.at_least_one()?;
    Ok(Box::new(check))
}

impl Check for AnatomyCheck {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let breaches = |side| Anatomy::measure(posed, side, self.fingers).breaches(&posed.rig.limits).len();
        Reading::count(self.side.iter().map(breaches).sum())
    }

    fn remedy(&self) -> Remedy {
        Remedy::Anatomy { sides: self.side, fingers: self.fingers }
    }
}
