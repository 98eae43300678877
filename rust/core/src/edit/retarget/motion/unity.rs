//! The clips that Unity cuts from an FBX file's takes, as the .meta file beside it lists them.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Meta {
    #[serde(rename = "ModelImporter")]
    importer: Option<Importer>,
}

#[derive(Deserialize)]
struct Importer {
    animations: Option<Animations>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Animations {
    clip_animations: Option<Vec<UnityClip>>,
}

/// Frames count from the take's time 0, at the file's rate.
#[derive(Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase"))]
pub struct UnityClip {
    name: String,
    take_name: Option<String>,
    first_frame: f64,
    last_frame: f64,
    #[serde(default)]
    loop_time: u8,
}

pub fn read_unity_clips(text: &str) -> Result<Vec<UnityClip>> {
    let meta: Meta = serde_norway::from_str(text).map_err(|error| Error(error.to_string()))?;
    Ok(meta.importer.and_then(|importer| importer.animations?.clip_animations).unwrap_or_default())
}
