//! What was found, as `describe` reports it.

use crate::math::{rounded, rounded_vec};
use crate::model::{Frame, Prop, Rig};
use serde_json::{Map, Value, json};

impl Rig {
    pub fn describe(&self) -> Value {
        let (skeleton, idle) = (&self.skeleton, self.posed(&self.idle));
        let (gun, arms) = (idle.space(Frame::Gun), idle.space(Frame::Arms));
        let points = self.points.0.iter();
        let normals = points.clone().filter_map(|(name, point)| {
            Some((name.clone(), json!(rounded_vec(gun.direction(point.normal?), 3))))
        });
        let parts = self.weapon.iter().flat_map(|weapon| &weapon.parts);
        let names =
            |nodes: &[usize]| json!(nodes.iter().map(|&node| skeleton.name(node)).collect::<Vec<_>>());
        let to_world = self.from_world.inverse();
        let world_axis = |axis: glam::Vec3| rounded_vec(to_world.transform_vector3(axis).normalize(), 4);
        let eye = self.eye.at_idle;
        let barrel = |barrel: Option<glam::Vec3>| barrel.map(|barrel| rounded_vec(arms.direction(barrel), 4));
        let prop = |prop: &Prop| {
            let own =
                parts.clone().filter(|part| part.of.is_some() && prop.pieces.contains_key(&part.nodes[0]));
            json!({
                "name": prop.name,
                "node": skeleton.name(prop.node()),
                "meshes": self.meshes.names(&Vec::from_iter(prop.triangles())),
                "parts": own.map(|part| &part.name).collect::<Vec<_>>(),
                "barrel": barrel(prop.barrel),
                "in_use": prop.is_in_use,
            })
        };
        json!({
            "frames": {
                "gun": match self.gun {
                    Some(node) => format!("cm from '{}', riding the weapon: +X its left, +Y forward, +Z up", skeleton.name(node)),
                    None => "the same as arms, as this rig has no weapon".to_string(),
                },
                "arms": "cm from the world's origin: +X the player's left, +Y forward, +Z up",
                "view": "cm from the eye: +X right, +Y forward, +Z up",
            },
            "turns": "degrees: +roll lifts the weapon's right side, +pitch lifts the muzzle, +swing takes the muzzle left",
            "points": points.map(|(name, point)| (name.clone(), json!(rounded_vec(gun.point(point.position), 2)))).collect::<Map<_, _>>(),
            "normals": normals.collect::<Map<_, _>>(),
            "parts": parts.clone().map(|part| (part.name.clone(), names(&part.nodes))).collect::<Map<_, _>>(),
            "eye_arms_cm": rounded_vec(arms.point(eye.position), 2),
            "eye_follows": self.eye.follows.map(|node| skeleton.name(node)),
            "fov_deg": rounded(eye.fov_deg, 2),
            "aspect": rounded(eye.aspect, 4),
            "near_cm": rounded(eye.near_cm, 2),
            "body_names": self.body_names(),
            "armature": skeleton.name(self.armature()),
            "roles": self.roles().map(|(role, node)| (role, json!(skeleton.name(node)))).collect::<Map<_, _>>(),
            "arms_meshes": self.meshes.names(&self.skin.source_triangles),
            "weapon_meshes": self.meshes.names(self.weapon.as_ref().map_or(&[], |weapon| &weapon.triangles)),
            "cm_per_unit": rounded(self.cm_per_unit, 6),
            "forward": world_axis(glam::Vec3::Y),
            "up": world_axis(glam::Vec3::Z),
            "barrel": self.weapon.as_ref().and_then(|weapon| barrel(weapon.barrel)),
        "props": self.props.iter().map(prop).collect::<Vec<_>>(),
        "sides": self.sides().collect::<Vec<_>>(),
        "eye_is_estimate": self.eye.is_estimate,
            "poles": self.sides().map(|side| (side.to_string(), json!(rounded_vec(arms.point(self.poles[side]), 2)))).collect::<Map<_, _>>(),
            "guessed": self.guessed.notes,
        "doubts": self.guessed.doubts,
            "skipped": crate::rules::Skips::of(self),
            "warnings": self.warnings,
        })
    }

    /// The names that stand for places on the body wherever a point is asked for.
    fn body_names(&self) -> Vec<String> {
        self.roles().map(|(role, _)| role).chain(self.fingertips().map(|(tip, _)| tip)).collect()
    }
}
