//! What the user asks of a retarget.

use super::landing::EXACT;
use crate::sequence::MIN_SCORE;
use crate::view::ViewChoice;
use poselab_core::{Result, require_within};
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
        }
    }
}

impl Options {
    pub(super) fn validate(&self) -> Result<()> {
        let limits = [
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
