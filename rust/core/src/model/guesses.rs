//! What was guessed about a rig, and which of the guesses were close.

use glam::Vec3;
use indexmap::IndexMap;
use serde::Serialize;

#[derive(Debug, Clone, Default)]
pub struct Guesses {
    /// For each set-up key that was left to be found: what was chosen, and why.
    pub notes: IndexMap<&'static str, String>,
    pub doubts: Vec<Doubt>,
}

/// A guess that was close.
#[derive(Debug, Clone, Serialize)]
pub struct Doubt {
    /// The set-up key that decides it.
    pub setting: &'static str,
    pub message: String,
    /// Stating this ends the doubt and changes nothing else.
    pub chosen: Alternative,
    pub alternatives: Vec<Alternative>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Alternative {
    pub label: String,
    /// Set-up keys and their values.
    pub settings: IndexMap<&'static str, Setting>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Setting {
    Flag(bool),
    Number(f64),
    Name(String),
    Names(Vec<String>),
    Vector([f64; 3]),
    Table(IndexMap<String, String>),
}

impl Guesses {
    pub fn note(&mut self, key: &'static str, what: impl Into<String>) {
        self.notes.insert(key, what.into());
    }

    /// `chosen` and each alternative is a label, and a value for the setting.
    pub fn doubt(
        &mut self,
        setting: &'static str,
        message: impl Into<String>,
        chosen: (String, Setting),
        alternatives: impl IntoIterator<Item = (String, Setting)>,
    ) {
        let option = |(label, value)| Alternative { label, settings: [(setting, value)].into() };
        let alternatives = alternatives.into_iter().map(option).collect();
        self.doubts.push(Doubt { setting, message: message.into(), chosen: option(chosen), alternatives });
    }
}

impl Setting {
    pub fn name(name: &str) -> Self {
        Self::Name(name.to_string())
    }

    pub fn vector(vector: Vec3) -> Self {
        Self::Vector(crate::math::rounded_vec(vector, 4))
    }
}
