//! A surface of the weapon is turned toward the eye.

use super::{Built, Check, Keys, Reading, Rule, Target, parser};
use crate::error::refuse;
use crate::measure::timeline::Moment;
use crate::model::{Frame, NodeId, Point, PointRef, Posed, Rig, flip_left};
use glam::Vec3;
use serde::Deserialize;

pub const RULE: Rule = Rule { check: Some((&["faces_eye"], parser::<Given>)), ..Rule::NONE };

/// A point with a normal.
pub struct Surface {
    pub point: Point,
    /// At idle, in lab space.
    normal: Vec3,
    rides: Option<NodeId>,
}

impl Surface {
    /// `normal` is in the gun frame. Without one, the point must have its own.
    pub fn new(rig: &Rig, point: &PointRef, normal: Option<Vec3>) -> crate::Result<Self> {
        let point = rig.point(point, Frame::Gun)?;
        let (normal, rides) = match (normal, point) {
            (Some(given), _) => (flip_left(given).try_normalize(), rig.gun),
            (None, Point::Marker(marker)) => (marker.normal, marker.rides),
            _ => (None, None),
        };
        let Some(normal) = normal else {
            refuse!(
                "faces_eye needs the way the point faces. Give 'normal' a direction, or add one to the rig's 'normals'."
            );
        };
        Ok(Self { point, normal, rides })
    }

    pub fn facing(&self, posed: &Posed) -> f32 {
        crate::measure::view::facing(
            posed,
            self.point.at(posed),
            posed.carried(self.rides).transform_vector3(self.normal),
        )
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    #[serde(default = "PointRef::port")]
    point: PointRef,
    normal: Option<Vec3>,
    min: Option<f32>,
}

struct FacesEye {
    surface: Surface,
    min: f32,
}

impl Keys for Given {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        Ok(Box::new(FacesEye {
            surface: Surface::new(rig, &self.point, self.normal)?,
            min: self.min.unwrap_or(0.5),
        }))
    }
}

impl Check for FacesEye {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_least(self.surface.facing(posed), self.min)
    }

    fn wants_more(&self) -> bool {
        true
    }
}
