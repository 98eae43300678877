//! Each hand meets the weapon as a hand can.

use super::{Built, Check, Keys, Reading, Rule, Target, not_negative, parser};
use crate::measure::grip::{Grip, GripRules};
use crate::measure::timeline::Moment;
use crate::model::{NO_WEAPON, Posed, Rig, Segments};

pub const RULE: Rule = Rule {
    check: Some((&["grip"], parser::<GripRules>)),
    skips: |rig, skips| skips.add(rig.weapon.is_none(), &["grip"], NO_WEAPON),
    ..Rule::NONE
};

/// With only the sides that the rig has.
pub fn validated(rig: &Rig, title: &str, rules: &GripRules) -> crate::Result<GripRules> {
    rules.body.require(rig)?;
    not_negative(title, "friction", rules.friction)?;
    Ok(GripRules { side: rig.require_sides(rules.side)?, ..*rules })
}

impl Keys for GripRules {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        Ok(Box::new(validated(rig, "The 'grip' check", self)?))
    }
}

impl Check for GripRules {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading {
        let moving = (self.side & posed.shown)
            .iter()
            .filter(|&side| !(Segments::hand(side) & moment.moving).is_empty());
        Reading::count(moving.map(|side| Grip::judge(posed, side, self).faults().len()).sum())
    }
}
