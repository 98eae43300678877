//! Applying edits to clips, and taking them back until no harm is left.

use super::edit::{Edit, set_frame};
use super::ends::End;
use super::guard::{Change, FirstHands, Guard, Harm, Source};
use super::retreat::{self, Part};
use super::steps;
use super::task::Task;
use crate::model::{Clip, NodeId, Pair, Segments};
use rayon::prelude::*;
use serde_json::{Map, Value};

const MOST_ROUNDS: usize = 40;

pub struct Draft<'a> {
    task: &'a Task<'a>,
    guard: Guard<'a>,
    edits: Vec<Edit>,
    /// The edits that `clip` has.
    applied: Vec<Edit>,
    /// By part and frame, how often it has been cut back.
    strikes: Vec<Vec<u8>>,
    /// Those of the last look, which stand until their frames change.
    harms: Vec<Harm>,
    pub clip: Clip,
    pub placed: Vec<NodeId>,
    pub avoided: Vec<Harm>,
}

impl<'a> Draft<'a> {
    pub fn new(
        task: &'a Task<'a>,
        first_hands: &'a FirstHands,
        checks: &'a [Map<String, Value>],
        edits: Vec<Edit>,
    ) -> Self {
        let (rig, source, between_frames) = (task.rig, task.clip, task.options.between_frames);
        let watched = edits.iter().fold(Segments::NONE, |all, edit| all | edit.segments());
        Self {
            task,
            guard: Guard::new(
                Source { rig, clip: source, first_hands, checks, drift: 1, between_frames },
                watched,
            ),
            applied: vec![Edit::default(); edits.len()],
            strikes: vec![vec![0; edits.len()]; Part::all().count()],
            harms: Vec::new(),
            edits,
            clip: source.clone(),
            placed: Vec::new(),
            avoided: Vec::new(),
        }
    }

    /// Brings the clip up to date with the edits, and looks for harm.
    fn review(&mut self) {
        let (rig, source, count) = (self.task.rig, self.task.clip, self.edits.len());
        let is_stale: Vec<bool> = self.edits.iter().zip(&self.applied).map(|(a, b)| a != b).collect();
        if !is_stale.contains(&true) {
            return;
        }
        let stale = (0..count).into_par_iter().filter(|&frame| is_stale[frame]);
        let posers: Vec<_> =
            stale.map(|frame| (frame, self.edits[frame].applied(rig, &source.frames[frame].pose))).collect();
        posers
            .into_iter()
            .for_each(|(frame, poser)| set_frame(&mut self.clip, frame, poser, &mut self.placed));
        self.applied.clone_from(&self.edits);
        let change = |frame: usize| {
            let next = (frame + 1).min(count - 1);
            Change {
                segments: self.edits[frame].segments() | self.edits[next].segments(),
                is_known: !is_stale[frame] && !is_stale[next],
                anchors: Pair::from_fn(|side| {
                    [frame, next].iter().find_map(|&end| self.task.wishes[end][side].anchor)
                }),
            }
        };
        let changes: Vec<Change> = (0..count).map(change).collect();
        let fresh = (0..count).into_par_iter().filter(|&frame| !changes[frame].is_known);
        let steps: Vec<_> =
            fresh.map(|frame| (frame, steps::edited(rig, source, &self.clip, frame, &self.edits))).collect();
        steps.into_iter().for_each(|(frame, between)| self.clip.between[frame] = between);
        self.harms = self.guard.harms(&self.clip, &changes);
        self.harms.retain(|harm| retreat::blame(&self.edits, harm).is_some());
        self.avoided.extend(self.harms.iter().cloned());
    }

    fn keep(&mut self, shares: &[Vec<f32>]) {
        for ((part, shares), strikes) in Part::all().zip(shares).zip(&mut self.strikes) {
            for (frame, &share) in shares.iter().enumerate().filter(|(_, share)| **share < 1.0) {
                part.scale(&mut self.edits[frame], share);
                strikes[frame] = strikes[frame].saturating_add(u8::from(share <= 0.75));
            }
        }
    }
}

/// All clips retreat together, so that ends that match go on matching.
pub fn settle(drafts: &mut [Draft], matching: &[Vec<End>]) {
    for _ in 0..MOST_ROUNDS {
        drafts.iter_mut().for_each(Draft::review);
        if drafts.iter().all(|draft| draft.harms.is_empty()) {
            return;
        }
        let of_draft =
            |draft: &Draft| retreat::shares(&draft.edits, &draft.harms, &draft.strikes, draft.clip.fps);
        let mut shares: Vec<Vec<Vec<f32>>> = drafts.iter().map(of_draft).collect();
        while match_ends(drafts, matching, &mut shares) {}
        drafts.iter_mut().zip(&shares).for_each(|(draft, shares)| draft.keep(shares));
    }
    for draft in drafts {
        draft.edits.fill(Edit::default());
        draft.review();
    }
}

/// Gives every end of a group the least share that any has. Says if that changed anything.
fn match_ends(drafts: &[Draft], matching: &[Vec<End>], shares: &mut [Vec<Vec<f32>>]) -> bool {
    let mut has_changed = false;
    for (group, (index, part)) in
        matching.iter().flat_map(|group| Part::all().enumerate().map(move |part| (group, part)))
    {
        let least = group.iter().map(|end| shares[end.clip][index][end.frame]).fold(1.0, f32::min);
        for end in group {
            let (draft, kept) = (&drafts[end.clip], &mut shares[end.clip][index]);
            if kept[end.frame] > least {
                retreat::notch(&draft.edits, part, end.frame, least, draft.clip.fps, kept);
                has_changed = true;
            }
        }
    }
    has_changed
}
