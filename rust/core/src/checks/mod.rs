//! Checks: a measure, and the range it must stay in. A new check is a file here and a line in `TYPES`.

mod anatomy;
mod barrel;
mod clearance;
mod distance;
mod faces_eye;
mod grip;
pub mod hold;
mod near_plane;
mod on_screen;
pub mod pop;
mod remedy;
mod scan;
mod seen_clipping;
mod selection;
mod set;
mod sleeve_end;
mod visible;

pub use faces_eye::Surface;
pub use grip::split_sides;
pub use remedy::Remedy;
pub use scan::{Scheduled, scan_clip, schedule};
pub use selection::select_segments;
pub use set::check_set;

use crate::error::refuse;
use crate::math::as_printed;
use crate::measure::timeline::{Grain, Moment};
use crate::model::{Clip, Posed, Rig};
use crate::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub trait Check: Sync {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading;

    fn grain(&self) -> Grain {
        Grain::Coarse
    }

    /// For a share or a cosine, where the lowest value is the worst.
    fn wants_more(&self) -> bool {
        false
    }

    fn remedy(&self) -> Remedy {
        Remedy::None
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub value: f32,
    /// 0 when the check passes. About 1 is a clear miss, whatever the unit, so that shortfalls can be summed.
    pub shortfall: f32,
    /// For a check that watches rotation too: the reply's key for it, and its value.
    pub turn: Option<(&'static str, f32)>,
}

impl Reading {
    /// `clear_miss` is the excess that makes a shortfall of 1.
    pub fn at_most(value: f32, limit: f32, decimals: i32, clear_miss: f32) -> Self {
        let value = as_printed(value, decimals);
        Self { value, shortfall: (value - limit).max(0.0) / clear_miss, turn: None }
    }

    pub fn at_least(value: f32, limit: f32) -> Self {
        let value = as_printed(value, 3);
        Self { value, shortfall: (limit - value).max(0.0), turn: None }
    }

    pub fn count(faults: usize) -> Self {
        Self::at_most(faults as f32, 0.0, 0, 1.0)
    }

    pub fn with_turn(self, key: &'static str, turn: Self) -> Self {
        Self { shortfall: self.shortfall + turn.shortfall, turn: Some((key, turn.value)), ..self }
    }

    pub fn passes(&self) -> bool {
        self.shortfall <= 0.0
    }
}

/// A check's keys, and what it is to be run on.
pub struct Request<'a> {
    pub rig: &'a Rig,
    clip: Option<&'a Clip>,
    pub between_frames: bool,
    name: &'static str,
    keys: Map<String, Value>,
}

impl<'a> Request<'a> {
    fn keys<T: DeserializeOwned>(&self) -> Result<T> {
        crate::parse(&self.title(), Value::Object(self.keys.clone()))
    }

    fn title(&self) -> String {
        format!("The '{}' check", self.name)
    }

    fn clip(&self) -> Result<&'a Clip> {
        self.clip.ok_or_else(|| Error(format!("{} is about motion, so it needs a clip.", self.title())))
    }
}

pub fn not_negative(title: &str, key: &str, value: f32) -> Result<f32> {
    if value < 0.0 {
        refuse!("{title}, '{key}': {value} is less than 0.");
    }
    Ok(value)
}

type Built<'a> = Result<Box<dyn Check + 'a>>;
type Builder = for<'a> fn(&Request<'a>) -> Built<'a>;

const TYPES: [(&str, Builder); 14] = [
    ("anatomy", anatomy::build),
    ("barrel", barrel::build),
    ("clearance", clearance::build),
    ("contact", distance::build),
    ("distance", distance::build),
    ("faces_eye", faces_eye::build),
    ("grip", grip::build),
    ("hold", hold::build),
    ("near_plane", near_plane::build),
    ("on_screen", on_screen::build),
    ("pop", pop::build),
    ("seen_clipping", seen_clipping::build),
    ("sleeve_end", sleeve_end::build),
    ("visible", visible::build),
];

/// Builds a check from `{"type": ..., ...}`.
pub fn build<'a>(
    rig: &'a Rig,
    clip: Option<&'a Clip>,
    between_frames: bool,
    mut keys: Map<String, Value>,
) -> Built<'a> {
    let names = TYPES.map(|(name, _)| name);
    let Some(Value::String(given)) = keys.shift_remove("type") else {
        refuse!("A check needs a 'type'. Use one of: {}.", names.join(", "));
    };
    let (name, builder) = TYPES
        .into_iter()
        .find(|(name, _)| *name == given)
        .ok_or_else(|| Error::unknown("check type", &given, names))?;
    keys.retain(|_, value| !value.is_null());
    builder(&Request { rig, clip, between_frames, name, keys })
}
