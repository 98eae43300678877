//! What a user states about a rig. Whatever is left out is found.

use crate::error::{refuse, require_within};
use crate::model::{Limits, Names, Side};
use crate::{Error, Result, parse};
use glam::Vec3;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The keys of a rigs.json entry that concern measuring.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub armature: Option<String>,
    pub bones: IndexMap<String, String>,
    pub arms_meshes: Option<Names>,
    pub weapon_meshes: Option<Names>,
    pub cm_per_unit: Option<f32>,
    pub forward: Option<Direction>,
    pub up: Option<Direction>,
    pub barrel: Option<Vec3>,
    pub is_gun: Option<bool>,
    /// The caller attaches the weapon to this bone, in the way that `weapon_seat` says.
    pub weapon_rides: Option<String>,
    pub weapon_seat: Option<Seat>,
    pub idle_clip: Option<String>,
    pub eye: Option<Vec3>,
    pub eye_follows: Option<String>,
    pub fov_deg: Option<f32>,
    pub aspect: Option<f32>,
    pub near_cm: Option<f32>,
    pub parts: IndexMap<String, Names>,
    pub points: IndexMap<String, Vec3>,
    pub point_parts: IndexMap<String, String>,
    pub normals: IndexMap<String, Vec3>,
    pub poles: IndexMap<Side, Vec3>,
    limits: IndexMap<String, Value>,
    finger_limits: IndexMap<String, Value>,
    thumb_limits: IndexMap<String, Value>,
    #[serde(flatten)]
    unknown: IndexMap<String, Value>,
}

/// How a loose weapon is put on the bone that it is to ride.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seat {
    /// Where it lies at idle.
    InPlace,
    /// Where it lies with the arms at rest.
    AtRest,
    /// With its file's origin on the bone, and turned as it is in its file.
    Upright,
    /// With its file's origin on the bone, and its axes along the bone's.
    OnBone,
    /// With its grip or handle in the hand, by its shape.
    InHand,
}

/// A direction in Blender's world: `"-Y"`, or three numbers.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub struct Direction(pub Vec3);

impl TryFrom<Value> for Direction {
    type Error = &'static str;

    fn try_from(value: Value) -> std::result::Result<Self, Self::Error> {
        let axis = |text: &str| {
            let text = text.trim().replace('\u{2212}', "-").to_lowercase();
            let axis = Vec3::AXES
                [["x", "y", "z"].iter().position(|name| *name == text.trim_start_matches(['+', '-']))?];
            Some(if text.starts_with('-') { -axis } else { axis })
        };
        let vector = value.as_str().map_or_else(|| Vec3::deserialize(&value).ok(), axis);
        vector
            .and_then(Vec3::try_normalize)
            .map(Self)
            .ok_or("expected an axis such as \"-Y\", or three numbers")
    }
}

impl Setup {
    pub fn from_json(value: Value) -> Result<Self> {
        let setup: Self = parse("The rig's set-up", value)?;
        let ranges = [
            ("cm_per_unit", setup.cm_per_unit, 1e-6, 1e6),
            ("fov_deg", setup.fov_deg, 1.0, 170.0),
            ("aspect", setup.aspect, 0.25, 8.0),
            ("near_cm", setup.near_cm, 0.01, 100.0),
        ];
        for (key, value, least, most) in ranges {
            require_within(key, value, least..=most).map_err(|error| Error(format!("The rig's {error}")))?;
        }
        let directions = setup.normals.iter().map(|(name, normal)| (name.as_str(), *normal));
        for (name, direction) in directions.chain(setup.barrel.map(|barrel| ("barrel", barrel))) {
            if direction.try_normalize().is_none() {
                refuse!("The direction of '{name}' has no length. Give three numbers that are not all 0.");
            }
        }
        Ok(setup)
    }

    /// The joint limits, and a warning for each key of the set-up that means nothing.
    pub fn limits_and_warnings(&self) -> Result<(Limits, Vec<String>)> {
        let mut unknown: Vec<String> = self.unknown.keys().cloned().collect();
        let limits =
            Limits::with_overrides(&self.limits, &self.finger_limits, &self.thumb_limits, &mut unknown)?;
        let named = unknown.iter().filter(|key| !key.starts_with('_'));
        Ok((
            limits,
            named
                .map(|key| format!("The rig's set-up has the unknown key '{key}', which is ignored."))
                .collect(),
        ))
    }
}
