//! Named places: the rig's points, fingertips and bones.

use super::{Digit, Frame, NodeId, Posed, Rig, Side};
use crate::error::refuse;
use crate::{Error, Result};
use glam::Vec3;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

/// One of the rig's own points, at idle.
#[derive(Debug, Clone, Copy)]
pub struct Marker {
    pub position: Vec3,
    pub normal: Option<Vec3>,
    pub rides: Option<NodeId>,
}

#[derive(Debug, Clone, Default)]
pub struct Points(pub IndexMap<String, Marker>);

impl Points {
    pub fn add_if_missing(&mut self, name: &str, position: Vec3, rides: NodeId) -> bool {
        let missing = !self.0.contains_key(name);
        self.0.entry(name.to_string()).or_insert(Marker { position, normal: None, rides: Some(rides) });
        missing
    }
}

/// A point as a user gives it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a point: a name, or [x, y, z]")]
pub enum PointRef {
    Name(String),
    Coordinates(Vec3),
}

impl PointRef {
    pub fn port() -> Self {
        Self::Name("port".to_string())
    }
}

/// A point that can be placed in any pose.
#[derive(Debug, Clone, Copy)]
pub enum Point {
    Marker(Marker),
    Fingertip(Side, Digit),
    Wrist(Side),
    Node(NodeId),
    Coordinates(Frame, Vec3),
}

impl Rig {
    pub fn fingertips(&self) -> impl Iterator<Item = (String, Point)> {
        let digits = self.arms.iter().flat_map(|arm| arm.digits.iter().map(|bones| (arm.side, bones.digit)));
        digits.map(|(side, digit)| (format!("{}_tip_{side}", digit.name()), Point::Fingertip(side, digit)))
    }

    /// The rear one and the front one.
    pub fn require_sights(&self) -> Result<[Marker; 2]> {
        self.require_weapon()?;
        match ["rear_sight", "front_sight"].map(|name| self.points.0.get(name)) {
            [Some(&rear), Some(&front)] => Ok([rear, front]),
            _ => refuse!(
                "No sights were found on the weapon. State 'rear_sight' and 'front_sight' in 'points'."
            ),
        }
    }

    /// What the weapon is turned about. A prop that is no gun has no stock, so it turns about its own origin.
    pub fn pivot(&self, given: &PointRef) -> Result<Point> {
        match given {
            PointRef::Name(name) if name == "stock" && !self.points.0.contains_key(name) => {
                Ok(Point::Coordinates(Frame::Gun, Vec3::ZERO))
            }
            _ => self.point(given, Frame::Gun),
        }
    }

    /// Looks a name up among the rig's points, then fingertips, then bones. Coordinates are in `frame`.
    pub fn point(&self, given: &PointRef, frame: Frame) -> Result<Point> {
        let name = match given {
            PointRef::Coordinates(at) if at.abs().max_element() < 1e6 => {
                return Ok(Point::Coordinates(frame, *at));
            }
            PointRef::Coordinates(at) => {
                refuse!("The point {at} is more than 10 km away. Coordinates are in cm.")
            }
            PointRef::Name(name) => name,
        };
        let marker = self.points.0.get(name).map(|&marker| Point::Marker(marker));
        let tip = || self.fingertips().find(|(tip, _)| tip == name).map(|(_, point)| point);
        let wrist = || {
            self.arms
                .iter()
                .find(|arm| *name == format!("hand_{}", arm.side))
                .map(|arm| Point::Wrist(arm.side))
        };
        marker.or_else(tip).or_else(wrist).or_else(|| self.node_named(name).map(Point::Node)).ok_or_else(
            || {
                if name == "port" {
                    return Error(
                        "This rig has no point 'port'. Add it to the rig's 'points', or name another point."
                            .into(),
                    );
                }
                let tips = self.fingertips().map(|(tip, _)| tip);
                let known = self.points.0.keys().cloned().chain(tips).chain(self.node_names());
                Error::unknown("point or bone", name, IndexSet::<_>::from_iter(known))
            },
        )
    }
}

impl Point {
    pub fn at(&self, posed: &Posed) -> Vec3 {
        match *self {
            Self::Marker(marker) => posed.carried(marker.rides).transform_point3(marker.position),
            Self::Fingertip(side, digit) => {
                posed.joints[side].digits[digit as usize].map_or(Vec3::ZERO, |d| d.tip())
            }
            Self::Wrist(side) => posed.joints[side].wrist,
            Self::Node(node) => posed.pose.at(node),
            Self::Coordinates(frame, at) => posed.space(frame).point_to_lab(at),
        }
    }
}
