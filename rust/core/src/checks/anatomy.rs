//! No joint is outside its limits.

use super::{Built, Check, Reading, Remedy, Request};
use crate::measure::anatomy::Anatomy;
use crate::measure::timeline::Moment;
use crate::model::{Posed, Sides};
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
    Ok(Box::new(AnatomyCheck { side: request.rig.require_sides(check.side)?, ..check }))
}

impl Check for AnatomyCheck {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let breaches = |side| Anatomy::measure(posed, side, self.fingers).breaches(&posed.rig.limits).len();
        Reading::count((self.side & posed.shown).iter().map(breaches).sum())
    }

    fn remedy(&self) -> Remedy {
        Remedy::Anatomy { sides: self.side, fingers: self.fingers }
    }
}
