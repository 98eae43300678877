//! Checking one version of a clip after another, each only where it differs from the last.

use super::findings::ranked;
use super::glance::{Forerunner, glance};
use super::{Fault, Finding, Inspection, Survey, faults_in};
use crate::contacts::ClipEnds;
use crate::measure::timeline::{Grain, sweep_frames};
use crate::model::{Clip, Rig, Segments};
use crate::rules::clearance::CLIPPING;
use rayon::prelude::*;

#[derive(Default, Clone)]
pub struct Inspector {
    /// Those of each frame and the step after it.
    faults: Vec<Vec<Fault>>,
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
        forerunner: Option<Forerunner>,
    ) -> (Survey<'a>, Vec<Finding>) {
        let (frames, known) = (clip.frames.len(), 0..self.faults.len());
        let changed = Vec::from_iter(
            (0..frames).map(|frame| if known.contains(&frame) { changed(frame) } else { Segments::ALL }),
        );
        let stale = Vec::from_iter((0..frames).filter(|&frame| !changed[frame].is_empty()));
        self.faults.resize(frames, Vec::new());

        // A forerunner looks at every segment, so it serves only a first check.
        let ahead = forerunner.filter(|_| known.is_empty()).map(|own| own.stop(&clip.frames));
        let glances = ahead.unwrap_or_else(|| stale.iter().map(|_| None).collect());
        rig.progress.expect(stale.len());
        let of_frame = |(&frame, done): (&usize, Option<Vec<Fault>>)| {
            let faults = done.unwrap_or_else(|| glance(rig, &clip.frames[frame], changed[frame]));
            rig.progress.step();
            faults
        };
        let (survey, on_frames): (_, Vec<_>) = rayon::join(
            || Survey::new(rig, clip, others, between_frames),
            || stale.par_iter().zip(glances).with_max_len(1).map(of_frame).collect(),
        );
        for (&frame, faults) in stale.iter().zip(on_frames) {
            let is_kept = |own: &Fault| own.rule == CLIPPING && (own.segments & changed[frame]).is_empty();
            self.faults[frame].retain(is_kept);
            self.faults[frame].extend(faults);
        }

        let between = sweep_frames(
            rig,
            clip,
            &stale,
            Grain::Coarse..=Grain::finest(between_frames),
            |posed, moment| {
                faults_in(&Inspection {
                    changed: changed[moment.frame],
                    ..Inspection::new(&survey, posed, moment)
                })
            },
        );
        between.into_iter().for_each(|(moment, faults)| self.faults[moment.frame].extend(faults));
        let findings = ranked(&survey, self.faults.concat());
        (survey, findings)
    }
}
