//! Which controls bring which nodes to their places, as read from the rig's constraints.

use crate::model::{NodeId, RotationMode};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub struct Plan {
    pub controls: Vec<Control>,
    /// Of two goals with one control, the first has it.
    pub goals: Vec<Goal>,
    pub ik_arms: Vec<IkArm>,
    /// For each node, what it moves with: its parent, or the target of a constraint.
    pub carriers: Vec<Option<NodeId>>,
    /// How near every goal must land.
    pub cm: f32,
    pub degrees: f32,
    /// What of that the keys may be simplified within.
    pub key_cm: f32,
    pub key_degrees: f32,
}

/// A bone or object whose location, rotation and scale may be changed.
#[derive(Debug, Deserialize)]
pub struct Control {
    pub node: NodeId,
    pub mode: RotationMode,
    pub location: Location,
    /// A bone with no constraint that inherits everything, so that its channels follow from its place alone.
    pub plain: bool,
    /// It does not turn with its parent.
    pub hinged: bool,
}

/// The axes that a location counts in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    /// Those that the rotation starts from.
    Own,
    /// Those of the bone at rest on its parent.
    Rest,
    Parent,
    /// A connected bone has none.
    Fixed,
}

#[derive(Debug, Deserialize)]
pub struct Goal {
    /// The node whose place is asked for.
    pub asked: NodeId,
    /// The node that is brought there in its stead, with the same motion. Mostly the same.
    pub node: NodeId,
    /// An index into the controls. `None` for a bone that IK places.
    pub control: Option<usize>,
    /// The control only lends the node its turn.
    pub turn_only: bool,
    /// The node only points at a target, so its roll may be out of the control's hands.
    pub aimed: bool,
}

#[derive(Debug, Deserialize)]
pub struct IkArm {
    /// Indices into the goals: upper arm, forearm and hand.
    pub chain: [usize; 3],
    /// Indices into the controls.
    pub target: usize,
    pub pole: Option<usize>,
    pub root: usize,
    pub stretches: bool,
}
