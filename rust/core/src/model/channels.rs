//! A transform as the location, rotation and scale that Blender keys.

use crate::math::{rotation_of, wrap_deg};
use glam::{Affine3A, EulerRot, Mat3A, Quat, Vec3, Vec4};
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RotationMode {
    Quaternion,
    AxisAngle,
    Xyz,
    Xzy,
    Yxz,
    Yzx,
    Zxy,
    Zyx,
}

#[derive(Debug, Clone, Copy)]
pub struct Channels {
    pub location: Vec3,
    /// (w, x, y, z), (angle, x, y, z) or (x, y, z, 0), as the mode has it.
    pub rotation: Vec4,
    pub scale: Vec3,
}

impl Channels {
    pub const WIDTH: usize = 10;

    pub fn from_slice(values: &[f32]) -> Self {
        Self {
            location: Vec3::from_slice(values),
            rotation: Vec4::from_slice(&values[3..]),
            scale: Vec3::from_slice(&values[7..]),
        }
    }

    pub fn list(values: &[f32]) -> Vec<Self> {
        values.chunks_exact(Self::WIDTH).map(Self::from_slice).collect()
    }

    pub fn values(&self) -> impl Iterator<Item = f32> + use<> {
        self.location.to_array().into_iter().chain(self.rotation.to_array()).chain(self.scale.to_array())
    }

    /// Of the many ways to write a rotation, this takes the one nearest to `before`, so that curves do not jump.
    pub fn of(transform: Affine3A, mode: RotationMode, before: &Self) -> Self {
        let signs = before.scale.signum();
        let turn = rotation_of(transform.matrix3 * Mat3A::from_diagonal(signs));
        let stretch = Mat3A::from_quat(turn.conjugate()) * transform.matrix3;
        Self {
            location: transform.translation.into(),
            rotation: mode.write(turn, before.rotation),
            scale: Vec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z),
        }
    }
}

impl RotationMode {
    /// glam's name for the order, and the axis of each turn.
    fn euler(self) -> Option<(EulerRot, [usize; 3])> {
        match self {
            Self::Quaternion | Self::AxisAngle => None,
            Self::Xyz => Some((EulerRot::XYZEx, [0, 1, 2])),
            Self::Xzy => Some((EulerRot::XZYEx, [0, 2, 1])),
            Self::Yxz => Some((EulerRot::YXZEx, [1, 0, 2])),
            Self::Yzx => Some((EulerRot::YZXEx, [1, 2, 0])),
            Self::Zxy => Some((EulerRot::ZXYEx, [2, 0, 1])),
            Self::Zyx => Some((EulerRot::ZYXEx, [2, 1, 0])),
        }
    }

    pub fn read(self, rotation: Vec4) -> Quat {
        let rest = Vec3::new(rotation.y, rotation.z, rotation.w);
        match self.euler() {
            Some((order, [a, b, c])) => Quat::from_euler(order, rotation[a], rotation[b], rotation[c]),
            None if self == Self::AxisAngle => Quat::from_scaled_axis(rest.normalize_or_zero() * rotation.x),
            None => Quat::from_vec4(rest.extend(rotation.x).normalize_or(Vec4::W)),
        }
    }

    /// The way of writing a turn that is nearest to `before`.
    pub fn write(self, turn: Quat, before: Vec4) -> Vec4 {
        use std::f32::consts::PI;
        let near = |angle: f32, to: f32| to + wrap_deg((angle - to).to_degrees()).to_radians();
        let either = if let Some((order, axes)) = self.euler() {
            let (a, b, c) = turn.as_dquat().normalize().to_euler(order);
            let (a, b, c) = (a as f32, b as f32, c as f32);
            [[a, b, c], [a + PI, PI - b, c + PI]].map(|angles| {
                let mut rotation = Vec4::ZERO;
                axes.into_iter()
                    .zip(angles)
                    .for_each(|(axis, angle)| rotation[axis] = near(angle, before[axis]));
                rotation
            })
        } else if self == Self::AxisAngle {
            let angle = 2.0 * turn.xyz().length().atan2(turn.w);
            let axis = turn.xyz().normalize_or(Vec3::new(before.y, before.z, before.w).normalize_or(Vec3::Y));
            [1.0, -1.0].map(|sign| Vec4::from((near(angle * sign, before.x), axis * sign)))
        } else {
            [1.0, -1.0].map(|sign| Vec4::from((turn.w, turn.xyz())) * sign)
        };
        if either[0].distance(before) <= either[1].distance(before) { either[0] } else { either[1] }
    }
}
