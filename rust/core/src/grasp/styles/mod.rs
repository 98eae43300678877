//! The ways of holding: where each first puts the hand, and what it asks of the digits.

mod in_palm;
mod on_surface;

use super::closing::{Aim, Aims};
use super::hand_model::HandModel;
use crate::math::{square_to, unit};
use crate::measure::silhouette::{Handles, Silhouette};
use crate::model::Side;
use glam::{Affine3A, Mat3, Vec3};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    Auto,
    Grip,
    Trigger,
    Support,
    Pinch,
    Rest,
    Foregrip,
    Fist,
}

/// A first guess at a hold.
#[derive(Debug, Clone, Copy)]
pub struct Seat {
    /// From hand space to lab space.
    pub space: Affine3A,
    /// What the hand turns about as it looks for a better place.
    pub pivot: Vec3,
    /// How far it readily turns about, and shifts along, each of its axes: degrees, then cm.
    pub leeway: [Vec3; 2],
    pub aims: Aims,
    /// The point of the weapon that the heel of the hand presses on. A pinch has none.
    pub heel: Option<Vec3>,
}

const WRAPPED: Aim = Aim {
    angles: [0.0, 55.0, 65.0, 40.0],
    firmness: 0.12,
    touch: [0.5, 0.8, 1.2],
    target: None,
    follows: true,
};
const OPPOSED_THUMB: Aim = Aim {
    angles: [25.0, 40.0, 14.0, 14.0],
    firmness: 0.8,
    touch: [0.0, 0.6, 1.5],
    target: None,
    follows: false,
};
const FORWARD_THUMB: Aim = Aim { angles: [32.0, 22.0, 8.0, 8.0], firmness: 0.6, ..OPPOSED_THUMB };

/// A hand and a weapon, before they meet.
pub struct Meeting<'a> {
    pub hand: &'a HandModel,
    pub outline: &'a Silhouette,
    pub handles: &'a Handles,
}

impl Meeting<'_> {
    fn side(&self) -> Side {
        self.hand.joints.side
    }

    /// The weapon's side that this hand comes from.
    fn own_side(&self) -> Vec3 {
        self.outline.axes.x_axis * self.side().sign()
    }

    fn space(&self, across: Vec3, normal: Vec3, knuckle: Vec3) -> Affine3A {
        let (across, normal) = (square_to(across, unit(normal)), unit(normal));
        Affine3A::from_mat3_translation(
            Mat3::from_cols(normal.cross(across) * self.side().sign(), across, normal),
            knuckle,
        )
    }

    /// What `auto` means at a mark.
    pub fn style_at(&self, mark: Vec3, grip_is_taken: bool) -> Style {
        let is_ahead = self
            .handles
            .grip
            .is_none_or(|grip| (mark - grip.top).dot(self.outline.axes.y_axis) > 2.0 * grip.depth);
        match self.handles.grip_at(mark) {
            Some(_) if !grip_is_taken => Style::Grip,
            Some(_) => Style::Support,
            None if is_ahead || self.handles.other_at(mark).is_some() => Style::Support,
            None => Style::Rest,
        }
    }
}
