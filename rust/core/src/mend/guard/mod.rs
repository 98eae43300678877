//! Finding where a mended clip is worse than its source, by the checks' own measures.

mod first_hands;
mod listed;
mod motion;
mod poses;

pub use first_hands::FirstHands;

use self::listed::Listed;
use self::motion::Motion;
use self::poses::Poses;
use crate::findings::Fault;
use crate::model::{Clip, Pair, Rig, Segments, Side};
use serde_json::{Map, Value};

/// A fault that a mend would add, or make worse.
#[derive(Debug, Clone)]
pub struct Harm {
    pub frame: usize,
    pub side: Option<Side>,
    pub rule: String,
    /// What it concerns, which tells the change to blame.
    pub segments: Segments,
    /// An unseen overlap on a hand that was deeper in elsewhere. It is not worth giving up a whole refit for.
    pub is_slight: bool,
}

/// What a mend has changed on a frame and the step after it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Change {
    pub segments: Segments,
    /// It has not changed since the guard last looked.
    pub is_known: bool,
    /// For a pinned hand, the source's frame whose hold it has been given.
    pub anchors: Pair<Option<usize>>,
}

pub struct Guard<'a> {
    poses: Poses<'a>,
    motion: Motion<'a>,
    listed: Listed<'a>,
}

/// The clip before the mend.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub rig: &'a Rig,
    pub clip: &'a Clip,
    pub first_hands: &'a FirstHands,
    pub checks: &'a [Map<String, Value>],
    /// A fault may move by this many frames and still be the same one.
    pub drift: usize,
    pub between_frames: bool,
}

impl<'a> Guard<'a> {
    /// `watched` are all the segments that a mend of this clip changes.
    pub fn new(source: Source<'a>, watched: Segments) -> Self {
        Self { poses: Poses::new(source, watched), motion: Motion::new(source), listed: Listed::new(source) }
    }

    pub fn harms(&self, clip: &Clip, changes: &[Change]) -> Vec<Harm> {
        let (of_poses, (of_motion, of_listed)) = rayon::join(
            || self.poses.harms(clip, changes),
            || (self.motion.harms(clip, changes), self.listed.harms(clip, changes)),
        );
        [of_poses, of_motion, of_listed].concat()
    }
}

impl Harm {
    fn new(frame: usize, side: Option<Side>, rule: &str, segments: Segments) -> Self {
        Self { frame, side, rule: rule.into(), segments, is_slight: false }
    }

    fn of(fault: &Fault, frame: usize) -> Self {
        Self::new(frame, fault.side.filter(|_| fault.rule != "hand_in_hand"), fault.rule, fault.segments)
    }
}
