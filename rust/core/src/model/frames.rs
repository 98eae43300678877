//! The three frames that users give and get coordinates in.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Frame {
    /// Rides the weapon: its left, along its barrel, up.
    #[default]
    Gun,
    /// From the world's origin: the player's left, forward, up.
    Arms,
    /// From the eye: right, forward, up.
    View,
}

/// Between lab axes and those of the `arms` and `gun` frames, whose X is the player's left. It undoes itself.
pub fn flip_left(vector: Vec3) -> Vec3 {
    vector * Vec3::new(-1.0, 1.0, 1.0)
}

/// A frame in one pose.
#[derive(Debug, Clone, Copy)]
pub struct Space {
    to_lab: Affine3A,
    from_lab: Affine3A,
}

impl Space {
    /// `placement` turns and shifts lab space onto the frame's origin and axes.
    pub fn new(frame: Frame, placement: Affine3A) -> Self {
        let handedness = if frame == Frame::View { Vec3::ONE } else { flip_left(Vec3::ONE) };
        let to_lab = placement * Affine3A::from_scale(handedness);
        Self { to_lab, from_lab: to_lab.inverse() }
    }

    pub fn point_to_lab(&self, point: Vec3) -> Vec3 {
        self.to_lab.transform_point3(point)
    }

    pub fn direction_to_lab(&self, direction: Vec3) -> Vec3 {
        self.to_lab.transform_vector3(direction)
    }

    pub fn point(&self, in_lab: Vec3) -> Vec3 {
        self.from_lab.transform_point3(in_lab)
    }

    pub fn direction(&self, in_lab: Vec3) -> Vec3 {
        self.from_lab.transform_vector3(in_lab)
    }
}
