//! A clip that a tool has computed, on its way back to Blender.

use crate::Result;
use crate::posing::Poser;
use crate::scene::{Clip, ClipSample, NodeId, Timeline};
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
        let times = source.frames.iter().map(|frame| frame.seconds);
        Self::timed(&source.name, source.fps, source.timeline, times.zip(posers), reply)
    }

    /// A clip from nothing, with one poser every 1/fps.
    pub fn at_rate(name: &str, fps: f64, posers: Vec<Poser>, reply: Value) -> Result<Self> {
        let times = (0u32..).map(|frame| f64::from(frame) / fps);
        Self::timed(name, fps, Timeline { first_frame: 0.0, fps }, times.zip(posers), reply)
    }

    fn timed<'a>(
        name: &str,
        fps: f64,
        timeline: Timeline,
        posers: impl Iterator<Item = (f64, Poser<'a>)>,
        reply: Value,
    ) -> Result<Self> {
        let (mut frames, mut placed) = (Vec::new(), std::collections::BTreeSet::new());
        for (seconds, poser) in posers {
            poser.pose.validate(&poser.rig.skeleton.nodes)?;
            placed.extend(poser.placed);
            frames.push(ClipSample { seconds, pose: poser.pose });
        }
        let clip = Clip::new(name.to_string(), fps, timeline, frames)?;
        Ok(Self { clip, placed: placed.into_iter().collect(), reply })
    }
}
