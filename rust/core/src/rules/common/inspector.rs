//! Checking one version of a clip after another, each only where it differs from the last.

use super::findings::ranked;
use super::{Fault, Finding, Inspection, Survey, faults_in};
use crate::contacts::{ClipEnds, Track};
use crate::measure::grip::other_hand_near;
use crate::measure::timeline::{Grain, sweep_frames};
use crate::model::{Clip, Posed, Rig, Segments, Side};
use crate::rules::clearance::CLIPPING;

#[derive(Default, Clone)]
pub struct Inspector {
    /// Those of each frame and the step after it.
    faults: Vec<Vec<Fault>>,
    track: Option<Track>,
}

impl Inspector {
    /// `changed` gives the segments that may lie otherwise on the props, on a frame or in the step after it.
    pub fn check<'a>(
        &mut self,
        rig: &'a Rig,
        clip: &'a Clip,
        others: &'a [ClipEnds],
        between_frames: bool,
        changed: impl Fn(usize) -> Segments,
    ) -> (Survey<'a>, Vec<Finding>) {
        let of_frame = |frame: usize| if frame < self.faults.len() { changed(frame) } else { Segments::ALL };
        let changed = Vec::from_iter((0..clip.frames.len()).map(of_frame));
        let known = |posed: &Posed, (frame, side): (usize, Side)| {
            // Only the skin by the wrist moves with the arm, so it takes a whole hand to touch something else.
            let has_moved = |side: Side| Segments::hand(side).without(changed[frame]).is_empty();
            let is_stale = has_moved(side) || other_hand_near(posed, side).is_some_and(has_moved);
            Some(self.track.as_ref().filter(|_| !is_stale)?.0[side].touching[frame].clone())
        };
        let survey = Survey { rig, clip, track: Track::knowing(rig, clip, known), others, between_frames };
        let stale = Vec::from_iter((0..clip.frames.len()).filter(|&frame| !changed[frame].is_empty()));
        let at_moments = sweep_frames(rig, clip, &stale, Grain::finest(between_frames), |posed, moment| {
            faults_in(&Inspection {
                changed: changed[moment.frame],
                ..Inspection::new(&survey, posed, moment)
            })
        });
        self.faults.resize(clip.frames.len(), Vec::new());
        for frame in stale {
            self.faults[frame]
                .retain(|own| own.rule == CLIPPING && (own.segments & changed[frame]).is_empty());
        }
        at_moments.into_iter().for_each(|(moment, faults)| self.faults[moment.frame].extend(faults));
        self.track = Some(survey.track.clone());
        let findings = ranked(&survey, self.faults.concat());
        (survey, findings)
    }
}
