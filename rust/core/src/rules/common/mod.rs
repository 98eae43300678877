//! What all rules share, and what runs them.

mod body_part;
mod causes;
mod check;
mod constraint;
mod context;
mod fault;
mod findings;
mod glance;
mod inspector;
mod movers;
mod scan;
mod selection;
mod set;

pub use body_part::BodyPart;
pub use check::{Built, Check, Keys, Listed, Reading, Target, not_negative, parser};
pub use constraint::{Constraint, Goal, Key, Scope, Unit, constraints};
pub use context::{Inspection, Survey};
pub use fault::{Blame, Fault, FirstGuess, Guessed, Precedence};
pub use findings::{Finding, faults_in, finders_over_clip};
pub use glance::Forerunner;
pub use inspector::Inspector;
pub use movers::{Kind, Mover, moving_nodes};
pub use scan::{Entry, Row, Scheduled, scan_clip, schedule};
pub use selection::select_segments;
pub use set::{SetArgs, SetReport, check_set};

use crate::model::Rig;
use crate::posing::Linearised;
use indexmap::IndexMap;

/// A rule has whichever of these apply to it.
pub struct Rule {
    /// The `type`s under which it can be listed as a check or a goal, and what reads its keys.
    pub check: Option<(&'static [&'static str], check::Parser)>,
    /// As a default check, what it finds in one pose.
    pub at_moment: Option<fn(&Inspection) -> Vec<Fault>>,
    /// As a default check, what it finds in motion.
    pub over_clip: Option<fn(&Survey) -> Vec<Fault>>,
    /// For the solver, the values of one pose that must stay under their limits.
    pub constraints: Option<fn(&Linearised, Scope) -> Vec<Constraint>>,
    /// Says what it cannot do on a rig.
    pub skips: fn(&Rig, &mut Skips),
}

impl Rule {
    pub const NONE: Self =
        Self { check: None, at_moment: None, over_clip: None, constraints: None, skips: |_, _| () };
}

/// For each rule or check that a rig lacks the bones or meshes for, the reason.
#[derive(Debug, Default, serde::Serialize)]
pub struct Skips(IndexMap<&'static str, String>);

impl Skips {
    pub fn of(rig: &Rig) -> Self {
        let mut skips = Self::default();
        super::RULES.iter().for_each(|rule| (rule.skips)(rig, &mut skips));
        skips
    }

    /// The first reason for each counts.
    pub fn add(&mut self, applies: bool, names: &[&'static str], reason: &str) {
        for &name in names.iter().filter(|_| applies) {
            self.0.entry(name).or_insert_with(|| reason.to_string());
        }
    }
}
