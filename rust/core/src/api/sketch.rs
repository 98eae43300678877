//! What a sheet needs to know of a pose.

use crate::model::{Posed, Segments};
use glam::Vec3;
use serde_json::{Map, Value, json};

/// The eye, and the ends of each segment.
pub fn sketch(posed: &Posed) -> Value {
    let eye = posed.eye();
    let axes =
        Segments::ALL.iter().filter_map(|segment| Some((segment.to_string(), json!(posed.axis(segment)?))));
    json!({
        "eye": {
            "position": eye.position,
            "forward": eye.turn * Vec3::Y,
            "up": eye.turn * Vec3::Z,
            "fov_deg": eye.fov_deg,
            "aspect": eye.aspect,
            "near_cm": eye.near_cm,
        },
        "axes": axes.collect::<Map<_, _>>(),
    })
}
