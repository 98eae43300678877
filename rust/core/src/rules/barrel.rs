//! The barrel points where the eye looks.

use super::{Built, Check, Keys, Reading, Rule, Target, parser};
use crate::measure::timeline::Moment;
use crate::model::{NO_BARREL, Posed};
use serde::Deserialize;

pub const RULE: Rule = Rule {
    check: Some((&["barrel"], parser::<Barrel>)),
    skips: |rig, skips| {
        skips.add(rig.weapon.as_ref().is_some_and(|own| own.barrel.is_none()), &["barrel"], NO_BARREL)
    },
    ..Rule::NONE
};

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Barrel {
    max_deg: f32,
}

impl Default for Barrel {
    fn default() -> Self {
        Self { max_deg: 2.0 }
    }
}

impl Keys for Barrel {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        rig.require_barrel()?;
        Ok(Box::new(*self))
    }
}

impl Check for Barrel {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_most(posed.barrel_off_view(), self.max_deg, 2, 30.0)
    }
}
