//! Both sights lie on the eye's axis.

use super::{Built, Check, Keys, Reading, Rule, Target, parser};
use crate::math::angle;
use crate::measure::timeline::Moment;
use crate::model::{Marker, Point, Posed};
use glam::Vec3;
use serde::Deserialize;

pub const RULE: Rule = Rule { check: Some((&["sights"], parser::<Given>)), ..Rule::NONE };

const SCREEN_PIXELS: f32 = 1920.0;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    max_deg: Option<f32>,
    max_pixels: Option<f32>,
}

struct Aligned {
    sights: [Marker; 2],
    max_deg: f32,
    max_pixels: f32,
}

impl Keys for Given {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        let max_deg = self.max_deg.unwrap_or(if self.max_pixels.is_some() { 180.0 } else { 0.25 });
        let max_pixels = self.max_pixels.unwrap_or(f32::MAX);
        Ok(Box::new(Aligned { sights: rig.require_sights()?, max_deg, max_pixels }))
    }
}

impl Check for Aligned {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let (degrees, pixels) = off_axis(posed, self.sights);
        Reading::at_most(degrees, self.max_deg, 2, 10.0)
            .with_turn("worst_pixels", Reading::at_most(pixels, self.max_pixels, 1, 200.0))
    }
}

/// How far the worse sight is from the middle of the picture, in degrees and in pixels.
pub fn off_axis(posed: &Posed, sights: [Marker; 2]) -> (f32, f32) {
    let eye = posed.eye();
    let [rear, front] = sights.map(|sight| angle(eye.to_view(Point::Marker(sight).at(posed)), Vec3::Y));
    let degrees = rear.max(front);
    (degrees, degrees.min(89.0).to_radians().tan() / eye.half_screen().x * SCREEN_PIXELS / 2.0)
}
