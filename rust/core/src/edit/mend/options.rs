//! How far a mend may go.

use crate::Result;
use crate::error::{refuse, require_within};
use crate::model::{Names, NodeId, Rig, Sides};
use crate::rules::BodyPart;
use crate::solve::Weights;
use crate::solve::terms::Allowances;
use serde::Deserialize;

const FLOATING_SHOULDER_CM: f32 = 15.0;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub max_swing_deg: f32,
    pub spread_frames: usize,
    /// With none, the shoulders of floating arms slide and those of a body do not.
    pub shoulder_cm: Option<f32>,
    pub gun_cm: f32,
    pub between_frames: bool,
    pub sides: Sides,
    /// Nothing changes outside these seconds.
    pub during: Option<[f64; 2]>,
    /// The share of the change that is made.
    pub strength: f32,
    /// Bones, roles and digits that stay where they are.
    pub keep: Names,
    #[serde(skip)]
    pub weights: Weights,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_swing_deg: 90.0,
            spread_frames: 4,
            shoulder_cm: None,
            gun_cm: 0.0,
            between_frames: true,
            sides: Sides::BOTH,
            during: None,
            strength: 1.0,
            keep: Names::default(),
            weights: Weights::MEND,
        }
    }
}

impl Options {
    pub(super) fn validate(&self) -> Result<()> {
        if let Some([from, to]) = self.during.filter(|[from, to]| from >= to) {
            refuse!("'during' is {from} to {to} s, which leaves no time to mend in. Give [from, to].");
        }
        require_within("max_swing_deg", self.max_swing_deg, 0.0..=180.0)?;
        require_within("spread_frames", self.spread_frames, 0..=1000)?;
        require_within("shoulder_cm", self.shoulder_cm, 0.0..=100.0)?;
        require_within("strength", self.strength, 0.0..=1.0)?;
        require_within("gun_cm", self.gun_cm, 0.0..=100.0)
    }

    pub fn allowances(&self, rig: &Rig) -> Allowances {
        let shoulder_cm =
            self.shoulder_cm.unwrap_or(if rig.skin.floats { FLOATING_SHOULDER_CM } else { 0.0 });
        Allowances { swing_deg: self.max_swing_deg, shoulder_cm, gun_cm: self.gun_cm }
    }

    /// Those named in `keep`, and the whole of an arm that is not among `sides`.
    pub(super) fn kept_nodes(&self, rig: &Rig) -> Result<Vec<NodeId>> {
        let sides = rig.require_sides(self.sides)?;
        let left_out = rig.arms.iter().filter(|arm| !sides.0[arm.side]);
        let mut nodes = Vec::from_iter(left_out.flat_map(|arm| arm.roles()).map(|(_, node)| node));
        for name in &self.keep.0 {
            let mut digits = rig.arms.iter().flat_map(|arm| arm.digits.iter().map(|own| (arm.side, own)));
            match digits.find(|(side, own)| BodyPart::digit(*side, own.digit).subject() == *name) {
                Some((_, digit)) if rig.node_named(name).is_none() => nodes.extend(&digit.joints),
                _ => nodes.push(rig.require_node(name)?),
            }
        }
        Ok(nodes)
    }

    /// The part of a span of time in which things may change, if there is one.
    pub(super) fn within(&self, [from, to]: [f64; 2]) -> Option<[f64; 2]> {
        let [first, last] = self.during.unwrap_or([from, to]);
        Some([from.max(first), to.min(last)]).filter(|[from, to]| from <= to)
    }
}
