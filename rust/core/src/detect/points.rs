//! The points that the set-up states.

use super::Setup;
use crate::math::unit;
use crate::model::{Marker, NodeId, Points, Pose, Weapon, flip_left};
use crate::{Error, Result};

pub fn stated(setup: &Setup, idle: &Pose, gun: Option<NodeId>, weapon: Option<&Weapon>) -> Result<Points> {
    let origin = gun.map(|gun| idle.at(gun)).unwrap_or_default();
    let parts = weapon.map(|weapon| weapon.parts.as_slice()).unwrap_or_default();
    let mut points = Points::default();
    for (name, &position) in &setup.points {
        points.0.insert(
            name.clone(),
            Marker { position: origin + flip_left(position), normal: None, rides: gun },
        );
    }
    for (name, part) in &setup.point_parts {
        let Some(part) = parts.iter().find(|each| each.name == *part) else {
            return Err(Error::unknown("part in 'point_parts'", part, parts.iter().map(|part| &part.name)));
        };
        let Some(point) = points.0.get_mut(name) else {
            return Err(Error::unknown("point in 'point_parts'", name, setup.points.keys()));
        };
        point.rides = Some(part.nodes[0]);
    }
    Ok(points)
}

/// Comes last, as a point that was found may be given a normal too.
pub fn add_normals(points: &mut Points, setup: &Setup, warnings: &mut Vec<String>) {
    for (name, &normal) in &setup.normals {
        match points.0.get_mut(name) {
            Some(point) => point.normal = Some(unit(flip_left(normal))),
            None => {
                warnings.push(format!("The rig has no point '{name}', so its entry in 'normals' is ignored."))
            }
        }
    }
}
