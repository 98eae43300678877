//! What a check asks of a mend.

use super::hold::Placement;
use super::pop::Speed;
use crate::measure::Body;
use crate::model::{NodeId, Point, Segments, Side, Sides};

#[derive(Clone)]
pub enum Remedy {
    /// The check is only reported, and kept from getting worse.
    None,
    Anatomy {
        sides: Sides,
        fingers: bool,
    },
    Clear {
        segments: Segments,
        body: Body,
        max_cm: f32,
    },
    Unseen {
        segments: Segments,
    },
    Hold {
        side: Side,
        against: NodeId,
        reference: Placement,
        /// The frame at or before the reference.
        anchor: usize,
    },
    Contact {
        side: Side,
        ends: [Point; 2],
        max_cm: f32,
    },
    Pop {
        nodes: Vec<NodeId>,
        limit: Speed,
    },
    SleeveEnd(Sides),
    NearPlane,
}
