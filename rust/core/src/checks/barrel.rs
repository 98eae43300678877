//! The barrel points where the eye looks.

use super::{Built, Check, Reading, Request};
use crate::measure::timeline::Moment;
use crate::model::Posed;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Barrel {
    max_deg: f32,
}

impl Default for Barrel {
    fn default() -> Self {
        Self { max_deg: 2.0 }
    }
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    request.rig.require_barrel()?;
    Ok(Box::new(request.keys::<Barrel>()?))
}

impl Check for Barrel {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_most(posed.barrel_off_view(), self.max_deg, 2, 30.0)
    }
}
