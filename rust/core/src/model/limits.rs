//! How far each joint may go. docs/checks.md gives the research behind the defaults.

use crate::error::refuse;
use crate::{Result, parse};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ArmLimits {
    pub wrist_max_deg: f32,
    pub wrist_flexion_deg: f32,
    pub wrist_extension_deg: f32,
    pub wrist_radial_deg: f32,
    pub wrist_ulnar_deg: f32,
    pub elbow_bend_max_deg: f32,
    pub elbow_bend_min_deg: f32,
    pub elbow_under_shoulder_cm: f32,
    pub wrist_twist_max_deg: f32,
    pub pronation_deg: f32,
    pub supination_deg: f32,
    pub forearm_link_max_deg: f32,
    pub forearm_elbow_share: f32,
}

/// Least curl, most curl, and most sideways bend.
pub type JointRange = [f32; 3];

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct FingerLimits {
    #[serde(rename = "01")]
    pub knuckle: JointRange,
    #[serde(rename = "02")]
    pub middle: JointRange,
    #[serde(rename = "03")]
    pub end: JointRange,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ThumbLimits {
    pub cmc_spread_max_deg: f32,
    pub cmc_palmar_min_deg: f32,
    #[serde(rename = "02")]
    pub knuckle: JointRange,
    #[serde(rename = "03")]
    pub end: JointRange,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Limits {
    #[serde(flatten)]
    pub arm: ArmLimits,
    pub fingers: FingerLimits,
    pub thumb: ThumbLimits,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        arm: ArmLimits {
            wrist_max_deg: 30.0,
            wrist_flexion_deg: 80.0,
            wrist_extension_deg: 70.0,
            wrist_radial_deg: 20.0,
            wrist_ulnar_deg: 30.0,
            elbow_bend_max_deg: 150.0,
            elbow_bend_min_deg: 5.0,
            elbow_under_shoulder_cm: 2.0,
            wrist_twist_max_deg: 30.0,
            pronation_deg: 80.0,
            supination_deg: 80.0,
            forearm_link_max_deg: 50.0,
            forearm_elbow_share: 0.1,
        },
        fingers: FingerLimits {
            knuckle: [-30.0, 100.0, 40.0],
            middle: [-5.0, 110.0, 15.0],
            end: [-10.0, 90.0, 25.0],
        },
        thumb: ThumbLimits {
            cmc_spread_max_deg: 80.0,
            cmc_palmar_min_deg: -20.0,
            knuckle: [-10.0, 60.0, 30.0],
            end: [-15.0, 90.0, 25.0],
        },
    };

    /// The defaults, overridden key by key. Keys that name no limit are added to `unknown`.
    pub fn with_overrides(
        arm: &IndexMap<String, Value>,
        fingers: &IndexMap<String, Value>,
        thumb: &IndexMap<String, Value>,
        unknown: &mut Vec<String>,
    ) -> Result<Self> {
        let limits = Self {
            arm: merged("limits", Self::DEFAULT.arm, arm, unknown)?,
            fingers: merged("finger_limits", Self::DEFAULT.fingers, fingers, unknown)?,
            thumb: merged("thumb_limits", Self::DEFAULT.thumb, thumb, unknown)?,
        };
        let Self { fingers, thumb, .. } = limits;
        for range @ [least, most, sideways] in
            [fingers.knuckle, fingers.middle, fingers.end, thumb.knuckle, thumb.end]
        {
            if least > most || sideways < 0.0 {
                refuse!(
                    "The joint limit {range:?} allows nothing. Write [least curl, most curl, most sideways]."
                );
            }
        }
        Ok(limits)
    }

    /// The range of a finger's joint, counted from 0.
    pub fn finger_joint(&self, joint: usize) -> JointRange {
        [self.fingers.knuckle, self.fingers.middle, self.fingers.end][joint]
    }

    /// The range of the thumb's joint 1 or 2, counted from 0.
    pub fn thumb_joint(&self, joint: usize) -> JointRange {
        [self.thumb.knuckle, self.thumb.end][joint - 1]
    }
}

fn merged<T: Serialize + DeserializeOwned>(
    table: &str,
    defaults: T,
    overrides: &IndexMap<String, Value>,
    unknown: &mut Vec<String>,
) -> Result<T> {
    let mut values = json!(defaults);
    for (key, value) in overrides {
        match values.get_mut(key) {
            Some(slot) => *slot = value.clone(),
            None if key.starts_with('_') => {}
            None => unknown.push(format!("{table}.{key}")),
        }
    }
    parse(&format!("The rig's {table}"), values)
}
