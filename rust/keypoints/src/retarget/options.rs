//! What the user asks of a retarget.

use super::verifying::EXACT;
use crate::sequence::MIN_SCORE;
use crate::view::ViewChoice;
use poselab_core::{Result, refuse, require_within};
use serde::Deserialize;

/// What to do with a hinge or a key that goes too far, besides telling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Excess {
    Clamp,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub view: ViewChoice,
    pub min_score: f64,
    pub short: Option<f64>,
    pub flip: Option<f64>,
    pub bends: Option<Excess>,
    pub bend_tolerance: f64,
    pub ranges: Option<Excess>,
    pub switch_tolerance: f64,
    pub switch_min: f64,
    /// Degrees by which a bone may miss, for the sake of fewer keys.
    pub reduce: Option<f64>,
    /// The least and the most share of its length that a thigh or shin may have.
    pub leg_scale: Option<[f64; 2]>,
    pub plant_feet: bool,
    /// In leg lengths.
    pub stance: Option<f64>,
    pub merge: Option<serde_json::Value>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            view: ViewChoice::Named("auto".into()),
            min_score: MIN_SCORE,
            short: None,
            flip: None,
            bends: None,
            bend_tolerance: 0.0,
            ranges: None,
            switch_tolerance: 25.0,
            switch_min: 0.25,
            reduce: None,
            leg_scale: None,
            plant_feet: false,
            stance: None,
            merge: None,
        }
    }
}

impl Options {
    pub(super) fn validate(&self) -> Result<()> {
        if self.stance.is_some() && !self.plant_feet {
            refuse!("'stance' (--stance) needs 'plant_feet' (--plant-feet).");
        }
        if self.reduce.is_some() && (self.plant_feet || self.leg_scale.is_some()) {
            refuse!("The leg options need a key on every frame, so leave out 'reduce' (--reduce).");
        }
        if let Some([least, most]) =
            self.leg_scale.filter(|&[least, most]| !(0.0 < least && least <= most && most <= 10.0))
        {
            refuse!("'leg_scale' is {least},{most}. Give MIN,MAX from above 0 to 10, such as 0.8,1.05.");
        }
        let limits = [
            ("stance", self.stance, 0.001..=1.0),
            ("min_score", Some(self.min_score), 0.0..=100.0),
            ("short", self.short, 0.01..=0.99),
            ("flip", self.flip, 1.0..=180.0),
            ("bend_tolerance", Some(self.bend_tolerance), 0.0..=180.0),
            ("switch_tolerance", Some(self.switch_tolerance), 0.0..=180.0),
            ("switch_min", Some(self.switch_min), 0.0..=3600.0),
            ("reduce", self.reduce, EXACT..=45.0),
        ];
        limits.into_iter().try_for_each(|(name, value, range)| require_within(name, value, range))
    }
}
