//! The eye sees no skin cutting through the weapon.

use super::{Built, Check, Goal, Keys, Reading, Rule, Target, parser, select_segments};
use crate::measure::Body;
use crate::measure::timeline::{Grain, Moment};
use crate::model::{NO_SKIN, NO_WEAPON, Names, Posed, Segments, Sides};
use serde::Deserialize;

pub const RULE: Rule = Rule {
    check: Some((&["seen_clipping"], parser::<Given>)),
    skips: |rig, skips| {
        skips.add(rig.weapon.is_none(), &["seen_clipping"], NO_WEAPON);
        skips.add(!rig.skin.is_measurable(), &["seen_clipping"], NO_SKIN);
    },
    ..Rule::NONE
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    parts: Sides,
    ignore: Names,
    max_pixels: f32,
}

struct SeenClipping {
    segments: Segments,
    max_pixels: f32,
}

impl Keys for Given {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        let segments = select_segments(rig, Body::Skin.require(rig)?, self.parts, &self.ignore)?;
        Ok(Box::new(SeenClipping { segments, max_pixels: self.max_pixels }))
    }
}

impl Check for SeenClipping {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading {
        // Drawing is slow, so between frames it waits for something that moves to be in the weapon.
        let sunk =
            || crate::measure::clearance::worst_with_weapon(posed, Body::Skin, self.segments & moment.moving);
        let worth_drawing = moment.grain == Grain::Frame || sunk() > crate::measure::view::GIVE_CM;
        let pixels = if worth_drawing {
            crate::measure::view::seen_clipping(posed, self.segments).pixels.len()
        } else {
            0
        };
        Reading::at_most(pixels as f32, self.max_pixels, 0, 2000.0)
    }

    fn grain(&self) -> Grain {
        Grain::Fine
    }

    fn goal(&self) -> Option<Goal<'static>> {
        Some(super::clearance::goal_of(
            crate::measure::Body::Skin,
            crate::measure::view::GIVE_CM,
            self.segments,
        ))
    }
}
