//! Each hand meets the weapon as a hand can.

use super::{Built, Check, Reading, Request, not_negative};
use crate::measure::grip::{Grip, GripRules};
use crate::measure::timeline::Moment;
use crate::model::{Posed, Rig, Segments, Sides};
use serde_json::{Map, Value};

struct GripCheck {
    sides: Sides,
    rules: GripRules,
}

/// Reads `side` and the grip's rules from one table.
pub fn split_sides(
    rig: &Rig,
    title: &str,
    mut keys: Map<String, Value>,
) -> crate::Result<(Sides, GripRules)> {
    let sides = keys.shift_remove("side").map_or(Ok(Sides::BOTH), |side| crate::parse(title, side))?;
    let rules: GripRules = crate::parse(title, Value::from(keys))?;
    rules.body.require(rig)?;
    not_negative(title, "friction", rules.friction)?;
    Ok((rig.require_sides(sides)?, rules))
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let (sides, rules) = split_sides(request.rig, &request.title(), request.keys()?)?;
    Ok(Box::new(GripCheck { sides, rules }))
}

impl Check for GripCheck {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading {
        let moving = (self.sides & posed.shown)
            .iter()
            .filter(|&side| !(Segments::hand(side) & moment.moving).is_empty());
        Reading::count(moving.map(|side| Grip::judge(posed, side, &self.rules).faults().len()).sum())
    }
}
