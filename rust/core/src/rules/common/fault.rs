//! One rule broken by one body part at one moment.

use crate::model::{NodeId, Segments, Side};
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
    /// Measures more of it, if it turns out to be a finding's worst moment.
    pub look_closer: Option<fn(&crate::model::Posed, &mut Self)>,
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
    pub fn is_plain(&self) -> bool {
        self.on_screen && self.excess >= 1.0
    }
}
