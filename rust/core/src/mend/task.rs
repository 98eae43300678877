//! One clip to mend, and how far the mend may go.

use super::edit::Edit;
use super::wishes::Wishes;
use super::{Options, arms, hands};
use crate::model::{Clip, Pose, Rig};

pub struct Task<'a> {
    pub rig: &'a Rig,
    pub clip: &'a Clip,
    pub wishes: Wishes,
    pub options: &'a Options,
    /// The edits of the first and the last frame, where these must go on matching another.
    pub ends: [Option<Edit>; 2],
}

impl Task<'_> {
    pub fn frames(&self) -> usize {
        self.clip.frames.len()
    }

    pub fn pose(&self, frame: usize) -> &Pose {
        &self.clip.frames[frame].pose
    }

    pub fn given(&self, frame: usize) -> Option<&Edit> {
        let [first, last] = &self.ends;
        first.as_ref().filter(|_| frame == 0).or(last.as_ref().filter(|_| frame + 1 == self.frames()))
    }

    /// The frames on each side of a fault that a change may always use.
    pub fn spread(&self) -> usize {
        self.options.spread_frames
    }

    /// About how many frames a change takes to build up.
    pub fn rise(&self) -> f32 {
        (0.75 * self.spread() as f32).max(0.1 * self.clip.fps as f32)
    }

    /// Hands first, as the arms have to follow them.
    pub fn solve(&self, refits: &mut hands::Refits) -> Vec<Edit> {
        let mut edits = vec![Edit::default(); self.frames()];
        hands::mend(self, refits, &mut edits);
        arms::mend(self, &mut edits);
        edits
    }
}
