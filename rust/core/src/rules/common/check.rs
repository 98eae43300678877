//! A rule as a listed check: a measure, and the range that it must stay in.

use super::Goal;
use crate::error::refuse;
use crate::math::as_printed;
use crate::measure::timeline::{Grain, Moment};
use crate::model::{Clip, Posed, Rig, Side};
use crate::posing::Draft;
use crate::rules::RULES;
use crate::{Error, Result};
use glam::Affine3A;
use serde::de::DeserializeOwned;
use std::ops::Range;
use std::sync::Arc;

pub trait Check: Sync {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading;

    fn grain(&self) -> Grain {
        Grain::Coarse
    }

    /// For a share or a cosine, where the lowest value is the worst.
    fn wants_more(&self) -> bool {
        false
    }

    /// What it asks of the solver. A check with none of this and the next two is only kept from getting worse.
    fn goal(&self) -> Option<Goal<'static>> {
        None
    }

    /// The move of a hand that would make it pass.
    fn hand_motion(&self, _: &Posed) -> Option<(Side, Affine3A)> {
        None
    }

    /// For a check of speed: slows these frames down, and says that it is one.
    fn remove_pops(&self, _frames: Range<usize>, _: &mut Draft) -> bool {
        false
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

/// What a check is to be run on.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub rig: &'a Rig,
    pub clip: Option<&'a Clip>,
    pub between_frames: bool,
}

impl<'a> Target<'a> {
    pub fn require_clip(&self, check: &str) -> Result<&'a Clip> {
        self.clip.ok_or_else(|| Error(format!("The '{check}' check is about motion, so it needs a clip.")))
    }
}

pub type Built<'a> = Result<Box<dyn Check + 'a>>;

/// A check's keys, as the user gave them.
pub trait Keys: Send + Sync {
    fn build<'a>(&self, target: Target<'a>) -> Built<'a>;
}

pub(super) type Parser = fn(&str, &mut dyn erased_serde::Deserializer) -> Result<Arc<dyn Keys>>;

pub fn parser<T: Keys + DeserializeOwned + 'static>(
    title: &str,
    keys: &mut dyn erased_serde::Deserializer,
) -> Result<Arc<dyn Keys>> {
    Ok(Arc::new(crate::parse::<T>(title, keys)?))
}

/// A check of a known type, whose keys have been read.
#[derive(Clone)]
pub struct Listed {
    pub name: &'static str,
    pub keys: Arc<dyn Keys>,
}

impl Listed {
    pub fn new<'de>(name: Option<&str>, keys: impl serde::Deserializer<'de>) -> Result<Self> {
        let checks = RULES.iter().filter_map(|rule| rule.check);
        let mut types =
            Vec::from_iter(checks.flat_map(|(names, read)| names.iter().map(move |&n| (n, read))));
        types.sort_by_key(|(name, _)| *name);
        let names = Vec::from_iter(types.iter().map(|(name, _)| *name));
        let Some(given) = name else { refuse!("A check needs a 'type'. Use one of: {}.", names.join(", ")) };
        let found = types.into_iter().find(|(name, _)| *name == given);
        let (name, read) = found.ok_or_else(|| Error::unknown("check type", given, names))?;
        let keys = read(&format!("The '{name}' check"), &mut <dyn erased_serde::Deserializer>::erase(keys))?;
        Ok(Self { name, keys })
    }
}

pub fn not_negative(title: &str, key: &str, value: f32) -> Result<f32> {
    if value < 0.0 {
        refuse!("{title}, '{key}': {value} is less than 0.");
    }
    Ok(value)
}
