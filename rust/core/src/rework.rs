//! A clip that a tool has computed, on its way back to Blender.

use crate::Result;
use crate::model::{Clip, ClipSample, NodeId};
use crate::posing::Poser;
use serde_json::Value;

pub struct Reworked {
    /// Only its frames are written, not what lies between them. A mend adds frames where it needs keys.
    pub clip: Clip,
    /// The nodes that were moved in their own right on any frame.
    pub placed: Vec<NodeId>,
    pub reply: Value,
}

impl Reworked {
    /// A clip with the timing of `source`, and one poser for each of its frames.
    pub fn like(source: &Clip, posers: Vec<Poser>, reply: Value) -> Result<Self> {
        let (mut frames, mut placed) = (Vec::new(), std::collections::BTreeSet::new());
        for (frame, poser) in source.frames.iter().zip(posers) {
            poser.pose.validate(&poser.rig.skeleton.nodes)?;
            placed.extend(poser.placed);
            frames.push(ClipSample { seconds: frame.seconds, pose: poser.pose });
        }
        let clip = Clip::new(source.name.clone(), source.fps, source.timeline, frames)?;
        Ok(Self { clip, placed: placed.into_iter().collect(), reply })
    }
}
