//! How far a mend may go.

use crate::Result;
use crate::body::Side;
use crate::error::refuse;
use crate::rig::Rig;
use serde::Deserialize;

const FLOATING_SHOULDER_CM: f32 = 15.0;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    pub max_swing_deg: f32,
    pub spread_frames: usize,
    /// With none, the shoulders of floating arms slide and those of a body do not.
    shoulder_cm: Option<f32>,
    pub gun_cm: f32,
}

impl Options {
    pub fn validate(&self) -> Result<()> {
        let ranges = [
            ("max_swing_deg", self.max_swing_deg, 180.0),
            ("spread_frames", self.spread_frames as f32, 1000.0),
            ("shoulder_cm", self.shoulder_cm.unwrap_or(0.0), 100.0),
            ("gun_cm", self.gun_cm, 100.0),
        ];
        for (name, value, most) in ranges {
            if !(0.0..=most).contains(&value) {
                refuse!("'{name}' is {value}; it must be from 0 to {most}.");
            }
        }
        Ok(())
    }

    pub fn slide_cm(&self, rig: &Rig, side: Side) -> f32 {
        if rig.skeleton.nodes[super::edit::sliding_bone(rig, side)].connected {
            return 0.0;
        }
        self.shoulder_cm.unwrap_or(if rig.skin.floats { FLOATING_SHOULDER_CM } else { 0.0 })
    }
}
