//! Between Blender's world and the Lab's frames: `pick`, `to_world` and `from_world`.

use crate::Result;
use crate::error::refuse;
use crate::geometry::{area_vector, lanes};
use crate::math::{least_by, rounded_vec, unit};
use crate::model::{Frame, PointRef, Posed};
use glam::Vec3;
use parry3d::query::{Ray, RayCast};
use parry3d::shape::Triangle;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct PickArgs {
    origin: Vec3,
    direction: Vec3,
}

/// The first place where a ray meets the weapon. The arms do not stop it.
pub fn pick(posed: &Posed, args: PickArgs) -> Result<Value> {
    let rig = posed.rig;
    let weapon = rig.require_weapon()?;
    let Some(direction) = rig.from_world.transform_vector3(args.direction).try_normalize() else {
        refuse!("The ray's direction has no length. Give three numbers that are not all 0.")
    };
    let origin = rig.from_world.transform_point3(args.origin);
    let mut hits = Vec::new();
    for piece in &posed.weapon().pieces {
        let ray =
            Ray::new(piece.from_lab.transform_point3(origin), piece.from_lab.transform_vector3(direction));
        piece.shape.solid.visit_drawn(
            |boxes| boxes.reaching(glam::Vec4::W),
            |corners, used| {
                for triangle in lanes(used).map(|lane| corners.map(|corner| corner.lane(lane))) {
                    let distance = Triangle::from(triangle).cast_local_ray(&ray, f32::MAX, true);
                    let normal = || unit(piece.to_lab.transform_vector3(area_vector(triangle)));
                    hits.extend(distance.map(|distance| (distance, normal(), piece.part)));
                }
            },
        );
    }
    let Some((distance, normal, part)) = least_by(hits, |hit| hit.0) else { return Ok(Value::Null) };
    let (point, normal) = (origin + direction * distance, -normal * normal.dot(direction).signum());
    let (gun, gun_at_idle) = (posed.space(Frame::Gun), rig.posed(&rig.idle).space(Frame::Gun));
    let home = posed.carried(Some(weapon.node_of(part))).inverse();
    Ok(json!({
        "point": rounded_vec(gun.point(point), 2),
        "normal": rounded_vec(gun.direction(normal), 3),
        "part": part.map(|part| &weapon.parts[part].name),
        "point_at_idle": rounded_vec(gun_at_idle.point(home.transform_point3(point)), 2),
        "normal_at_idle": rounded_vec(gun_at_idle.direction(home.transform_vector3(normal)), 3),
    }))
}

#[derive(Deserialize)]
pub struct ToWorldArgs {
    point: PointRef,
    frame: Frame,
}

pub fn to_world(posed: &Posed, ToWorldArgs { point, frame }: ToWorldArgs) -> Result<Value> {
    let in_lab = posed.rig.point(&point, frame)?.at(posed);
    Ok(json!({"position": posed.rig.from_world.inverse().transform_point3(in_lab)}))
}

#[derive(Deserialize)]
pub struct FromWorldArgs {
    position: Vec3,
    frame: Frame,
}

pub fn from_world(posed: &Posed, FromWorldArgs { position, frame }: FromWorldArgs) -> Result<Value> {
    let in_lab = posed.rig.from_world.transform_point3(position);
    Ok(json!({"point": rounded_vec(posed.space(frame).point(in_lab), 3)}))
}
