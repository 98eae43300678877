//! A clip that a tool has computed, on its way back to Blender.

use super::between::keyed;
use crate::Result;
use crate::math::{printed_seconds, rounded, runs};
use crate::model::{Clip, ClipSample, NodeId, Rig};
use crate::posing::{Poser, moved_nodes};
use serde::Serialize;
use std::collections::BTreeSet;

pub struct Reworked<Reply> {
    /// Only its frames are written, not what lies between them. A mend adds frames where it needs keys.
    pub clip: Clip,
    /// The nodes that were moved in their own right on any frame.
    pub placed: Vec<NodeId>,
    pub reply: Reply,
}

impl<Reply> Reworked<Reply> {
    /// A clip with the timing of `source`, and one poser for each of its frames.
    pub fn like(source: &Clip, posers: Vec<Poser>, reply: Reply) -> Result<Self> {
        let (mut frames, mut placed) = (Vec::new(), BTreeSet::new());
        for (frame, poser) in source.frames.iter().zip(posers) {
            poser.pose.validate(&poser.rig.skeleton.nodes)?;
            placed.extend(poser.placed);
            frames.push(ClipSample { seconds: frame.seconds, pose: poser.pose });
        }
        let clip = Clip::new(source.name.clone(), source.fps, source.timeline, frames)?;
        Ok(Self { clip, placed: placed.into_iter().collect(), reply })
    }

    /// A changed copy of `source`. The nodes in `rekeyed` get new keys even if their frames are as they were.
    pub fn changed(rig: &Rig, source: &Clip, clip: Clip, rekeyed: &[NodeId], reply: Reply) -> Result<Self> {
        let mut placed = BTreeSet::from_iter(rekeyed.iter().copied());
        for (old, new) in source.frames.iter().zip(&clip.frames) {
            new.pose.validate(&rig.skeleton.nodes)?;
            placed.extend(moved_nodes(rig, &old.pose, &new.pose));
        }
        let placed = Vec::from_iter(placed);
        let frames = keyed(rig, source, &clip, &placed);
        Ok(Self { clip: Clip::new(clip.name, clip.fps, clip.timeline, frames)?, placed, reply })
    }

    pub fn map<Other>(self, reply: impl FnOnce(Reply) -> Other) -> Reworked<Other> {
        Reworked { clip: self.clip, placed: self.placed, reply: reply(self.reply) }
    }
}

/// A span in which a hand stays short of its place.
#[derive(Debug, Clone, Serialize)]
pub struct OutOfReach {
    frames: usize,
    from_s: f64,
    to_s: f64,
    worst_short_cm: f64,
}

impl OutOfReach {
    /// `short` says by how much it does on each frame.
    pub fn spans(clip: &Clip, short: &[f32]) -> Vec<Self> {
        const SHORT_CM: f32 = 0.05;
        let span = |frames: std::ops::Range<usize>| Self {
            frames: frames.len(),
            from_s: printed_seconds(clip.frames[frames.start].seconds),
            to_s: printed_seconds(clip.frames[frames.end - 1].seconds),
            worst_short_cm: rounded(short[frames].iter().copied().fold(0.0, f32::max), 2),
        };
        runs(short.iter().map(|&cm| cm > SHORT_CM)).into_iter().map(span).collect()
    }
}
