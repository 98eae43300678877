//! The eye sees no skin cutting through the weapon.

use super::{Built, Check, Reading, Remedy, Request, select_segments};
use crate::measure::Body;
use crate::measure::timeline::{Grain, Moment};
use crate::model::{Names, Posed, Segments, Sides};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    parts: Sides,
    ignore: Names,
    max_pixels: f32,
}

struct SeenClipping {
    segments: Segments,
    max_pixels: f32,
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    Body::Skin.require(request.rig)?;
    let Keys { parts, ignore, max_pixels } = request.keys()?;
    let segments = select_segments(request.rig, Body::Skin, parts, &ignore)?;
    Ok(Box::new(SeenClipping { segments, max_pixels }))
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

    fn remedy(&self) -> Remedy {
        Remedy::Unseen { segments: self.segments }
    }
}
