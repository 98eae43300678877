//! One rule broken by one body part at one moment.

use super::{Finding, Goal, Survey};
use crate::model::{NodeId, Segments, Side};
use crate::posing::Draft;
use glam::Vec3;

#[derive(Debug, Clone, Default)]
pub struct Fault {
    pub check: &'static str,
    pub rule: &'static str,
    pub side: Option<Side>,
    pub subject: String,
    pub seconds: f64,
    pub value: f32,
    pub limit: f32,
    pub unit: &'static str,
    /// How far past the limit, whatever the unit. From 1 on, a player who sees the place would notice.
    pub excess: f32,
    /// The eye sees `place`.
    pub on_screen: bool,
    /// A sentence on what is wrong.
    pub what: String,
    pub advice: String,
    /// The bone or object to select.
    pub node: NodeId,
    pub place: Vec3,
    /// What a close-up should show.
    pub segments: Segments,
    pub seen_pixels: Option<usize>,
    pub blame: Blame,
    /// As a warning it shows so little that it gives way to any other.
    pub is_minor: bool,
    /// Measures more of it, if it turns out to be a finding's worst moment.
    pub look_closer: Option<fn(&crate::model::Posed, &mut Self)>,
    /// What it asks of the solver.
    pub goal: Option<fn(&Self) -> Goal<'static>>,
    pub first_guess: Option<FirstGuess>,
}

/// A repair that a local solver could not find. It looks for the fault anew, as earlier ones may have removed it.
pub type FirstGuess = (Precedence, fn(&Survey, &Finding, &mut Draft) -> Guessed);

/// The error says why the clip is better left as it is.
pub type Guessed = Result<(), &'static str>;

/// Each kind of fault can pass for the later ones, so it is repaired before them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Pop,
    Seating,
    Loop,
    Slip,
    Pose,
}

/// What one would correct to be rid of a fault.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Blame {
    /// The motion, such as a pop or a slip. It is noticed at once, and brings other faults with it.
    Motion,
    /// The hand's place on a prop. It brings other faults with it.
    Seating,
    Hand,
    #[default]
    Arm,
}

impl Fault {
    /// The upper arm and forearm of its side, or with none, of both.
    pub fn arms(&self) -> Segments {
        self.side.map_or(Segments::ALL, Segments::of_side).filter(|segment| !segment.is_hand())
    }

    pub fn is_plain(&self) -> bool {
        self.on_screen && self.excess >= 1.0
    }
}
