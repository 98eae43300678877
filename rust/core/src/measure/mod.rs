//! Measures of one pose. Each has one implementation, which tools, checks and findings all share.

pub mod anatomy;
pub mod clearance;
pub mod grip;
pub mod motion;
pub mod silhouette;
pub mod timeline;
pub mod view;

use crate::model::Limb;
use serde::{Deserialize, Serialize};

/// What stands for the arms in a measure of contact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Body {
    #[default]
    #[serde(alias = "capsule")]
    Capsules,
    Skin,
}

impl Body {
    /// The skin, if the rig has one.
    pub fn of(rig: &crate::model::Rig) -> Self {
        if rig.skin.is_measurable() { Self::Skin } else { Self::Capsules }
    }

    /// Refuses a rig that lacks what this measure needs.
    pub fn require(self, rig: &crate::model::Rig) -> crate::Result<Self> {
        rig.require_weapon()?;
        if self == Self::Skin {
            rig.require_skin()?;
        }
        Ok(self)
    }
}

/// The upper arm has no capsule.
pub fn capsule_radius(limb: Limb) -> Option<f32> {
    match limb {
        Limb::UpperArm => None,
        Limb::Forearm => Some(3.0),
        Limb::Palm => Some(1.8),
        Limb::Phalanx(..) => Some(0.75),
    }
}
