//! How far a mend may go.

use crate::Result;
use crate::error::require_within;
use crate::model::{Rig, Side};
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
    pub between_frames: bool,
}

impl Options {
    pub fn validate(&self) -> Result<()> {
        require_within("max_swing_deg", self.max_swing_deg, 0.0..=180.0)?;
        require_within("spread_frames", self.spread_frames, 0..=1000)?;
        require_within("shoulder_cm", self.shoulder_cm, 0.0..=100.0)?;
        require_within("gun_cm", self.gun_cm, 0.0..=100.0)
    }

    pub fn slide_cm(&self, rig: &Rig, side: Side) -> f32 {
        if rig.arms.get(side).is_none_or(|arm| arm.lower.is_none())
            || rig.skeleton.nodes[super::edit::sliding_bone(rig, side)].connected
        {
            return 0.0;
        }
        self.shoulder_cm.unwrap_or(if rig.skin.floats { FLOATING_SHOULDER_CM } else { 0.0 })
    }
}
